"""A post's words with their parts of speech, entities and sentiment, and marked words as a prediction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import nltk

from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.msti.words import INSIDE, OUTSIDE, split_words, to_spans, to_tags
from sarcasm_suite.records import Post

_NLTK_DATA = "averaged_perceptron_tagger_eng maxent_ne_chunker_tab words vader_lexicon"


class Token(NamedTuple):
    form: str
    tag: str  # of the Penn Treebank
    entity: str  # its type, or empty
    polarity: float  # from -1 to 1
    is_capital: bool = False


def analyse(text: str) -> list[Token]:
    tagger, chunker, lexicon = _tools()
    words = split_words(text)
    written = [text[word.start : word.end] or "." for word in words]
    chunks = nltk.chunk.tree2conlltags(chunker.parse(tagger.tag(written)))
    return [
        Token(
            word.form,
            tag if word.form[:1].isalnum() else ".",
            entity[2:],
            lexicon.get(word.form, 0) / 4,
            own[0].isupper(),
        )
        for word, (own, tag, entity) in zip(words, chunks, strict=True)
    ]


def examples(train: Sequence[Post]) -> list[tuple[list[Token], list[bool]]]:
    """Each annotated post's tokens, and whether each is a target."""
    known = [post for post in train if post.targets is not None]
    if not any(post.targets for post in known):
        raise SarcasmError("This baseline is fitted on the train split, and no record there has targets.")
    return [(analyse(p.text), [tag != OUTSIDE for tag in to_tags(split_words(p.text), p.targets or [])]) for p in known]


def marked(post: Post, chosen: Sequence[bool]) -> Post:
    tags = [INSIDE if own else OUTSIDE for own in chosen]
    return replace(post.unannotated(), targets=to_spans(post.text, split_words(post.text), tags, [1.0] * len(tags)))


@cache
def _tools() -> tuple[Any, Any, dict[str, float]]:
    from nltk.sentiment.vader import SentimentIntensityAnalyzer

    try:
        nltk.corpus.words.ensure_loaded()
        return nltk.PerceptronTagger(), nltk.chunk.ne_chunker(), SentimentIntensityAnalyzer().lexicon
    except LookupError:
        raise SarcasmError(f"This baseline needs NLTK's data: python -m nltk.downloader {_NLTK_DATA}") from None
