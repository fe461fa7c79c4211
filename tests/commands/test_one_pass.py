"""From a table or a Python value to labels, explanations and targets, and back to a table."""

import json
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import helpers
import sarcasm_suite as ss

REVIEWS = pd.DataFrame({"Review": ["red train 1", "green train 2", "=red 3"], "stars": [1, 10, 2], "zip": ["007"] * 3})


@pytest.fixture
def models(judge, trained):
    return ["--classifier", judge, "--explainer", trained("moses"), "--targets", trained("msti")]


def test_only_sarcastic_rows_are_explained_and_marked(cli, models, monkeypatch):
    asked = []
    monkeypatch.setattr(ss.MOSES, "infer", lambda _, batch, *__: asked.extend(batch.ids) or ["why"] * len(batch.ids))
    REVIEWS.to_csv("in.csv", index=False)

    def run(*flags):
        return helpers.read_lines(
            cli("explain-and-classify", "in.csv", "--columns", "text=review", *models, *flags).out
        )

    rows = run()
    assert [row["explanation"] for row in rows] == ["why", "", "why"] and len(asked) == 2
    assert rows[1]["targets"] == [] and [row["explanation_applies"] for row in rows] == [True, False, True]
    assert [row["explanation"] for row in run("--explain", "all")] == ["why"] * 3
    assert [row["id"] for row in run("--only-sarcastic")] == ["1", "3"]
    assert [row["labels"]["sarcasm"] for row in run("--threshold", "0")] == [1, 1, 1]
    assert "from 0 to 1" in cli("explain-and-classify", "in.csv", "--threshold", "50", status=2).err


def test_a_repeated_option_is_told(cli, trained, tiny):
    twice = ["--explainer", "gone", "--explainer", trained("moses")]
    assert "--explainer was given more than once" in cli("explain-and-classify", "--text", "hi", *twice).err
    assert "Only the last counts: 4" in cli("fit", "affect", "--seed", "3", "--seed", "4", "--print_config").err


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_has_the_input_s_columns_and_flat_ones(cli, models, suffix):
    REVIEWS.assign(sarcasm=[1, 1, 0]).to_csv("in.csv", index=False)
    command = ["explain-and-classify", "in.csv", "--columns", "text=review", *models]
    cli(*command, "--out", f"out.{suffix}")
    table = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[suffix](f"out.{suffix}")
    rows = helpers.read_lines(cli(*command).out)
    assert table["sarcasm_probability"].tolist() == [row["scores"]["sarcasm"]["1"] for row in rows]
    assert table["target_words"].astype("string").fillna("").str.lstrip("'").tolist() == [
        "; ".join(span["text"] for span in row["targets"]) for row in rows
    ]
    assert table["Review"][0] == "red train 1" and table["gold_sarcasm"].tolist() == [1, 1, 0]
    assert table["stars"].tolist() == [1, 10, 2] and not table["reviewed"].any()
    again = ss.read(f"out.{suffix}")
    assert again[2].turns == [("", "=red 3")] and again[0].extra["zip"] == "007"
    assert not {"sarcasm_probability", "target_words", "gold_sarcasm"} & again[0].extra.keys()
    if suffix == "xlsx":
        cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
        assert {cell.data_type for cell in cells if cell.value in ("=red 3", "007")} == {"s"}
        assert {cell.data_type for cell in cells if cell.value in (10, "10")} == {"n"}


def test_every_turn_keeps_its_own_columns(cli, judge):
    rows = ["m1,c7,Agent,green,09:00,Kim", "m2,c7,Customer,red,09:05,", "m3,c7,Agent,green,09:09,Lee"]
    Path("in.csv").write_text("\n".join(["id,Chat,speaker,Message,sent,agent", *rows]))
    cli("explain-and-classify", "in.csv", "--classifier", judge, "--out", "out.csv")
    table = pd.read_csv("out.csv").fillna("")[["id", "Chat", "speaker", "Message", "sent", "agent"]]
    assert [",".join(row) for row in table.to_numpy()] == rows
    row = json.loads(cli("explain-and-classify", "in.csv", "--classifier", judge, "--speaker", "customer").out)
    assert row["sent"] == "09:05" and row["agent"] == ""


def test_subtitles_give_a_record_a_turn(cli, judge):
    Path("in.srt").write_text("1\n00:00:01,000 --> 00:00:02,500\nGreen.\n\n2\n00:00:03,000 --> 00:00:04,000\nRed.\n")
    rows = helpers.read_lines(cli("explain-and-classify", "in.srt", "--classifier", judge).out)
    assert [(row["start"], row["end"], len(row["turns"])) for row in rows] == [(1, 2.5, 1), (3, 4, 2)]


def test_a_row_s_picture_gets_boxes(cli, models, posts):
    command = ["explain-and-classify", "--text", "red 1", "--image", posts.parent / "0.jpg", *models]
    assert isinstance(json.loads(cli(*command, "--report", "r.html").out)["boxes"], list)
    assert "<figure" in Path("r.html").read_text()


class Dataset:
    """As much of a Hugging Face Dataset as is used."""

    def __init__(self, rows):
        self.rows, self.column_names, self.features = rows, list(rows[0]), {}

    def __iter__(self):
        return iter(self.rows)


def test_predictors_take_what_python_users_have(judge, trained, caplog):
    classifier, texts = ss.load(judge), ["red 1", "green 2\nLook: green"]
    rows = [{"body": text, "n": np.int64(3)} for text in texts]
    helpers.write_lines(Path("in.jsonl"), [{"body": text} for text in texts])
    for given in (
        texts,
        iter(texts),
        np.array(texts),
        pd.Series(texts),
        rows,
        pd.DataFrame(rows),
        Dataset(rows),
        Path("in.jsonl"),
    ):
        results = classifier.predict(given, columns={"text": "body"})
        assert [each.labels["sarcasm"] for each in results] == [1, 0], given
    assert [len(classifier.predict(given)) for given in ("Al: green\nBo: red", {"text": "red"}, [])] == [1, 1, 0]
    assert not caplog.text and classifier.predict("in.jsonl")[0].transcript == "in.jsonl" and "Path(" in caplog.text
    identifier = ss.load(trained("msti"))
    assert identifier.predict(["Al: a train"])[0].text == "Al: a train"
    assert identifier.predict(Dataset([{"text": "a", "image": Image.new("L", (40, 30))}]))[0].boxes is not None


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (None, {}, "not None"),
        (7, {}, "not a value of type int"),
        (b"red", {}, "type bytes"),
        (["red", None], {}, "item 2.*it is None"),
        (["red", float("nan")], {}, "item 2.*it is nan"),
        ([{"body": "red"}], {}, "no text. Its keys are: body"),
        (pd.DataFrame({"body": ["red"], "stars": [1]}), {}, "no text. Its keys are: body"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), {}, "stands twice"),
        ({"train": Dataset([{"text": "a"}])}, {}, "one of this data set's splits"),
        ("red", {"columns": {"txet": "a"}}, "Did you mean 'text'"),
        ("red", {"columns": "text=a"}, "columns maps fields"),
        ("red", {"turns": "all"}, "choice of turns"),
        ("red", {"threshold": "high"}, "threshold is a number"),
        ("red", {"device": "abacus"}, "can't be used"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_can_t_be_used_is_named(judge, given, options, message):
    with pytest.raises(ss.SarcasmError, match=message):
        ss.analyse(given, explainer=None, targets=None, classifiers=[judge], **options)


def test_analyse_uses_the_starters_and_returns_the_frame_s_columns(as_starters):
    frame = REVIEWS.assign(day=pd.Timestamp("2025-01-03"))
    table = ss.analyse(frame, columns={"text": "review"}, threshold=0).to_dataframe()
    assert table[list(frame)].equals(frame)
    assert {"sarcasm_probability", "humour_probability", "labels.emotion", "explanation", "target_words"} <= set(table)
    assert ss.analyse(["red", None], skip_invalid=True).to_dataframe()["analysis_note"].notna().tolist() == [
        False,
        True,
    ]


def test_each_line_of_a_pipe_is_answered_as_it_arrives(cli, judge):
    lines = ['{"text": "red 1"}', "", '{"id": "x", "text": "green 2"}', "{broken", '{"text": "red 3"}']
    command = [*helpers.COMMAND, "predict", judge, "-", "--skip-invalid"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        answers = []
        for line in lines:
            print(line, file=process.stdin, flush=True)
            answers += [json.loads(process.stdout.readline())] if line else []
    assert process.returncode == 0 and "line 4: not valid JSON" in answers.pop(2)["error"]
    assert [(row["id"], row["labels"]["sarcasm"]) for row in answers] == [("1", 1), ("x", 0), ("4", 1)]


def test_turns_that_arrive_one_by_one_have_their_context(monkeypatch):
    import os

    from sarcasm_suite.cli._live import Arriving
    from sarcasm_suite.io import Reader

    source, sink = os.pipe()
    with os.fdopen(source) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        os.write(sink, b'{"speaker": "Al", "text": "red"}\n')
        arriving = Arriving(Path("spool"), Reader("dialogues", keep_rows=True))
        assert arriving.is_live()
        os.write(sink, b'{"speaker": "Bo", "text": "green"}\n')
        os.close(sink)
        assert [each.transcript for batch in arriving.batches() for each in batch] == ["Al: red", "Al: red\nBo: green"]


@pytest.mark.parametrize(
    ("opening", "is_live"),
    [
        ("red\ngreen\n", True),
        ("id,text\n1,red\n", False),
        ("text\n", False),
        ("Al: red\n", False),
        ('{"chat": 1, "text": "red"}\n', False),
        ("[\n", False),
    ],
)
def test_only_lines_that_are_records_are_taken_as_they_come(opening, is_live, monkeypatch):
    import os
    import threading

    from sarcasm_suite.cli._live import Arriving
    from sarcasm_suite.io import Reader

    source, sink = os.pipe()
    with os.fdopen(source) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        os.write(sink, opening.encode())
        arriving, look = Arriving(Path("spool"), Reader("dialogues", keep_rows=True)), Arriving._lines_are_records
        closing = threading.Thread(target=lambda: (os.write(sink, b"blue"), os.close(sink)))
        monkeypatch.setattr(Arriving, "_lines_are_records", lambda self: (closing.start(), look(self))[1])
        assert arriving.is_live() == is_live
        if is_live:
            assert [each.transcript for batch in arriving.batches() for each in batch] == ["red", "green", "blue"]
        else:
            assert Path("spool").read_text() == opening + "blue"
