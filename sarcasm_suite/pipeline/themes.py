"""Themes: sarcastic rows grouped by what they mock, each group with a short name.

A sentence encoder places each row, average-linkage clustering groups those that lie close, and a group is named by the
words that its rows share and other rows lack.
"""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize

from sarcasm_suite._utils import hub
from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.nn import choose_device
from sarcasm_suite.records import Record
from sarcasm_suite.records.language_notes import is_language_note

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Vectors: TypeAlias = NDArray[np.float32]  # a row of length 1 for each text
Encode: TypeAlias = Callable[[Sequence[str]], Vectors]
AnyRecord = TypeVar("AnyRecord", bound=Record)

_LEAST_SIMILARITY = 0.25  # the mean cosine between two groups' rows, from which the groups are joined
_FEWEST_ROWS = 3
_MOST_CLUSTERED = 3000  # since clustering needs every pair's distance; further rows join the nearest theme
_CANDIDATE_NAMES = 12
_LEAST_NEARNESS = 0.3  # the mean cosine between a name and its rows
_BATCH, _MOST_TOKENS = 64, 96

_NOT_WORDS = re.compile(r"https?://\S+|\S+\.com/\S+|@\w+")
_WORD = re.compile(r"[^\W\d_][^\W_]*(?:['’-][^\W_]+)*|[.,;:!?]")
# Explanations and complaints say these whatever they are about.
_FEELINGS = """absurd angry annoyed annoying annoys author awful bad badly believe blames complaining complains
    disappointed disappointing disgusted dislike dislikes doubts exasperated fed feels finds foolish frustrated
    frustrating furious gutted hate hates hurt irritated means meant mocking mocks pointless poor poorly resents
    ridiculous speaker terrible thinks unhappy unimpressed upset useless worst writer
    amazing awesome best brilliant fantastic glad good great happy love lovely nice perfect pleased thank thanks
    wonderful wow"""
_FILLERS = """able actually came did does doing far gave gets given goes going gonna got guys having hello hey hi just
    keeps know left let like lot make makes need oh ok okay really right said say says sure takes tell thing things
    think told took try trying use used using want way went yes day days time times today year years"""
_EMPTY_WORDS = ENGLISH_STOP_WORDS - {"bill", "call", "fire", "system"} | {*_FEELINGS.split(), *_FILLERS.split()}


class SentenceEncoder:
    """MiniLM, with the mean pooling that it was trained for.

    Raises:
        SarcasmError: It can't be downloaded.
    """

    def __init__(self, device: str = "auto") -> None:
        from transformers import AutoModel, AutoTokenizer

        if not hub.is_at_hand(ENCODER, "weights"):
            log.info(f"Downloading {ENCODER} (90 MB), for the themes.")
        self._device = choose_device(device)
        with hub.fetching(ENCODER), hub.quiet_loading():
            self._tokenizer = AutoTokenizer.from_pretrained(**hub.locate(ENCODER, "tokenizer"))
            self._network = AutoModel.from_pretrained(**hub.locate(ENCODER, "weights")).to(self._device).eval()

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Vectors:
        sums = []
        for start in range(0, len(texts), _BATCH):
            batch = self._tokenizer(
                list(texts[start : start + _BATCH]),
                padding=True,
                truncation=True,
                max_length=_MOST_TOKENS,
                return_tensors="pt",
            ).to(self._device)
            hidden = self._network(batch["input_ids"], batch["attention_mask"]).last_hidden_state
            sums.append((hidden * batch["attention_mask"][..., None]).sum(1).float().cpu().numpy())
        return normalize(np.concatenate(sums))


def with_themes(results: Iterable[AnyRecord], encode: Encode) -> list[AnyRecord]:
    """Return the results, each sarcastic one with the theme that it fits, if there is one."""
    everything = list(results)
    phrases_at = {position: _phrases(result) for position, result in enumerate(everything) if _mocks_something(result)}
    phrases_at = {position: phrases for position, phrases in phrases_at.items() if phrases}
    theme_at = dict(zip(phrases_at, _find_themes(list(phrases_at.values()), encode), strict=True))
    names = Counter(filter(None, theme_at.values()))
    log.info(f"Found {count(len(names), 'theme')}, with {count(names.total(), 'row')}.")
    return [replace(result, theme=theme_at.get(position)) for position, result in enumerate(everything)]


def _mocks_something(result: Record) -> bool:
    """Without a sarcasm classifier, every row that was explained or marked is taken to be sarcastic."""
    if is_language_note(result.analysis_note) and not result.explanation:
        return False  # themes are made from English words, and this row has none
    return bool(result.explanation or result.targets) if result.sarcastic is None else result.sarcastic


def _phrases(result: Record) -> list[list[str]]:
    """Return the runs of telling words in a row's targets and explanation or, without one, in its own words."""
    said = result.explanation or result.sarcastic_sentence or result.text
    text = ". ".join([*(span.text for span in result.targets or ()), said])
    speakers = {word for turn in result.spoken() for word in turn.speaker.lower().split()}
    runs: list[list[str]] = [[]]
    for word in _WORD.findall(_NOT_WORDS.sub(". ", html.unescape(text)).lower().replace("’", "'")):
        stem = word.partition("'")[0]
        if len(stem) < 2 or word.endswith("n't") or stem in _EMPTY_WORDS or stem in speakers:
            runs.append([])
        else:
            runs[-1].append(stem)
    return [run for run in runs if run]


def _find_themes(rows: Sequence[list[list[str]]], encode: Encode) -> list[str | None]:
    """Return each row's theme. Groups that get the same name are one theme."""
    themes: list[str | None] = [None] * len(rows)
    if len(rows) < _FEWEST_ROWS:
        return themes
    vectors = encode([" ".join(word for run in runs for word in run) for runs in rows])
    terms = [_terms(runs) for runs in rows]
    everywhere = Counter(term for own in terms for term in own)
    for members in _groups(vectors):
        shared = Counter(term for member in members for term in terms[member])
        name = _name(shared, everywhere, vectors[members].mean(0), encode)
        for member in members:
            themes[member] = name
    return themes


def _groups(vectors: Vectors) -> list[NDArray[np.intp]]:
    """Return the rows of each group that is large enough to be a theme."""
    sample = np.sort(np.random.default_rng(0).permutation(len(vectors))[:_MOST_CLUSTERED])
    clustering = AgglomerativeClustering(
        n_clusters=None, metric="cosine", linkage="average", distance_threshold=1 - _LEAST_SIMILARITY
    )
    labels = np.full(len(vectors), -1)
    labels[sample] = clustering.fit_predict(vectors[sample])
    sizes = np.bincount(labels[sample])
    smallest = max(_FEWEST_ROWS, np.sqrt(len(sample)) / 4)  # among many rows, a few are alike by chance
    kept = np.flatnonzero(sizes >= smallest)
    if kept.size and (further := np.flatnonzero(labels < 0)).size:
        similarities = vectors[further] @ np.stack([vectors[labels == label].mean(0) for label in kept]).T
        labels[further] = np.where(similarities.max(1) >= _LEAST_SIMILARITY, kept[similarities.argmax(1)], -1)
    return [np.flatnonzero(labels == label) for label in kept]


def _terms(runs: list[list[str]]) -> list[str]:
    """Return a row's words and its pairs of neighbouring words, each once."""
    pairs = [f"{first} {second}" for run in runs for first, second in pairwise(run) if first != second]
    return list(dict.fromkeys([*(word for run in runs for word in run), *pairs]))


def _name(shared: Counter[str], everywhere: Counter[str], centre: Vectors, encode: Encode) -> str | None:
    """Name a group by the terms that are common in it, rare outside it, and near its meaning.

    Rows that share no such term get no name, and so no theme.
    """
    telling = Counter(
        {term: number * np.sqrt(number / everywhere[term]) for term, number in shared.items() if number > 1}
    )
    candidates = [term for term, _ in telling.most_common(_CANDIDATE_NAMES)]
    nearness = zip(candidates, encode(candidates) @ centre, strict=True) if candidates else ()
    merit = Counter({term: telling[term] * near**2 for term, near in nearness if near >= _LEAST_NEARNESS})
    if not merit:
        return None
    (first, best), *others = merit.most_common()
    # "customer service" says more than "service", if most of that word's rows have it.
    pairs = [term for term, _ in others if first in term.split() and 2 * shared[term] > shared[first]]
    if pairs:
        return pairs[0].capitalize()
    stems = {word[:4] for word in first.split()}
    second = [term for term, own in others if own > best / 3 and not stems & {word[:4] for word in term.split()}]
    return ", ".join([first, *second[:1]]).capitalize()
