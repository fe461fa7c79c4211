"""A long text is judged in parts, so that none of it is cut: as passages and, for sarcasm, as sentences too.

Both views are needed. A review that is ironic throughout may have no sentence that is so by itself, and one sarcastic
sentence is lost in a sincere passage. Yet most long texts have some sentence that looks sarcastic alone.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, TypedDict

from scipy.special import expit, logit
from sentencex import get_sentence_boundaries

from sarcasm_suite.nn import Tokenizer
from sarcasm_suite.records import Focus

SHORT_TOKENS = 56  # a text of up to this many is like those that the starters learnt from, and is judged whole
PASSAGE_TOKENS = 96

_FEWEST_WORDS = 6  # a shorter sentence, such as "Great.", is judged with its neighbour
_LEAST_PROBABILITY = 1e-4  # as probabilities are rounded


class Part(NamedTuple):
    """The stretch ``text[start:end]``, and its length in tokens."""

    start: int
    end: int
    tokens: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Judged(NamedTuple):
    """A text's passages, and each class's probability for each passage and for each sentence."""

    passages: list[Part]
    of_passages: list[dict[str, float]]
    of_sentences: list[dict[str, float]]


class SentenceRule(TypedDict):
    """A logistic regression from the features of ``evidence`` to the probability that the text is sarcastic."""

    weights: list[float]
    bias: float


def sentences(text: str, tokenizer: Tokenizer) -> list[Part]:
    """Split a text into sentences, without the space around them. One that overfills a passage is divided."""
    found = []
    for boundary in get_sentence_boundaries("en", text):
        sentence = boundary["text"].strip()
        if not sentence:
            continue
        start = text.index(sentence, boundary["start_index"])
        offsets = tokenizer.pieces(sentence).offsets
        for first in range(0, len(offsets), PASSAGE_TOKENS):
            own = offsets[first : first + PASSAGE_TOKENS]
            found.append(Part(start + own[0][0], start + own[-1][1], len(own)))
    return found


def passages(parts: Sequence[Part]) -> list[Part]:
    """Join sentences into passages of about equal length, none longer than ``PASSAGE_TOKENS``."""
    total = sum(part.tokens for part in parts)
    even_length = total / math.ceil(total / PASSAGE_TOKENS)
    found = [parts[0]]
    for part in parts[1:]:
        if found[-1].tokens < even_length and found[-1].tokens + part.tokens <= PASSAGE_TOKENS:
            found[-1] = _joined(found[-1], part)
        else:
            found.append(part)
    return found


def with_neighbours(text: str, parts: Sequence[Part]) -> list[Part]:
    """Return what is read to judge each sentence: a short one with the one before it, or the first with the second."""
    found = []
    for index, part in enumerate(parts):
        if len(parts) > 1 and len(part.of(text).split()) < _FEWEST_WORDS:
            joined = _joined(parts[index - 1], part) if index else _joined(part, parts[1])
            part = joined if joined.tokens <= PASSAGE_TOKENS else part
        found.append(part)
    return found


def focus(text: str, parts: Sequence[Part], index: int) -> Focus:
    """Return one sentence as the text's focus. It is explained with as much around it as keeps it a short text."""
    sentence, searched = parts[index], with_neighbours(text, parts)[index]
    explained = Part(parts[0].start, parts[-1].end, sum(part.tokens for part in parts))
    if explained.tokens > SHORT_TOKENS:
        explained = sentence
        if index and explained.tokens + parts[index - 1].tokens <= SHORT_TOKENS:
            explained = _joined(parts[index - 1], explained)
        if index + 1 < len(parts) and explained.tokens + parts[index + 1].tokens <= SHORT_TOKENS:
            explained = _joined(explained, parts[index + 1])
    return Focus(*(slice(part.start, part.end) for part in (sentence, searched, explained)))


def combine(judged: Judged, rule: SentenceRule | None) -> dict[str, float]:
    """Return each class's probability for the whole text: by the rule, or else the passages' mean by length."""
    if rule:
        terms = (weight * feature for weight, feature in zip(rule["weights"], evidence(judged), strict=True))
        sarcastic = float(expit(rule["bias"] + sum(terms)))
        return {"0": 1 - sarcastic, "1": sarcastic}
    lengths = [passage.tokens for passage in judged.passages]
    return {name: fmean([own[name] for own in judged.of_passages], lengths) for name in judged.of_passages[0]}


def evidence(judged: Judged) -> list[float]:
    """Return what a ``SentenceRule`` weighs: the passages' mean log-odds of sarcasm, the highest sentence's, and the
    log of the number of sentences, since the highest of many is higher by chance."""
    return [
        fmean([_log_odds(own["1"]) for own in judged.of_passages], [passage.tokens for passage in judged.passages]),
        _log_odds(max(own["1"] for own in judged.of_sentences)),
        math.log(len(judged.of_sentences)),
    ]


def _log_odds(chance: float) -> float:
    return float(logit(min(max(chance, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)))


def _joined(first: Part, second: Part) -> Part:
    return Part(first.start, second.end, first.tokens + second.tokens)
