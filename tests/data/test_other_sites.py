"""Tables and JSON from review sites, help desks, surveys and labelling tools."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from saving import as_models_get, json_lines, read

import sarcasm_suite as ss
from sarcasm_suite.records.names import parse_mapping

TEXTS = ["Superb, it leaks.", "Fits well."]
REVIEWS = [{"id": number, "name": "Ola", "text": text, "stars": 1} for number, text in enumerate(TEXTS)]


def texts(content, name="input", **columns):
    """Return the texts of a file, which are the same for a data set and for a model."""
    found = [record.text for record in read(content, name, columns=columns)]
    assert [record.text for record in as_models_get(name, **columns)] == found
    return found


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("in.xlsx")
    return "in.xlsx"


@pytest.mark.parametrize(
    "document",
    [
        {"reviews": REVIEWS},
        {"opinions": REVIEWS},
        {"opinions": TEXTS},
        {"id": 7, "total": 2, "next": None, "opinions": REVIEWS, "links": [{"rel": "next"}], "errors": []},
        {"messages": [{"text": text} for text in TEXTS], "next_page": None},
        {"message": "OK", "data": REVIEWS},
        {"status": {"message": "OK"}, "result": {"page": 1, "opinions": REVIEWS}},
        {"data": {"product": {"opinions": REVIEWS}}},
        {"data": REVIEWS, "includes": {"tweets": [{"text": "Another."}]}},
        {"conversations": [{"messages": [{"role": "user", "content": text}]} for text in TEXTS]},
    ],
)
def test_a_list_within_an_object_is_one_record_an_item(document):
    assert texts(document) == TEXTS


@pytest.mark.parametrize("key", ["tickets", "messages"])
def test_a_list_beside_paging_keys_can_be_reached(key):
    document = {key: [{"body": text} for text in TEXTS], "next_page": None, "count": 2}
    assert texts(document, text="body") == texts(document, text=f"{key}.body") == TEXTS


def test_one_of_several_lists_must_be_named():
    document = {"praise": REVIEWS[1:], "complaints": REVIEWS[:1]}
    with pytest.raises(ss.SarcasmError, match=r'several lists \(praise, complaints\).*"text": "praise\.text"'):
        read(document)
    assert texts(document, text="praise.text") == TEXTS[1:]
    with pytest.raises(ss.SarcasmError, match="keys are: body"):
        read({"tickets": [{"body": "x"}], "count": 1})


@pytest.mark.parametrize(
    "document",
    [
        {"kitchen": [{"speaker": "A", "text": "a"}, {"speaker": "B", "text": "b"}]},
        {"kitchen": ["A: a", "B: b"]},
        {"d1": [{"text": "a"}, {"text": "b"}]},
        {"d1": {"turns": [{"text": "a"}, {"text": "b"}]}},
    ],
)
def test_dialogues_by_their_ids_stay_dialogues(document):
    assert [(each.id, len(each.turns)) for each in read(document)] == [(*document, 2)]


SURVEY = [
    ["StartDate", "ResponseId", "Q2"],
    ["Start Date", "Response ID", "What did you think?"],
    ['{"ImportId":"startDate","timeZone":"Z"}', '{"ImportId":"_recordId"}', '{"ImportId":"QID2_TEXT"}'],
    *(["2025-01-03 08:03:00", f"R_{number}", text] for number, text in enumerate(TEXTS)),
]


@pytest.mark.parametrize("rows", [SURVEY, SURVEY[:2] + SURVEY[3:]], ids=["three rows", "two rows"])
@pytest.mark.parametrize("column", ["Q2", "What did you think?"])
def test_qualtrics_further_headers_are_no_answers(rows, column):
    assert texts(pd.DataFrame(rows).to_csv(header=False, index=False, lineterminator="\n"), text=column) == TEXTS
    assert [each.text for each in as_models_get(workbook(*rows), text=column)] == TEXTS


def test_surveymonkey_s_second_header_is_no_answer():
    assert texts("Respondent ID,Why?\n,Open-Ended Response\n11,Fits well.\n", text="Why?") == TEXTS[1:]


@pytest.mark.parametrize(
    "question", ["In your own words, " + "and at any length " * 6 + "how was it?", "How was it?\nBe frank, please"]
)
def test_a_column_can_be_named_as_the_error_shows_it(question):
    table = f'Start time,"{question}"\n1/3/25 8:03:00,Fits well.\n'
    with pytest.raises(ss.SarcasmError) as error:
        read(table, "in.csv")
    shown = " ".join(question.split())
    assert shown in str(error.value)
    assert texts(table, "in.csv", **parse_mapping(f"text={shown}")) == TEXTS[1:]
    assert ss.read(workbook(["n", question], [1, "a"]), columns={"text": shown})[0].text == "a"


def test_a_comma_divides_columns_only_before_a_field():
    given = "text=Why, then? (1=bad, b=good), speaker=Last, First,labels.my task=Rating,speker=x"
    assert parse_mapping(given) == {
        "text": "Why, then? (1=bad, b=good)",
        "speaker": "Last, First",
        "labels.my task": "Rating",
        "speker": "x",
    }
    with pytest.raises(ss.SarcasmError, match="FIELD=NAME"):
        parse_mapping("Body")


@pytest.mark.parametrize("cells", [(True, False), (3, 0), ("Yes", "No")])
@pytest.mark.parametrize("name", ["tweet", "text", "messages"])
def test_a_column_without_words_is_not_the_text(name, cells):
    frame = pd.DataFrame({"body": TEXTS, name: cells})
    for file, content in (("in.csv", frame.to_csv(index=False)), ("in.json", frame.to_json(orient="records"))):
        Path(file).write_text(content)
        for reading in (ss.read, as_models_get):
            with pytest.raises(ss.SarcasmError, match=r'no text.*body.*columns=\{"text"'):
                reading(file)
        assert texts(content, file, text="body") == texts(content.replace("body", "content"), file) == TEXTS


def test_a_number_is_the_text_where_nothing_else_could_be():
    assert texts("id,text\n1,42\n2,7\n") == texts("body,tweet\na,42\nb,7\n", text="tweet") == ["42", "7"]


def test_an_only_column_is_the_text():
    assert texts('review\n"Superb, it leaks."\nFits well.\n', "in.csv") == TEXTS
    for saved in ("sep=;\nreview;\nFits well.;\n", "March\n\nreview\nFits well.\n", ",review\n,Fits well.\n"):
        assert texts(saved, "in.csv") == TEXTS[1:]
    for given in (workbook(["Customer Feedback"], *zip(TEXTS)), pd.DataFrame({"How was it?": TEXTS})):
        assert [each.text for each in as_models_get(given)] == TEXTS
    for unclear in ("Fits well\nLeaks\n", "Reviews\nn;body\n1;x\n"):
        with pytest.raises(ss.SarcasmError, match="no text column"):
            read(unclear, "in.csv")


@pytest.mark.parametrize(
    "theirs",
    [
        {"labels": {"merged": None, "verification": {"isVerified": True}}},
        {"labels": ["late", "damaged"]},
        {"labels": [{"name": "bug"}]},
        {"labels": "late, damaged"},
        {"image": "https://example.org/avatar.png"},
        {"image": {"url": "x", "width": 4}},
        {"photo": False},
    ],
)
def test_another_site_s_fields_pass_through(theirs):
    rows = [review | theirs for review in REVIEWS]
    assert texts(rows) == TEXTS
    assert [*theirs.values()] == [*ss.read("input")[0].extra.values()][-1:]
    assert [each.row.cells for each in as_models_get("input", "posts")] == rows
    assert (
        texts(pd.DataFrame(rows).map(lambda cell: cell if isinstance(cell, str) else json.dumps(cell)).to_csv())
        == TEXTS
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("line", [1, 3])
def test_a_stray_nul_is_named_by_its_line(encoding, line, caplog):
    lines = ["Très bien, it leaks.", "Fits well.", "The café was shut."]
    lines[line - 1] += "\0"
    Path("in.txt").write_bytes("\n".join(lines).encode(encoding))
    assert [each.text for each in ss.read("in.txt")] == lines and f"first in line {line}" in caplog.text


@pytest.mark.parametrize(
    "marks",
    [
        {"label": [[8, 11, "T"]]},
        {"entities": [{"id": 1, "label": "T", "start_offset": 8, "end_offset": 11}]},
        {"label": [[6, 9, "T"]]},  # from a script, which counts characters
    ],
)
def test_doccano_counts_an_emoji_as_two(marks):
    assert read([{"text": "🙄🙄 my van is great"} | marks])[0].targets[0].text == "van"


def test_label_studio_s_relations_and_separate_labels(caplog):
    place, size = {"x": 25, "y": 10, "width": 50, "height": 20}, {"original_width": 400, "original_height": 200}
    results = [
        {"id": "a", "type": "labels", "value": {"start": 7, "end": 10, "text": "van", "labels": ["T"]}},
        {"id": "b", "type": "rectangle", "value": place} | size,
        {"id": "b", "type": "labels", "value": place | {"labels": ["T"]}} | size,
        {"id": "b", "type": "choices", "from_name": "sarcasm", "value": place | {"choices": ["no"]}} | size,
        {"type": "relation", "from_id": "a", "to_id": "b", "direction": "right"},
    ]
    (post,) = read([{"id": 1, "data": {"text": "🙄 van van"}, "annotations": [{"result": results}]}])
    assert (str(post), post.boxes, post.labels) == ("🙄 van [van]", [ss.Box((100, 20, 300, 60))], None)
    assert "type relation, which are left out: 1" in caplog.text


def test_label_studio_s_json_min():
    box = {"x": 25, "y": 10, "width": 50, "height": 20, "original_width": 400, "original_height": 200}
    done = {"text": "my van", "annotator": 1, "annotation_id": 5, "sarcasm": "Sarcastic"}
    marks = {
        "label": [{"start": 3, "end": 6, "text": "van", "labels": ["T"]}],
        "box": [box | {"rectanglelabels": ["T"]}],
    }
    rows = [done | {"id": 1}, done | {"id": 1} | marks, done | {"id": 2}, {"id": 3, "text": "my van"}]
    marked, empty, untouched = read(rows)
    assert (str(marked), marked.boxes, marked.labels) == ("my [van]", [ss.Box((100, 20, 300, 60))], {"sarcasm": 1})
    assert (empty.targets, empty.boxes, untouched.targets) == ([], [], None)
    assert read(json_lines(rows[1:]))[0] == marked


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["sarcastic", "not_sarcastic"], [1, 0]),
        (["Irony", "regular"], [1, 0]),
        (["LABEL_0", "LABEL_1"], [0, 1]),
        (["anger", "joy", "fear"], ["anger", "joy"]),
    ],
)
def test_the_class_names_of_a_hugging_face_file(names, labels):
    about = {"info": {"features": {"sarcasm": {"names": names, "_type": "ClassLabel"}}}}
    table = pa.table({"text": ["a", "b", "c"], "sarcasm": [0, 1, -1]}, metadata={"huggingface": json.dumps(about)})
    pq.write_table(table, "in.parquet")
    expected = [*({"sarcasm": label} for label in labels), None]
    assert [each.labels for each in ss.read("in.parquet")] == expected
    given = as_models_get("in.parquet")
    assert ([each.labels for each in given], [each.row.cells["sarcasm"] for each in given]) == (expected, [0, 1, -1])


def test_text_in_a_binary_column():
    pq.write_table(pa.table({"text": ["Très bien".encode()]}), "in.parquet")
    assert ss.read("in.parquet")[0].text == as_models_get("in.parquet")[0].text == "Très bien"
    ss.write(as_models_get("in.parquet", "posts"), "out.parquet")
    assert ss.read("out.parquet")[0].text == "Très bien"
    pq.write_table(pa.table({"text": [b"\xff\xd8"]}), "in.parquet")
    for reading in (ss.read, as_models_get):
        with pytest.raises(ss.SarcasmError, match="2 bytes that aren't UTF-8 text"):
            reading("in.parquet")
