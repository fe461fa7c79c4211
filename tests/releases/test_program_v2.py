"""A user's program, with the names that release 0.1.0 added to its Python reference. It may not change."""

import json
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite import affect, core, datasets, metrics, moses, msti

V1 = helpers.ROOT / "tests/fixtures/v1"
MODELS = {"explainer": V1 / "runs/moses", "classifiers": [V1 / "runs/sarcasm"], "targets": V1 / "runs/msti"}
CHAT = "Asha: I cooked.\nRavi: Lovely train."


def test_analyse():
    (result,) = ss.analyse(CHAT, threshold=0, device="cpu", **MODELS)
    assert result.explanation and result.labels == {"sarcasm": 1} and set(result.scores["sarcasm"]) == {"0", "1"}
    assert result.extra["explanation_applies"] is True and result.turns[-1] == ("Ravi", "Lovely train.")
    assert [span["text"] for span in result.extra["targets"]] == [span.text for span in result.targets]
    assert [each.id for each in ss.analyse(CHAT, turns="each", **MODELS)] == ["1-1", "1-2"]
    assert [len(each.turns) for each in ss.analyse(CHAT, speaker="asha", **MODELS)] == [1]
    assert ss.analyse(CHAT, threshold=1, only_sarcastic=True, **MODELS) == []

    frame = pd.DataFrame({"review": ["Lovely train", "The bus came"], "stars": [1, 5], "sarcasm": [1, 0]})
    results = ss.analyse(frame, columns={"text": "review"}, **MODELS)
    assert results[1].extra["stars"] == 5 and results[1].extra["gold"]["labels"] == {"sarcasm": 0}
    table = results.to_dataframe()
    assert table["review"].tolist() == frame["review"].tolist() and table["gold_sarcasm"].tolist() == [1, 0]
    assert table.groupby("stars")["sarcasm_probability"].mean().between(0, 1).all()
    assert {"labels.sarcasm", "explanation", "target_words"} <= set(table)

    Path("in.csv").write_bytes("text\nЧудесная погода\n".encode("cp1251"))
    assert ss.analyse(Path("in.csv"), encoding="cp1251", **MODELS)[0].turns[-1].text == "Чудесная погода"
    assert "error" in ss.analyse(["Lovely", None], skip_invalid=True, **MODELS)[1].to_dict()


def test_predictors():
    classifier = ss.load(V1 / "runs/emotion", engine="torch")
    expected = classifier.predict(["Lovely train"])[0].scores
    for given in ("Lovely train", {"body": "Lovely train"}, pd.DataFrame({"body": ["Lovely train"]})):
        assert classifier.predict(given, columns={"text": "body"})[0].scores == expected
    assert pickle.loads(pickle.dumps(classifier)).predict("Lovely train")[0].scores == expected
    explainer = ss.load(V1 / "runs/moses", decoding={"beams": 1})
    pipeline = ss.ExplainAndClassify(explainer, [classifier], targets=ss.load(V1 / "runs/msti"))
    assert pipeline(CHAT)[0].explanation == explainer.explain(CHAT).explanation
    assert isinstance(pipeline(CHAT)[0].extra["targets"], list)


def test_an_llm_and_an_explainer_of_one_s_own():
    answer = json.dumps({"choices": [{"message": {"content": "It is late."}, "finish_reason": "stop"}]}).encode()
    with helpers.loopback(lambda path, body: (200, answer)) as url:
        assert ss.LLMExplainer("release-test", url).explain(CHAT).explanation == "It is late."

    class Echo:
        kind, identity = "dialogues", None

        def predict_window(self, window, skip_invalid, remarks):
            return [replace(each.unannotated(), explanation=each.turns[-1].text) for each in window]

    assert isinstance(Echo(), core.Explainer) and core.Detector
    assert ss.ExplainAndClassify(Echo(), [ss.load(V1 / "runs/emotion")])(CHAT)[0].explanation == "Lovely train."


def test_records():
    turn = ss.Turn("Asha", "Lovely", {"start": 1.0, "end": 2.0, "mood": "dry"})
    assert (turn.start, turn.end, turn.extra["mood"]) == (1, 2, "dry")
    assert ss.Box((0, 0, 4, 5), extra={"text": "late"}).text == "late"
    record = ss.Dialogue([turn], id="a", labels={"emotion": ["joy", "fear"]}, extra={"stars": "many"})
    for suffix in ("jsonl", "json", "csv", "tsv", "xlsx", "parquet"):
        ss.write([record], f"records.{suffix}")
        assert ss.read(f"records.{suffix}") == [record]
    scores = metrics.LabelListScores("emotion", ["joy", "fear"])
    scores.update([record], [record])
    assert scores.compute()["emotion_f1"] == pytest.approx(100) and metrics.BERTScore


def test_options_and_data_sets(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class SmoothedOptions(affect.AffectOptions):
        smoothing: float = core.option(0.1, "The share that is spread over all classes.")

    class Smoothed(ss.AffectClassifier):
        OPTIONS = SmoothedOptions

    assert Smoothed(smoothing=0.2).options.smoothing == 0.2 and issubclass(Smoothed, ss.TaskModule) and core.Spec
    assert all(issubclass(each, core.Options) for each in (moses.MOSESOptions, msti.MSTIOptions))

    def read(file, split):
        for number, line in enumerate(file.lines(), 1):
            text, _, meaning = line.strip().partition("||")
            yield datasets.Entry(file.line(number), {"text": text, "explanation": meaning})

    layout = datasets.Layout("dialogues", {"quips.txt": "train"}, lambda file: "||" in file.head(), read)
    monkeypatch.setitem(datasets.DATA_SETS, "quips", datasets.DataSet(url="", files={}, terms="", layout=layout))
    Path("quips.txt").write_text("Lovely||It is bad\n")
    assert [(each.transcript, each.explanation) for each in ss.read("quips.txt")] == [("Lovely", "It is bad")]
