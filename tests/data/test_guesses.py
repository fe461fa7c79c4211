"""No model's guess is learnt from or scored against."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite.errors import SarcasmError

FORMATS = ["csv", "xlsx", "parquet", "jsonl"]
TEXTS = pd.DataFrame({"text": ["Lovely late train", "The bus came"]})


def analysed(given, out, explainer="guesser"):
    """Results that call every row sarcastic."""
    ss.write(helpers.Guesser(1, explainer).stream(given), out)
    return Path(out)


def learnt(path, **options):
    return [(each.labels, each.explanation) for each in ss.DialogueDataModule(path, **options).read()]


@pytest.mark.parametrize("suffix", FORMATS)
def test_guesses_alone_are_refused(suffix):
    path = analysed(TEXTS, f"r.{suffix}")
    uses = (learnt, lambda path: ss.PostDataModule(path).read(), lambda path: ss.score(path, path))
    for use in (*uses, lambda path: ss.DialogueDataModule.from_records(ss.read(path))):
        with pytest.raises(SarcasmError, match="only a model's unreviewed guesses"):
            use(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_true_annotations_beside_the_guesses_are_used(suffix):
    truth = TEXTS.assign(sarcasm=[1, 0], emotion=["anger", "joy"], explanation=["It is late", None])
    path = analysed(truth.assign(targets=["train", None]), f"r.{suffix}")
    expected = [({"sarcasm": 1, "emotion": "anger"}, "It is late"), ({"sarcasm": 0, "emotion": "joy"}, None)]
    assert learnt(path) == learnt(analysed(path, f"again.{suffix}")) == expected
    assert [each.targets for each in ss.PostDataModule(path).read()] == [[ss.Span(12, 17, "train")], None]
    assert ss.score(path, path)["sarcasm_accuracy"] == 50


def test_true_labels_that_were_added_to_results_are_used():
    table = pd.read_csv(path := analysed(TEXTS, "r.csv"))
    table.assign(sarcastic=[None, "no"]).to_csv(path, index=False)
    assert learnt(path) == [({"sarcasm": 0}, None)]
    table.assign(verdict=[0, None]).to_csv(path, index=False)
    assert learnt(path, columns={"labels.sarcasm": "verdict"}) == [({"sarcasm": 0}, None)]


@pytest.mark.parametrize("mark", [1.0, "1.0", "y", "X", " Yes "])
@pytest.mark.parametrize("is_first_release", [False, True])
def test_a_new_prediction_takes_neither_a_reviewer_s_label_nor_the_mark(mark, is_first_release):
    first = helpers.ROOT / "tests/fixtures/v2/outputs/reviews.csv"
    table = pd.read_csv(first if is_first_release else analysed(TEXTS, "r.csv"))[:2]
    table.assign(reviewed=[None, mark], explanation=None, **{"labels.sarcasm": 0}).to_csv("r.csv", index=False)
    for suffix in ("csv", "jsonl"):
        again = analysed(Path("r.csv"), f"again.{suffix}")
        assert not any(each.reviewed for each in ss.read(again))
        assert learnt(again) == [({"sarcasm": 0}, None)]


def test_a_mark_that_is_neither_true_nor_false_is_named():
    pd.read_csv(analysed(TEXTS, "r.csv")).assign(reviewed="ok").to_csv("r.csv", index=False)
    with pytest.raises(SarcasmError, match="reviewed is 'ok'"):
        ss.read("r.csv")


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_user_s_own_reviewed_column_vouches_for_no_guess(suffix):
    records = [{"turns": ["Lovely"], "reviewed": 1.0}], [ss.Dialogue([("", "Lovely")], extra={"reviewed": "y"})]
    for given in (TEXTS.assign(reviewed=True), TEXTS.assign(reviewed="y"), *records):
        with pytest.raises(SarcasmError, match="unreviewed guesses"):
            learnt(analysed(given, f"r.{suffix}"))
    TEXTS.assign(sarcasm=[1, 0], reviewed="no").to_csv("own.csv", index=False)
    assert learnt("own.csv") == [({"sarcasm": 1}, None), ({"sarcasm": 0}, None)]


def test_guesses_don_t_become_gold_by_being_analysed_again():
    rows = helpers.read_lines(helpers.ROOT / "tests/fixtures/v2/outputs/reviews.jsonl")[2:]
    helpers.write_lines(Path("first.jsonl"), [{k: v for k, v in row.items() if k != "gold"} for row in rows])
    pd.read_csv(analysed(TEXTS, "r.csv")).drop(columns="read_as").to_csv("bare.csv", index=False)
    for given in map(Path, ("first.jsonl", "bare.csv")):
        for path in (given, analysed(given, "again.csv")):
            with pytest.raises(SarcasmError, match="unreviewed guesses"):
                learnt(path)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_an_llm_s_explanations_teach_and_the_labels_beside_them_don_t(suffix):
    path = analysed(TEXTS.assign(explanation=["It is late", None]), f"r.{suffix}", explainer="llm:teacher")
    assert learnt(path) == [(None, "It is late"), (None, "A guess.")]

    answer = json.dumps({"choices": [{"message": {"content": "It is bad."}, "finish_reason": "stop"}]}).encode()
    with helpers.loopback(lambda path, body: (200, answer)) as url:
        ss.write(ss.LLMExplainer("teacher", url).predict(TEXTS), path)
    assert learnt(path) == [(None, "It is bad.")] * 2


def test_an_answer_too_long_for_xlsx_costs_no_other_answer(caplog):
    first, second = helpers.Guesser(1).stream(TEXTS)
    ss.write([replace(first, explanation="😀" * 20_000, attention={"words": [0.123] * 9000}), second], "r.xlsx")
    cut, whole = ss.read("r.xlsx")
    assert (cut.explanation, cut.attention, whole.explanation) == ("😀" * 16_383 + "…", None, "A guess.")
    assert "Cells of explanation" in caplog.text and "Cells of analysis_details" in caplog.text


def test_no_baseline_and_no_llm_learns_from_guesses(cli):
    from sarcasm_suite.explainers.llm import LLMExplainer

    path = analysed(TEXTS, "r.csv")
    assert "only a model's unreviewed guesses" in cli("baseline", "majority", path, status=2).err
    with pytest.raises(SarcasmError, match="only a model's unreviewed guesses"):
        LLMExplainer("any", url="http://127.0.0.1:9/v1", examples=path)._chosen_examples()


def test_a_sheet_that_was_added_to_results_outlives_new_results():
    with pd.ExcelWriter(analysed(TEXTS, "r.xlsx"), mode="a") as workbook:
        pd.DataFrame({"total": [2]}).to_excel(workbook, sheet_name="Mine")
    before = Path("r.xlsx").read_bytes()
    analysed(TEXTS, analysed(TEXTS, "r.xlsx"))
    assert [path.read_bytes() for path in Path().glob("r.replaced-*")] == [before]
