import math
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rouge_score.rouge_scorer import RougeScorer
from sklearn import metrics as reference

import sarcasm_suite as ss
from sarcasm_suite.evaluation.scoring import measure, plain_scores
from sarcasm_suite.metrics import explanations
from sarcasm_suite.report.tables import figures

PICTURE = Image.new("RGB", (100, 100))


def explained(*texts, **fields):
    return [ss.Dialogue([("Maya", "x")], id=str(n), explanation=text, **fields) for n, text in enumerate(texts)]


def boxed(*pictures):
    return [ss.Post("x", id=str(n), picture=PICTURE, boxes=list(boxes)) for n, boxes in enumerate(pictures)]


def test_bleu_in_both_directions_and_sacrebleu():
    gold, ours = ["a b c d e f", "one two three four"], ["a b c d", "one two three four"]
    scores = plain_scores(explained(*gold), explained(*ours))
    assert scores["bleu1"] == scores["bleu4"] == pytest.approx(50 * math.exp(1 - 6 / 4) + 50)
    assert scores["published"]["bleu1"] == pytest.approx(50 * 4 / 6 + 50)
    assert scores["published"]["bleu2"] == pytest.approx(50 * math.sqrt(4 / 6 * 3 / 5) + 50)
    assert scores["sacrebleu"] == pytest.approx(sacrebleu.corpus_bleu(ours, [gold]).score)
    assert "tok:13a" in scores["sacrebleu_signature"]


@given(*[st.text("ab C1_-'.,\t", max_size=30)] * 2)
def test_rouge_is_unchanged_for_ascii(ours, gold):
    stock = RougeScorer(explanations.ROUGES).score(gold, ours)
    assert explanations.rouge(ours, gold) == [stock[name].fmeasure for name in explanations.ROUGES]


def test_rouge_reads_other_scripts():
    assert explanations.rouge("माया ताना मारती है", "माया ताना मारती है।") == [1, 1, 1]
    assert explanations.rouge("माया ताना", "माया खाना")[0] == explanations.rouge("讽刺", "讽喻")[0] == 0.5


def test_meteor_is_renamed_without_wordnet(monkeypatch, caplog):
    monkeypatch.setattr(explanations, "find_wordnet", lambda: None)
    scores = ss.score(explained("mocks the cooking"), explained("mocked the cooking"))
    assert "meteor" not in scores and "meteor" not in scores["published"] and "nltk.downloader wordnet" in caplog.text
    assert scores["meteor_no_synonyms"] == pytest.approx(100 * (1 - 0.5 / 27))
    monkeypatch.setattr(explanations, "find_wordnet", lambda: explanations._NO_SYNONYMS)
    assert "meteor" in plain_scores(explained("a"), explained("a"))


def test_source_and_target_accuracy():
    gold = explained("x", "x", "x", target="ROSESH") + explained("x", target="GENERAL")
    scores = plain_scores(gold, explained("maya taunts Roshesh", "Rosesh taunts Maya", "Maya's joke", "Mayank"))
    assert (scores["source_accuracy"], scores["target_accuracy"]) == (50, pytest.approx(100 / 3))


def test_exact_match_and_word_f1():
    def posts(*spans):
        return [ss.Post("aa bb, cc", targets=[ss.Span(start, end, "") for start, end in own]) for own in spans]

    scores = plain_scores(posts([(0, 5)], [], [(7, 9)]), posts([(0, 2), (3, 6)], [], [(0, 2), (7, 9)]))
    assert scores == pytest.approx({"exact_match": 200 / 3, "precision": 75, "recall": 100, "f1": 600 / 7})


def test_a_gold_box_is_matched_only_once():
    first, second = (0, 0, 10, 10), (50, 50, 90, 90)
    scores = plain_scores(boxed([ss.Box(first), ss.Box(second)]), boxed([ss.Box(first, p) for p in (0.9, 0.8, 0.7)]))
    assert round(scores["ap50"], 1) == 50.5
    assert (scores["ap_small"], scores["ap_medium"], scores["ap_large"]) == (pytest.approx(100), None, 0)


def test_ties_go_by_the_gold_order():
    box = ss.Box((0, 0, 20, 20))
    ours = boxed([box], [box])
    for order in (ours, ours[::-1]):
        assert ss.score(boxed([box], []), order)["ap50"] == pytest.approx(100)
        assert ss.score(boxed([], [box]), order)["ap50"] == pytest.approx(50)


side = st.sampled_from([8, 20, 30, 40])
boxes = st.builds(
    lambda x, w, h, p: ss.Box((x, x, x + w, x + h), p),
    st.sampled_from([0, 4, 50]),
    side,
    side,
    st.sampled_from([0.2, 0.5, 0.9]),
)
pictures = st.lists(st.tuples(st.lists(boxes, max_size=3), st.lists(boxes, max_size=4)), min_size=1, max_size=4)


@given(pictures)
def test_box_scores_are_bounded_and_the_bootstrap_s_ap50_is_coco_s(pairs):
    gold, ours = (boxed(*own) for own in zip(*pairs, strict=True))
    (metric,) = measure(gold, ours)
    scores, quick = metric.compute(), metric.summarise(metric.table(), np.ones(len(gold)))["ap50"]
    if not any(each.boxes for each in gold):
        assert set(scores.values()) == {None}
        return
    assert all(value is None or 0 <= value <= 100 for value in scores.values())
    assert quick == pytest.approx(scores["ap50"], abs=1e-4)
    assert plain_scores(gold, gold)["ap"] == pytest.approx(100)
    assert plain_scores(gold, boxed(*[[]] * len(gold)))["ap"] == 0


sentences = st.lists(st.sampled_from(["a", "b", "Maya", "वाह"]), min_size=1).map(" ".join)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4))
def test_explanation_scores_are_bounded_perfect_and_zero(pairs):
    gold, ours = (explained(*own) for own in zip(*pairs, strict=True))
    assert all(value is None or 0 <= value <= 100 for value in figures(plain_scores(gold, ours)).values())
    assert plain_scores(gold, gold)["rouge1"] == 100
    assert not any(figures(plain_scores(gold, explained(*[""] * len(gold)))).values())


@given(st.lists(st.sets(st.sampled_from([0, 2, 4])), min_size=1))
def test_target_scores_are_perfect_zero_or_undefined(starts):
    gold = [ss.Post("a b c", targets=[ss.Span(start, start + 1, "") for start in own]) for own in starts]
    perfect, empty = plain_scores(gold, gold), plain_scores(gold, [replace(each, targets=[]) for each in gold])
    assert perfect["exact_match"] == 100 and empty["precision"] is None
    assert (perfect["f1"], empty["f1"]) == ((100, 0) if any(starts) else (None, None))


@pytest.mark.parametrize(("classes", "average"), [([0, 1], "binary"), (["a", "b", "c"], "weighted")])
def test_label_scores_are_scikit_learn_s(classes, average):
    gold, ours = np.random.default_rng(0).choice(classes, (2, 50)).tolist()
    scores = plain_scores(*([ss.Post("", labels={"t": label}) for label in labels] for labels in (gold, ours)))
    expected = [*reference.precision_recall_fscore_support(gold, ours, average=average)[:3]]
    expected += [reference.f1_score(gold, ours, average="macro"), reference.accuracy_score(gold, ours)]
    assert [
        scores[f"t_{name}"] / 100 for name in ("precision", "recall", "f1", "macro_f1", "accuracy")
    ] == pytest.approx(expected)
    assert scores["t_confusion"] == {
        "classes": classes,
        "gold_by_predicted": reference.confusion_matrix(gold, ours).tolist(),
    }
