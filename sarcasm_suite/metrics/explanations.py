"""ROUGE, BLEU, METEOR, sacreBLEU, and source and target accuracy."""

import difflib
import unicodedata
import warnings
import zlib
from functools import cache
from types import SimpleNamespace
from typing import Any
from zipfile import BadZipFile

import numpy as np
import regex
from sacrebleu.metrics.bleu import BLEU

from sarcasm_suite._utils.notices import log
from sarcasm_suite.metrics.base import RecordMetric, Scores, percent
from sarcasm_suite.records import Dialogue, Post, as_dialogue

WORDNET_COMMAND = "python -m nltk.downloader wordnet"
ROUGES = ("rouge1", "rouge2", "rougeL")

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"(?V1)[{_UNSPACED}]\p{{M}}*|[\p{{L}}\p{{N}}--{_UNSPACED}][\p{{L}}\p{{M}}\p{{N}}--{_UNSPACED}]*")
_BLEU_WEIGHTS = [(1 / n,) * n for n in range(1, 5)]
_NOBODY = {"general", "others"}  # WITS's targets that are no person
_SAME_NAME = 0.85  # Indravardhan and Indravadhan, Rosesh and Roshesh
# How explanations frame what they say, in WITS's Hinglish and in English.
_STOCK_WORDS = """ko ka ki ke par pe se ne hai hain kyunki kyuki taunt taunts tana taana maarta maarti marta marti mazak
mazaak majak majaak udata udati udaata udaati karta karti kehta kehti joke jokes mock mocks mocking implies indicates
sarcastic sarcastically says thinks means author the that is"""
_STOCK = frozenset(_STOCK_WORDS.split())


def words(text: str) -> list[str]:
    """ROUGE's words. For ASCII these are rouge-score's own; the letters of other scripts are kept too."""
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


_NO_SYNONYMS = SimpleNamespace(synsets=lambda word: [])


def rouge(predicted: str, gold: str) -> list[float]:
    """ROUGE-1, -2 and -L F-measures, from 0 to 1, without stemming."""
    from rouge_score.rouge_scorer import RougeScorer  # it and NLTK take seconds to import, and prediction needs neither

    scores = RougeScorer(list(ROUGES), tokenizer=SimpleNamespace(tokenize=words)).score(gold, predicted)
    return [scores[name].fmeasure for name in ROUGES]


@cache
def find_wordnet() -> Any | None:
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError:
        return None
    except (BadZipFile, OSError, EOFError, zlib.error) as error:
        log.warning(f"WordNet's files are cut off or damaged ({error}). To fetch them again: {WORDNET_COMMAND}")
        return None
    return wordnet


class ExplanationScores(RecordMetric):
    """Means over dialogues, as in the MOSES paper, and corpus sacreBLEU.

    The paper's code swaps reference and hypothesis. BLEU and METEOR in that direction are under ``published``.
    Without WordNet, METEOR is named ``meteor_no_synonyms``.
    """

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        meteor = "meteor" if find_wordnet() else "meteor_no_synonyms"
        directed = ["bleu1", "bleu2", "bleu3", "bleu4", meteor]
        self._means = [
            *ROUGES,
            *(f"content_{name}" for name in ROUGES),
            *directed,
            *(f"published.{name}" for name in directed),
        ]
        self._sentence_bleu = BLEU(effective_order=True)

    def applies_to(self, gold: Dialogue | Post) -> bool:
        return gold.explanation is not None

    def statistics(self, predicted: Dialogue | Post, gold: Dialogue | Post) -> list[float]:
        gold = as_dialogue(gold)
        ours, theirs = predicted.explanation or "", gold.explanation or ""
        corpus = self._sentence_bleu.sentence_score(ours, [theirs])
        return [
            *rouge(ours, theirs),
            *rouge(_content(ours, gold), _content(theirs, gold)),
            *_directed(ours.split(), theirs.split()),
            *_directed(theirs.split(), ours.split()),
            *_named(ours, gold),
            *(corpus.sys_len, corpus.ref_len, *corpus.counts, *corpus.totals),
        ]

    def summarise(self, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        sums = weights @ rows
        scores = {name: percent(total, weights.sum()) for name, total in zip(self._means, sums, strict=False)}
        source, sources, target, targets, ours, theirs, *ngrams = (round(total) for total in sums[len(self._means) :])
        corpus = BLEU.compute_bleu(ngrams[:4], ngrams[4:], ours, theirs, smooth_method="exp")
        return scores | {
            "sacrebleu": min(corpus.score, 100.0),
            "source_accuracy": percent(source, sources),
            "target_accuracy": percent(target, targets),
        }

    def compute(self) -> Scores:
        scores = super().compute()
        return scores and scores | {"sacrebleu_signature": str(BLEU(references=[["-"]]).get_signature())}


def _content(explanation: str, gold: Dialogue) -> str:
    """Without the names of the speakers and the target, and without stock words."""
    people = [turn.speaker for turn in gold.turns] + [gold.target or ""]
    names = {word for name in people for word in words(name)} - _NOBODY
    kept = (word for word in words(explanation) if word not in _STOCK)
    return " ".join(word for word in kept if not difflib.get_close_matches(word, names, 1, _SAME_NAME))


def _directed(hypothesis: list[str], reference: list[str]) -> list[float]:
    from nltk.translate.bleu_score import sentence_bleu
    from nltk.translate.meteor_score import single_meteor_score

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NLTK warns of every sentence that has no matching 4-gram
        bleu = sentence_bleu([reference], hypothesis, _BLEU_WEIGHTS)
    return [*bleu, single_meteor_score(reference, hypothesis, wordnet=find_wordnet() or _NO_SYNONYMS)]


def _named(explanation: str, gold: Dialogue) -> list[float]:
    """The source is right if the explanation opens with the speaker's name; the target, if it is named later."""
    said = words(explanation)

    def at(name: list[str], position: int) -> bool:
        found = " ".join(said[position : position + len(name)])
        return difflib.SequenceMatcher(None, " ".join(name), found).ratio() >= _SAME_NAME

    speaker, target = words(gold.turns[-1].speaker), words(gold.target or "")
    has_target = bool(target) and " ".join(target) not in _NOBODY
    target_right = has_target and any(at(target, position) for position in range(1, len(said)))
    return [bool(speaker) and at(speaker, 0), bool(speaker), target_right, has_target]
