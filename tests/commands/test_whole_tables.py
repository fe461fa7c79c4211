"""The user's table comes back as it went in, with an answer in every row."""

import csv
import datetime
import json
import logging
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import helpers
import sarcasm_suite as ss

# A user's column of one of these names comes back as input_<name>. JSON has two more.
OURS = ["explanation", "labels.sarcasm", "sarcasm_probability", "reviewed", "scores", "targets", "gold", "read_as"]
OURS += ["models", "analysis_note", "target_words", "boxes"]
OURS_IN_JSON = [*OURS, "turns", "labels"]
FIELDS = """id text content tweet speaker conversation_id chat turn turns history context start end error attention
gates label labels sarcasm split group episode image audio video format_version created_at input_explanation"""

LETTERS = st.text("abé😀 ,;\"'\n0", min_size=1, max_size=8).filter(str.strip)
NAMES = st.sampled_from([*FIELDS.split(), *OURS]) | LETTERS.map(str.strip).filter(lambda name: "\n" not in name)
JSON_VALUES = [
    LETTERS,
    st.sampled_from(["12", "007", "-0.12", "POS", "NA", "2025-01-03", "@ana hi"]),
    st.integers(-5, 5),
    st.integers(10**18, 9 * 10**18),
    st.floats(allow_nan=False, allow_infinity=False),
    st.booleans(),
]
DATES = st.datetimes(datetime.datetime(2000, 1, 1), datetime.datetime(2030, 1, 1)).map(
    lambda time: time.replace(microsecond=0)
)
LISTS = st.lists(st.integers(0, 9), min_size=1, max_size=2)
VALUES = {
    "csv": JSON_VALUES[:2],
    "xlsx": [*JSON_VALUES[:3], st.floats(-1e6, 1e6).map(lambda number: round(number, 4)), st.booleans(), DATES],
    "parquet": [*JSON_VALUES, DATES, LISTS],
    "jsonl": [*JSON_VALUES, LISTS, st.fixed_dictionaries({"a": LISTS})],
    "pandas": [*JSON_VALUES, DATES, LISTS],
}


@st.composite
def tables(draw, form):
    """Columns by name, one of which is the text."""
    length = draw(st.integers(1, 5))
    columns = {}
    for name in draw(st.lists(NAMES, max_size=7, unique=True)):
        cells = draw(st.sampled_from(VALUES[form])) | st.just("" if form == "csv" else None)
        columns[name] = draw(st.lists(cells, min_size=length, max_size=length))
    texts = st.sampled_from(["red 1", "green 2", "Sound: clear.\nPrice: fine.", " red, again "])
    pairs = list(columns.items())
    pairs.insert(draw(st.integers(0, len(pairs))), ("Review", draw(st.lists(texts, min_size=length, max_size=length))))
    return dict(pairs)


def save(columns, path):
    rows = list(zip(*columns.values(), strict=True))
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(columns), *rows])
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (list(columns), *rows):
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".parquet":
        pq.write_table(pa.table(columns), path)
    else:
        helpers.write_lines(path, [dict(zip(columns, row, strict=True)) for row in rows])
    return path


def opened(path):
    """A file's columns by name, read without our code."""
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pydict()
    if path.suffix == ".jsonl":
        rows = helpers.read_lines(path)
        return {name: [row.get(name) for row in rows] for name in rows[0]}
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
    return {name: [row[index] for row in rows] for index, name in enumerate(header)}


def names_back(names, ours):
    return [f"input_{'input_' * (f'input_{name}' in names)}{name}" if name in ours else name for name in names]


@pytest.fixture(scope="module")
def pipeline(judge):
    return ss.ExplainAndClassify(None, [ss.load(judge)])


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "jsonl"])
@settings(max_examples=60)
@given(data=st.data())
def test_any_file_comes_back_whole(pipeline, form, data):
    source = save(data.draw(tables(form)), Path(f"in.{form}"))
    before, out = opened(source), Path(f"out.{form}")
    ss.write(pipeline(source, columns={"text": "Review"}), out)
    after = opened(out)
    names = names_back(list(before), OURS_IN_JSON if form == "jsonl" else OURS)
    assert list(after)[: len(before)] == names
    assert repr([after[name] for name in names]) == repr(list(before.values()))  # which tells 1 from 1.0 and True
    assert all(cell not in (None, "") for cell in after["labels" if form == "jsonl" else "sarcasm_probability"])

    ss.write(ss.read(out), f"reread.{form}")
    ss.write(pipeline(out), f"analysed-again.{form}")
    for again in (opened(Path(f"reread.{form}")), opened(Path(f"analysed-again.{form}"))):
        assert [again[name] for name in names] == [after[name] for name in names]
        assert again.get("sarcasm_probability") == after.get("sarcasm_probability")


@settings(max_examples=60)
@given(tables("pandas"), st.data())
def test_any_frame_comes_back_whole(pipeline, columns, data):
    length = len(columns["Review"])
    frame = pd.DataFrame(columns, index=data.draw(st.lists(st.integers(0, 3), min_size=length, max_size=length)))
    results = pipeline(frame, columns={"text": "Review"}).to_dataframe()
    expected = frame.set_axis(names_back(list(frame), OURS), axis=1)
    pd.testing.assert_frame_equal(results.iloc[:, : len(frame.columns)], expected)
    assert results["sarcasm_probability"].between(0, 1).all()


def test_scores_are_assigned_to_the_rows_of_a_filtered_frame(pipeline):
    frame = pd.DataFrame({"review": ["red 1", "green 2", None, "red 3", "green 4"], "stars": range(5)})
    chosen = frame[frame["stars"] > 0].iloc[::-1]
    for results in (pipeline(chosen, columns={"text": "review"}), pipeline(chosen["review"])):
        assigned = chosen.assign(label=results.to_dataframe()["labels.sarcasm"].fillna(-1))
        assert assigned["label"].tolist() == [0, 1, -1, 0]
        assert [each.analysis_note for each in results] == [None, None, "This row has no text.", None]
        assert [each.sarcastic for each in results] == [False, True, None, False]
        assert results[1].sarcasm_probability == results[1].scores["sarcasm"]["1"] and not results[1].extra.get("gold")


@pytest.mark.parametrize("texts", [[], [None]])
def test_a_frame_without_any_text_still_gets_its_column(pipeline, texts):
    assert len(pipeline(pd.DataFrame({"text": texts})).to_dataframe()["sarcasm_probability"]) == len(texts)


def test_every_row_of_a_chat_is_judged_with_the_turns_before_it(pipeline, judge, caplog):
    rows = ["b,2,Cy,green d", "a,2,Bo,red b", "a,1,Al,green a", "b,1,Di,red c", "a,3,Al,green e"]
    Path("in.csv").write_text("\n".join(["conversation_id,turn,speaker,text", *rows]))
    caplog.set_level(logging.INFO, "sarcasm_suite")
    results = pipeline(Path("in.csv"))
    assert ["".join(turn.text[-1] for turn in each.turns) for each in results] == ["cd", "ab", "a", "c", "abe"]
    assert "5 turns from the column 'text', with speakers from 'speaker' and conversations from" in caplog.text
    ss.write(reversed(results), "sorted.xlsx")
    assert [each.turns for each in reversed(ss.read("sorted.xlsx"))] == [each.turns for each in results]
    for choices, texts in (
        ({"turns": "last"}, "de"),
        ({"speaker": "al"}, "ae"),
        ({"speaker": "Bo", "turns": "last"}, "b"),
    ):
        found = ss.analyse(Path("in.csv"), classifiers=[judge], explainer=None, targets=None, **choices)
        assert "".join(found.to_dataframe()["text"].str[-1]) == texts


@pytest.mark.parametrize("chat", [["chat", "1", "1", "1", "2", "2"], ["note", *"abcde"]], ids=lambda cells: cells[0])
def test_predictions_for_a_partly_labelled_chat_meet_their_gold(pipeline, chat):
    rows = ["speaker,text,sarcasm", "Al,green,", "Bo,red,1", "Al,red,1", "Al,red,", "Bo,red,1"]
    Path("in.csv").write_text("\n".join(f"{first},{row}" for first, row in zip(chat, rows, strict=True)))
    results = pipeline(Path("in.csv"))
    ss.write(results, "out.csv")
    labelled = [(each.id, each.turns) for each in results if each.gold]
    assert len(results) == 5 and labelled == [(each.id, each.turns) for each in ss.read("in.csv")]
    assert ss.score("in.csv", "out.csv")["count"] == ss.score("in.csv", results)["count"] == 3


def test_a_broken_row_keeps_its_cells_and_its_place(cli, judge):
    Path("in.csv").write_text("text,stars\nred 1,1\nOh, green,2\n,3\nTotal,6\n")
    command = ["predict", judge, "in.csv", "--out", "out.csv"]
    assert "go on without them: --skip-invalid" in cli(*command, status=2).err
    cli(*command, "--skip-invalid")
    table = opened(Path("out.csv"))
    assert (table["text"], table["column 3"]) == (["red 1", "Oh", "", "Total"], ["", "2", "", ""])
    assert [note[-12:] for note in table["analysis_note"]] == ["", "he separator", "has no text.", "w of totals."]
    assert [each.text for each in ss.read("out.csv")] == ["red 1"]


def test_a_workbook_is_readable_and_changes_no_value(pipeline):
    ids, day = [1234567890123456789, 1234567890123456788], datetime.date(2025, 1, 3)
    frame = pd.DataFrame({"tweet": ["red " * 40, "green"], "id": ids, "code": "12", "day": day, "share": 0.1 + 0.2})
    ss.write(pipeline(frame), "out.xlsx")
    table, sheet = opened(Path("out.xlsx")), openpyxl.load_workbook("out.xlsx").active
    assert list(table) == [*frame, "labels.sarcasm", "sarcasm_probability", "reviewed", "models", "read_as"]
    assert (table["id"], table["code"], table["share"]) == (list(map(str, ids)), ["12"] * 2, [0.1 + 0.2] * 2)
    assert table["day"][0].date() == day and (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:J3")
    assert sheet.column_dimensions["A"].width > sheet.column_dimensions["B"].width > 19


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_correction_in_a_flat_cell_is_what_counts(judge, trained, suffix):
    models = {"classifiers": [judge], "explainer": trained("moses"), "targets": trained("msti")}
    ss.write(ss.analyse(pd.DataFrame({"body": ["green train, late bus"]}), columns={"text": "body"}, **models), "a.csv")
    corrections = {"labels.sarcasm": 1, "target_words": "train; late bus", "explanation": "Late", "reviewed": "yes"}
    corrected = pd.read_csv("a.csv").assign(**corrections)
    getattr(corrected, "to_csv" if suffix == "csv" else "to_excel")(f"b.{suffix}", index=False)
    (record,) = ss.read(f"b.{suffix}")
    assert record.targets == [ss.Span(6, 11, "train"), ss.Span(13, 21, "late bus")]
    assert (record.sarcastic, record.explanation, record.explanation_applies, record.reviewed) == (
        True,
        "Late",
        True,
        True,
    )
    (again,) = ss.analyse(Path(f"b.{suffix}"), **models)
    assert (again.sarcastic, again.gold["explanation"], again.reviewed) == (False, "Late", None)
    assert not [name for name in again.to_dataframe() if name.startswith("input_")]


def test_a_name_that_results_need_is_moved_with_a_notice(cli, judge):
    Path("in.csv").write_text("explanation,error\nred 1,none\n")
    result = cli("predict", judge, "in.csv", "--columns", "text=explanation")
    row = json.loads(result.out)
    assert (row["input_explanation"], row["error"], row["models"]) == ("red 1", "none", {"sarcasm": str(judge)})
    assert "yours come back as input_" in result.err and "1 post from the column 'explanation'" in result.err


def test_results_find_their_pictures_from_another_folder(cli, trained, posts):
    Path("a.jpg").write_bytes((posts.parent / "0.jpg").read_bytes())
    Path("in.csv").write_text("caption,photo\n Lovely train,a.jpg\n")
    cli("predict", trained("msti"), "in.csv", "--out", "results/out.csv")
    (post,) = ss.read("results/out.csv")
    assert opened(Path("results/out.csv"))["photo"] == ["a.jpg"] and post.image.samefile("a.jpg")
    assert isinstance(post, ss.Post) and post.text == " Lovely train"


def test_results_of_a_later_release_are_refused():
    Path("in.csv").write_text("body,reviewed,read_as\nred,False,sarcasm-suite 3; text=body\n")
    with pytest.raises(ss.SarcasmError, match="format version 3"):
        ss.read("in.csv")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--explain", "all"], "--explain needs an explainer"),
        (["--runs", "runs"], "--runs has nothing to choose"),
        (["--engine", "ctranslate2"], "is for an explainer"),
        (["--columns", "text=body"], "goes with a file"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(cli, judge, flags, message):
    assert message in cli("explain-and-classify", "--text", "red", "--classifier", judge, *flags, status=2).err


def test_subtitles_give_each_turn_in_python_too(pipeline):
    Path("in.srt").write_text("1\n00:00:01,000 --> 00:00:02,500\nGreen.\n\n2\n00:00:03,000 --> 00:00:04,000\nRed.\n")
    ss.write(pipeline(Path("in.srt")), "out.csv")
    assert [(each.start, each.transcript) for each in ss.read("out.csv")] == [(1, "Green."), (3, "Green.\nRed.")]
