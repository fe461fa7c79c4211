"""Simple baselines, fitted on the training split. A model that doesn't beat them has learned little."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeAlias

from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.records import Box, Dialogue, Kind, Post, Record, bare, values

_MOST_CANDIDATE_BOXES = 4000
_PHRASE_WORDS = 5
_CLOSE = 0.3  # a cosine, chosen on WITS's validation split


def template(train: Sequence[Dialogue], records: Sequence[Dialogue]) -> list[Dialogue]:
    """The speaker, the last other speaker, and the five words that most often follow the first two in training.

    Where there is no other speaker, the commonest target stands in. On WITS this gives
    "Maya Monisha ko taunt maarti hai ki".
    """
    explained = _having(train, "explanation")
    targets = Counter(each.target for each in explained if each.target).most_common(1)
    phrases = Counter(tuple((each.explanation or "").lower().split()[2 : 2 + _PHRASE_WORDS]) for each in explained)
    phrase = max(phrases, key=lambda words: (len(words), phrases[words]))

    def explain(dialogue: Dialogue) -> str:
        *before, speaker = (turn.speaker for turn in dialogue.turns)
        other = next((name for name in reversed(before) if name != speaker), targets[0][0] if targets else "")
        return " ".join(filter(None, [speaker.title(), other.title(), *phrase]))

    return [replace(record.unannotated(), explanation=explain(record)) for record in records]


def nearest(train: Sequence[Dialogue], records: Sequence[Dialogue]) -> list[Dialogue]:
    """The explanation of the training dialogue that is closest by TF-IDF cosine. It profits from overlap."""
    from sklearn.metrics import pairwise_distances_argmin

    explained = _having(train, "explanation")
    known, asked = _word_vectors(explained, records)
    closest = pairwise_distances_argmin(asked, known, metric="cosine")
    return [
        replace(r.unannotated(), explanation=explained[i].explanation) for r, i in zip(records, closest, strict=True)
    ]


def lookup(train: Sequence[Dialogue], records: Sequence[Dialogue]) -> list[Dialogue]:
    """As ``nearest``, among dialogues with the same last speaker; and the template where none is close."""
    import numpy as np

    explained = _having(train, "explanation")
    known, asked = _word_vectors(explained, records)
    speakers, predictions = np.array([each.turns[-1].speaker.casefold() for each in explained]), []
    for row, guess in enumerate(template(train, records)):
        alike = (known @ asked[row].T).toarray()[:, 0] * (speakers == guess.turns[-1].speaker.casefold())
        found = explained[alike.argmax()].explanation
        predictions.append(replace(guess, explanation=found) if alike.max() > _CLOSE else guess)
    return predictions


def _word_vectors(known: Sequence[Dialogue], asked: Sequence[Dialogue]) -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(analyzer=lambda dialogue: bare(dialogue.transcript).split() or [""], sublinear_tf=True)
    return words.fit_transform(known), words.transform(asked)


def copy(train: Sequence[Dialogue], records: Sequence[Dialogue]) -> list[Dialogue]:
    """The sarcastic words themselves, as their own explanation."""
    return [replace(record.unannotated(), explanation=record.turns[-1].text) for record in records]


def no_target(train: Sequence[Post], records: Sequence[Post]) -> list[Post]:
    """No target in any text."""
    return [replace(record.unannotated(), targets=[]) for record in records]


def fixed_box(train: Sequence[Post], records: Sequence[Post]) -> list[Post]:
    """One box, as shares of each picture's size: the training box that matches most others at IoU 0.5."""
    import numpy as np
    from pycocotools.mask import iou

    from sarcasm_suite.io.pictures import picture_size

    def size(post: Post) -> np.ndarray:
        assert post.picture_source is not None
        return np.tile(picture_size(post.picture_source), 2)

    boxed = [post for post in _having(train, "image") if post.boxes]
    shares = np.array([box.box / size(post) for post in boxed for box in post.boxes or () if box.area])
    if not len(shares):
        raise SarcasmError("The baseline fixed-box needs training posts with pictures and boxes.")
    shares = shares[:_MOST_CANDIDATE_BOXES]
    sized = np.column_stack([shares[:, :2], shares[:, 2:] - shares[:, :2]])
    best = shares[(iou(sized, sized, [0] * len(sized)) >= 0.5).sum(1).argmax()]
    return [
        replace(
            post.unannotated(), boxes=[Box(tuple((best * size(post)).round(2).tolist()), 1.0)] if post.image else []
        )
        for post in records
    ]


def majority(train: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """The commonest training class of each task."""
    counts: dict[str, Counter[Any]] = {}
    for record in _having(train, "labels"):
        for task, label in record.labels.items():
            counts.setdefault(task, Counter())[frozenset(label) if isinstance(label, list) else label] += 1
    commonest = {task: counter.most_common(1)[0][0] for task, counter in counts.items()}
    labels = {task: sorted(own, key=str) if isinstance(own, frozenset) else own for task, own in commonest.items()}
    return [replace(record.unannotated(), labels=labels) for record in records]


def speaker_length(train: Sequence[Dialogue], records: Sequence[Dialogue]) -> list[Dialogue]:
    """Logistic regression on who speaks the last turn, its length and the number of turns. It reads no word."""
    import numpy as np
    from sklearn.feature_extraction import DictVectorizer

    def shape(dialogue: Dialogue) -> dict[str, str | float]:
        speaker, text = dialogue.turns[-1]
        return {
            "speaker": speaker.casefold(),
            "words": np.log1p(len(text.split())),
            "turns": np.log(len(dialogue.turns)),
        }

    return _regression(DictVectorizer(), shape, train, records)


def speaker_group(train: Sequence[Dialogue], records: Sequence[Dialogue]) -> list[Dialogue]:
    """Logistic regression on who speaks and in which show or episode, both of which sound and picture give away."""
    from sklearn.feature_extraction import DictVectorizer

    def who(dialogue: Dialogue) -> dict[str, str]:
        return {"speaker": f"{dialogue.group} {dialogue.turns[-1].speaker.casefold()}", "group": dialogue.group or ""}

    return _regression(DictVectorizer(), who, train, records)


def tfidf(train: Sequence[Dialogue], records: Sequence[Dialogue]) -> list[Dialogue]:
    """Balanced logistic regression on the last turn with its speaker: word 1- and 2-grams, character 2- to 5-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S|^\s+$", sublinear_tf=True)
    letters = TfidfVectorizer(ngram_range=(2, 5), analyzer="char", sublinear_tf=True)
    return _regression(make_union(words, letters), lambda each: f" {each.turns[-1]} ", train, records, "balanced")


def _regression(
    vectoriser: Any,
    describe: Callable[[Dialogue], object],
    train: Sequence[Dialogue],
    records: Sequence[Dialogue],
    class_weight: str | None = None,
) -> list[Dialogue]:
    """Each task's label and probabilities."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    from sarcasm_suite.metrics.labels import ordered

    labelled = _having(train, "labels")
    predictions: list[Any] = [replace(record.unannotated(), labels={}, scores={}) for record in records]
    for task in dict.fromkeys(task for record in labelled for task in record.labels):
        own = [record for record in labelled if task in record.labels]
        given, known, asked = [each.labels[task] for each in own], [*map(describe, own)], [*map(describe, records)]
        classes = ordered(name for label in given for name in values.classes(label))
        model = make_pipeline(vectoriser, LogisticRegression(max_iter=1000, class_weight=class_weight))
        if is_list := any(isinstance(label, list) for label in given):
            each_class = [[name in values.classes(label) for label in given] for name in classes]
            columns = [
                [1.0] * len(asked) if all(has) else model.fit(known, has).predict_proba(asked)[:, 1]
                for has in each_class
            ]
            chances = [[float(column[row]) for column in columns] for row in range(len(asked))]
        elif len(classes) > 1:
            chances = model.fit(known, list(map(classes.index, given))).predict_proba(asked).tolist()
        else:
            chances = [[1.0]] * len(records)
        for prediction, row in zip(predictions, chances, strict=True):
            likely = [name for name, chance in zip(classes, row, strict=True) if chance > 0.5]
            prediction.labels[task] = likely if is_list else classes[row.index(max(row))]
            prediction.scores[task] = {str(name): round(chance, 4) for name, chance in zip(classes, row, strict=True)}
    return predictions


Baseline: TypeAlias = Callable[..., Sequence[Record]]  # from training records and those asked about, to predictions


def _extractor(module: str, name: str) -> Baseline:
    """Imported when it is used, since it needs torch."""
    return lambda *splits: getattr(import_module(f"{__package__}.extractors.{module}"), name)(*splits)


# Each baseline, and the kind of record that it is for.
BASELINES: dict[str, tuple[Baseline, Kind | None]] = {
    "template": (template, "dialogues"),
    "nearest": (nearest, "dialogues"),
    "lookup": (lookup, "dialogues"),
    "copy": (copy, "dialogues"),
    "no-target": (no_target, "posts"),
    "rules": (_extractor("joshi", "rules"), "posts"),
    "statistical": (_extractor("joshi", "statistical"), "posts"),
    "hybrid": (_extractor("joshi", "hybrid"), "posts"),
    "socio-linguistic": (_extractor("patro", "socio_linguistic"), "posts"),
    "fixed-box": (fixed_box, "posts"),
    "majority": (majority, None),
    "speaker-length": (speaker_length, "dialogues"),
    "speaker-group": (speaker_group, "dialogues"),
    "tfidf": (tfidf, "dialogues"),
}


def find_baseline(name: str) -> tuple[Baseline, Kind | None]:
    if name not in BASELINES:
        raise unknown("baseline", name, BASELINES)
    return BASELINES[name]


def _having(train: Sequence[Record], field: str) -> list[Any]:
    found = [record for record in train if getattr(record, field) is not None]
    if not found:
        raise SarcasmError(f"This baseline is fitted on the train split, and no record there has {field}.")
    return found
