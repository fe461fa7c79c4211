"""A raw post as words in the MSTI data's conventions, each with its place in the user's own string."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex

from sarcasm_suite.records import Span

OUTSIDE, BEGIN, INSIDE = 0, 1, 2

_WORD = regex.compile(
    r"""
      (?P<url>https?://\S+|www\.\S+|<url>)
    | (?P<user>(?<!\w)@\w+|<user>)
    | (?P<emoji>emoji_\d+|(?=[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}])\X)
    | (?P<num>\d+(?:[.,:/]\d+)*(?!\w)|<num>)
    | >?[:;]-?[()dp/](?!\w)                       # smileys
    | ['’](?:s|t|m|d|re|ve|ll)(?!\w)              # doesn't is "doesn 't"
    | [\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*(?:-\p{L}+)*
    | \.+
    | [^\s\p{C}\p{M}]
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_PLACEHOLDERS = {"url": "<url>", "user": "<user>", "emoji": "emoji", "num": "<num>"}


class Word(NamedTuple):
    start: int
    end: int
    form: str  # what the encoder reads


def split_words(text: str) -> list[Word]:
    """Invisible characters are no words. A text with no words has one empty word, so that it can be encoded."""
    words = [
        Word(found.start(), found.end(), _PLACEHOLDERS.get(found.lastgroup or "") or _normalise(found[0]))
        for found in _WORD.finditer(text)
    ]
    return words or [Word(0, 0, "")]


def to_tags(words: Sequence[Word], spans: Sequence[Span]) -> list[int]:
    """BIO tags. A word that a span touches is part of it."""
    tags = [OUTSIDE] * len(words)
    for span in sorted(spans, key=lambda span: span.start):
        touched = [index for index, word in enumerate(words) if span.start < word.end and word.start < span.end]
        for index in touched:
            tags[index] = tags[index] or (BEGIN if index == touched[0] else INSIDE)
    return tags


def to_spans(text: str, words: Sequence[Word], tags: Sequence[int], chances: Sequence[float]) -> list[Span]:
    """Spans of ``text``. A span's score is its words' mean probability of being part of a target."""
    runs: list[list[int]] = []
    for index, tag in enumerate(tags):
        if tag == INSIDE and runs and runs[-1][-1] == index - 1:
            runs[-1].append(index)
        elif tag != OUTSIDE and words[index].form:
            runs.append([index])
    bounds = [(words[run[0]].start, words[run[-1]].end) for run in runs]
    return [
        Span(start, end, text[start:end], round(sum(chances[index] for index in run) / len(run), 4))
        for run, (start, end) in zip(runs, bounds, strict=True)
    ]


def _normalise(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower().replace("’", "'")
