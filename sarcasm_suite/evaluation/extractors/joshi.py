"""The rule-based and the statistical extractor of Joshi et al. (LREC 2018), and their hybrid."""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import TypeAlias

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sarcasm_suite.evaluation.extractors.linguistics import Token, analyse, examples, marked
from sarcasm_suite.records import Post

_Examples: TypeAlias = Sequence[tuple[list[Token], list[bool]]]
_Extractor: TypeAlias = Callable[[list[Token]], np.ndarray]
_PHRASE = ("DT", "PRP$", "JJ", "NN", "CD", "POS")
_SHARES = np.linspace(0.05, 0.6, 12)


def pronouns(tokens: list[Token]) -> Iterable[int]:
    for n, token in enumerate(tokens):
        if token.tag.startswith("PRP"):
            yield from [n, *(_phrase(tokens, n + 1) if token.tag == "PRP$" else ())]


def entities(tokens: list[Token]) -> Iterable[int]:
    return (n for n, token in enumerate(tokens) if token.entity)


def sentiment_verb(tokens: list[Token]) -> Iterable[int]:
    """What is said to be loved is the target; so is whoever is said to hate."""
    for n, token in enumerate(tokens):
        if token.tag.startswith("VB") and token.polarity:
            yield from _clause(tokens, n, 1 if token.polarity > 0 else -1)


def neutral_verb(tokens: list[Token]) -> Iterable[int]:
    """Of the two sides of such a verb, the one with the lower sentiment."""
    for n, token in enumerate(tokens):
        if token.tag in ("VBZ", "VBP", "VBD") and not token.polarity:
            yield from min(_clause(tokens, n, -1), _clause(tokens, n, 1), key=lambda own: _sentiment(tokens, own))


def gerunds_and_infinitives(tokens: list[Token]) -> Iterable[int]:
    for n, token in enumerate(tokens):
        if token.tag == "VBG" or (token.tag == "TO" and [each.tag for each in tokens[n + 1 : n + 2]] == ["VB"]):
            yield from [n, *_clause(tokens, n, 1)]


def praised_noun(tokens: list[Token]) -> Iterable[int]:
    for n, token in enumerate(tokens):
        if token.tag.startswith("JJ") and token.polarity > 0:
            yield from _phrase(tokens, n + 1)


def question(tokens: list[Token]) -> Iterable[int]:
    """The subject of a question."""
    for n, token in enumerate(tokens):
        if token.form == "?":
            subjects = [m for m in _clause(tokens, n, -1) if tokens[m].tag.startswith(("NN", "PRP"))]
            yield from (_phrase(tokens, min(subjects)) or [min(subjects)]) if subjects else ()


def simile(tokens: list[Token]) -> Iterable[int]:
    """The two things that are compared."""
    for n, token in enumerate(tokens):
        if token.form in ("as", "like") and token.tag in ("IN", "RB"):
            sides = (*_clause(tokens, n, -1), *_clause(tokens, n, 1))
            yield from (m for m in sides if tokens[m].tag.startswith(("NN", "PRP")))


def demonstrative(tokens: list[Token]) -> Iterable[int]:
    for n, token in enumerate(tokens):
        if token.form in ("this", "that", "these", "those") and (rest := _phrase(tokens, n + 1)):
            yield from [n, *rest]


RULES = (
    *(pronouns, entities, sentiment_verb, neutral_verb, gerunds_and_infinitives),
    *(praised_noun, question, simile, demonstrative),
)


def rules(train: Sequence[Post], records: Sequence[Post]) -> list[Post]:
    return _predicted(records, _fit_rules(examples(train)))


def statistical(train: Sequence[Post], records: Sequence[Post]) -> list[Post]:
    return _predicted(records, _fit_classifier(examples(train)))


def hybrid(train: Sequence[Post], records: Sequence[Post]) -> list[Post]:
    """The words that both extractors mark."""
    known = examples(train)
    return _predicted(records, _fit_rules(known), _fit_classifier(known))


def _predicted(records: Sequence[Post], *extractors: _Extractor) -> list[Post]:
    analysed = ((post, analyse(post.text)) for post in records)
    return [marked(post, np.all([each(tokens) for each in extractors], axis=0)) for post, tokens in analysed]


def _fit_rules(known: _Examples) -> _Extractor:
    """A vote, in which each rule weighs as much as its precision. The share that wins is the one with the best F1."""

    def votes(tokens: list[Token]) -> np.ndarray:
        return np.array([np.isin(range(len(tokens)), list(rule(tokens))) for rule in RULES]).T

    cast, gold = np.concatenate([votes(tokens) for tokens, _ in known]), np.concatenate([own for _, own in known])
    weights = cast[gold].sum(0) / cast.sum(0).clip(1)
    weights /= weights.sum() or 1
    share = max(_SHARES, key=lambda each: ((won := cast @ weights >= each) & gold).sum() / (won.sum() + gold.sum()))
    return lambda tokens: votes(tokens) @ weights >= share


def _fit_classifier(known: _Examples) -> _Extractor:
    svm = LinearSVC(C=0.03, class_weight={False: 1, True: 6}, random_state=0)
    model = make_pipeline(FeatureHasher(2**18), svm)
    model.fit([row for tokens, _ in known for row in _features(tokens)], [own for _, gold in known for own in gold])
    return lambda tokens: model.predict(_features(tokens))


def _features(tokens: list[Token]) -> list[dict[str, object]]:
    tags = ["", *(token.tag for token in tokens), ""]
    return [
        {"word": token.form, "before": tags[n], "tag": token.tag, "after": tags[n + 2], "capital": token.is_capital}
        | {"polarity": token.polarity, "phrase": sum(each.polarity for each in tokens[max(n - 1, 0) : n + 2])}
        for n, token in enumerate(tokens)
    ]


def _phrase(tokens: list[Token], start: int) -> list[int]:
    """The noun phrase that starts here, if one does."""
    run = list(takewhile(lambda n: tokens[n].tag.startswith(_PHRASE), range(start, len(tokens))))
    return run if any(tokens[n].tag.startswith("NN") for n in run) else []


def _clause(tokens: list[Token], pivot: int, step: int) -> list[int]:
    """The words on one side, up to punctuation or a conjunction."""
    side = range(pivot + step, len(tokens) if step > 0 else -1, step)
    return list(takewhile(lambda n: tokens[n].tag not in (".", "CC"), side))


def _sentiment(tokens: list[Token], places: list[int]) -> float:
    return sum(tokens[n].polarity for n in places) if places else np.inf
