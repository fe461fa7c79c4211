"""The same content gives the same records, however it was saved."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sarcasm_suite as ss

ROWS = [
    ["dialogue_id", "speaker", "text", "sarcasm"],
    ["007", "Zoë", "NA", ""],
    ["007", "Ravi", 'Say "café", twice;\nplease', "1"],
    ["8", "Asha", "null", "0"],
]
EXPECTED = [
    ("007", [("Zoë", "NA"), ("Ravi", 'Say "café", twice;\nplease')], {"sarcasm": 1}),
    ("8", [("Asha", "null")], {"sarcasm": 0}),
]


def table(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def read(content, name="data.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return ss.read(name, **options)


def gist(records):
    return [(each.id, each.turns, each.labels) for each in records]


SAVED = {
    "plain": table(),
    "byte-order mark": table().encode("utf-8-sig"),
    "UTF-16": table(delimiter="\t").encode("utf-16"),
    "UTF-16 without a mark": table().encode("utf-16-be"),
    "total": table([*ROWS, ["Total", "", "", "1"]]),
    "Windows-1252": table().encode("cp1252"),
    "CRLF": table().replace("\n", "\r\n"),
    "CR": table().replace("\n", "\r"),
    "semicolons": table(delimiter=";"),
    "Excel's hint": "sep=;\n" + table(delimiter=";"),
    "pipes": table(delimiter="|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "empty rows": table([ROWS[0], [], ROWS[1], [""] * 4, *ROWS[2:], []]),
    "title": table([["Chats, exported"], [], *ROWS]),
    "empty columns": table([["", *row, ""] for row in ROWS]),
    "synonyms": table([[" Conversation ", "SPEAKER", "Utterance", "Is Sarcastic"], *ROWS[1:]]),
    "interleaved": table([ROWS[0], ROWS[1], ROWS[3], ROWS[2]]),
    "id only where it changes": table([*ROWS[:2], ["", *ROWS[2][1:]], ROWS[3]]),
    "repeated header": table([*ROWS[:3], ROWS[0], ROWS[3]]),
    "numbered turns": table(
        [[*row, turn] for row, turn in zip([ROWS[n] for n in (0, 2, 1, 3)], ["turn", 10, 9, 1], strict=True)]
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_one_turn_a_row(way):
    assert gist(read(SAVED[way])) == EXPECTED


def test_xlsx_is_recognised_by_content():
    book = openpyxl.Workbook()
    for row in (["Chats"], [], ROWS[0], ROWS[1], [*ROWS[2][:3], True], [8.0, "Asha", "null", 0]):
        book.active.append(row)
    book.save("chats.bin")
    assert gist(ss.read("chats.bin")) == EXPECTED
    book.copy_worksheet(book.active)
    book.save("chats.xlsx")
    with pytest.raises(ss.SarcasmError, match="several sheets"):
        ss.read("chats.xlsx")


def test_labels_however_they_are_spelt():
    spellings = ["1", "1.0", "TRUE", " Yes", "1.00e+00", "１", "0", "0,0", "false", "No", "Anger", "007", "NA", ""]
    records = read(table([["tweet", "humor"], *(["x", each] for each in spellings)]))
    assert [r.labels and r.labels["humour"] for r in records] == [1] * 6 + [0] * 4 + ["anger", "007", "na", None]


def test_without_a_dialogue_id_every_labelled_turn_is_a_record():
    records = read("speaker,text,humour\nA,one,1\nB,two,\nA,three,0\n")
    assert [(len(each.turns), each.labels) for each in records] == [(1, {"humour": 1}), (3, {"humour": 0})]
    assert [each.transcript for each in read("speaker,text\nA,one\nB,two\n")] == ["A: one\nB: two"]


def test_one_dialogue_a_row():
    turns = [("A", "Hi"), ("B", "Oh, great")]
    for header, row in (
        (["dialogue"], ["A: Hi\nB: Oh, great"]),
        (["turns"], [json.dumps([{"speaker": s, "text": t} for s, t in turns])]),
        (["context", "speaker", "text"], ["A: Hi", "B", "Oh, great"]),
    ):
        (record,) = read(table([[*header, "explanation", "note"], [*row, "B is rude", "mine"]]))
        assert (record.turns, record.explanation, record.extra) == (turns, "B is rude", {"note": "mine"})


def test_an_explanation_copied_down_belongs_to_the_dialogue():
    (record,) = read("chat,speaker,text,explanation\n1,A,Hi,rude\n1,B,Great,rude\n")
    assert len(record.turns) == 2 and record.explanation == "rude"


def test_posts_tell_not_annotated_from_none():
    records = read("Tweet,Targets,boxes\nLovely train,train,1 2 3 4; 5 6 7 8\nHello,[],[]\nBye,,\n")
    assert [each.targets for each in records] == [[ss.Span(7, 12, "train")], [], None]
    assert [each.boxes for each in records] == [[ss.Box((1, 2, 3, 4)), ss.Box((5, 6, 7, 8))], [], None]


def test_a_script_s_tsv_keeps_its_quotation_marks():
    for texts in (['"Great" he said', "fine"], ['"open', "middle", 'close"']):
        records = read("id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)), "data.tsv")
        assert [each.text for each in records] == texts


def test_columns_can_be_mapped():
    (post,) = read("Body,text,Stance\nhello,other,For\n", columns={"text": "body", "labels.stance": "Stance"})
    assert (post.text, post.labels, post.extra) == ("hello", {"stance": "for"}, {"column text": "other"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("who,words\nA,b\n", "no text column.*who, words.*columns="),
        ("tweet,sentence\na,b\n", "'tweet' and 'sentence' could each be the text"),
        ("text,text\na,b\n", "stands twice"),
        ("id,text\n1,Oh, great\n", "line 2, id 1: it has 3 cells"),
        ("text\nOh, great\n", "line 2.*2 cells"),
        ("id,text,sarcasm\n1,Oh great\n2,b,1\n", "line 2.*2 cells"),
        ('id,text\n1,fine\n2,"open\n3,lost\n', "line 3: a quotation mark is unbalanced"),
        ("text\né\n".encode() + "é\n".encode("cp1252"), "line 3: this line isn't UTF-8"),
        ("id,text\n1,a\n1,b\n", "line 3, id 1: an earlier record has the same id"),
        ("text,targets\nthe bus or the bus,bus\n", "stands 2 times"),
        ("text,sarcasm\na,#DIV/0!\nb,NaN\n", "2 broken records"),
        ("chat,speaker,words\n1,A,b\n", "speakers but no text column"),
        ("chat,words\nc1,b\n", "a dialogue's id but no text.*recognised: words"),
        ("id,text\n", "no records"),
        ("", "no records"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not a text file"),
        ("text\n" + "x" * 1_000_001, "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_ambiguous_or_broken_is_named(content, message):
    with pytest.raises(ss.SarcasmError, match=message):
        read(content)


texts = st.text(
    st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff\ufffe\uffff", include_characters="\n\t")
    | st.sampled_from("=+-@'\",;:[{")
)
tidy = texts.map(str.strip)


@given(
    st.lists(st.lists(st.tuples(tidy, tidy), min_size=1, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["csv", "tsv", "json", "jsonl", "xlsx"]),
)
def test_dialogues_come_back_as_they_were_written(dialogues, suffix):
    records = [
        ss.Dialogue(turns, id=f"={n}", labels={"emotion": "joy"}, start=1.5) for n, turns in enumerate(dialogues)
    ]
    ss.write(records, f"out.{suffix}")
    assert ss.read(f"out.{suffix}") == records


@given(st.lists(texts.filter(bool), min_size=1, max_size=4), st.sampled_from(["csv", "tsv", "json", "jsonl"]))
def test_posts_come_back_as_they_were_written(texts, suffix):
    records = [
        ss.Post(text, id=str(n), targets=[ss.Span(0, 1, text[0], 0.5)], boxes=[]) for n, text in enumerate(texts)
    ]
    ss.write(records, f"out.{suffix}")
    assert ss.read(f"out.{suffix}") == records


@given(
    st.lists(
        st.sampled_from([*'{}[]",:\n\t 1', "text", "turns", '"id"', '"turns"', '"text"', "null", "IMGID:1\n", "A: b"])
    ).map("".join)
    | st.binary()
)
def test_any_input_gives_records_or_our_error(content):
    try:
        assert all(isinstance(each, ss.Post | ss.Dialogue) for each in read(content, "anything"))
    except ss.SarcasmError as error:
        assert "anything" in str(error)


def test_text_is_never_written_as_a_formula():
    post = ss.Post("=1+1", id="@SUM(1)", extra={"+note": "-x"})
    ss.write([post], "out.csv")
    ss.write([post], "out.xlsx")
    assert Path("out.csv").read_text("utf-8-sig") == '"id","text","\'+note"\n"\'@SUM(1)","\'=1+1","\'-x"\n'
    assert {cell.data_type for row in openpyxl.load_workbook("out.xlsx").active for cell in row} == {"s"}


@pytest.mark.parametrize("text", [" =1+1", "\n=1+1", "\t@x(1)", "-2+3", "@a |b", "＝1"])
def test_space_doesn_t_hide_a_formula(text):
    ss.write([ss.Post(text, id="1")], "out.csv")
    assert list(csv.reader(io.StringIO(Path("out.csv").read_text("utf-8-sig"))))[1] == ["1", f"'{text}"]


@pytest.mark.parametrize("text", ["-0.12", "+44 7700 900123", "-", "-5%", "@united thanks!", "-1e-05"])
def test_what_no_spreadsheet_would_run_is_left_alone(text):
    ss.write([ss.Post(text, id="1")], "out.csv")
    assert list(csv.reader(io.StringIO(Path("out.csv").read_text("utf-8-sig"))))[1] == ["1", text]


def test_what_xml_can_t_hold_is_replaced_in_a_workbook():
    ss.write([ss.Post("a\uffff\x01b", id="1")], "out.xlsx")
    assert ss.read("out.xlsx")[0].text == "a\ufffd\ufffdb"


def test_a_written_file_is_complete_or_absent(tmp_path):
    def failing():
        yield ss.Post("a")
        raise OSError("No space left on device")

    for name in ("out.jsonl", "out.csv", "out.xlsx"):
        with pytest.raises(OSError, match="No space"):
            ss.write(failing(), name)
    assert list(tmp_path.iterdir()) == []


def test_prose_or_a_data_row_is_never_taken_for_the_header():
    assert len(read("Asha: I cooked.\nRavi: Nice, chat.\nAsha: Well, thanks.\n", "t.txt")[0].turns) == 3
    assert [each.text for each in read("text,stance\nhello,pro\npost,label\n")] == ["hello", "post"]
    assert [each.text for each in read(",text\n0,hello\n1,post\n")] == ["hello", "post"]
    assert [each.text for each in read("Chat,,\nid,text,note\n1,hello,x\n")] == ["hello"]
    assert len(read("So fun\npost\nNote to self: never again\nGreat\n", "t.txt", kind="dialogues")) == 4


def test_dialogue_and_turn_ids_may_restart():
    records = read("episode,scene,Utterance_ID,speaker,text,emotion\ne1,1,0,A,a,joy\ne1,1,1,B,b,joy\ne2,1,0,C,c,joy\n")
    assert [(each.id, each.group, len(each.turns)) for each in records] == [
        ("e1-1-1", "e1", 1),
        ("e1-1-2", "e1", 2),
        ("e2-1", "e2", 1),
    ]


def test_one_turn_a_line_of_json_is_gathered_as_in_a_table():
    assert (
        gist(read("\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:]), "t.jsonl"))
        == EXPECTED
    )


def test_a_label_of_one_s_own_on_every_turn():
    (whole,) = read("chat,speaker,text,stance\n1,A,a,pro\n1,B,b,con\n")
    assert [turn.extra for turn in whole.turns] == [{"stance": "pro"}, {"stance": "con"}]
    data = ss.DialogueDataModule("data.csv")
    data.expect(("stance",))
    assert [each.labels["stance"] for each in data.reader.read("data.csv")] == ["pro", "con"]


def test_an_explanation_in_a_merged_cell_belongs_to_the_dialogue():
    book, rows = (
        openpyxl.Workbook(),
        [["chat", "speaker", "text", "explanation"], ["1", "A", "a", "rude"], ["", "B", "b", ""]],
    )
    for row in rows:
        book.active.append(row)
    book.active.merge_cells("D2:D3")
    book.save("chats.xlsx")
    assert [(len(each.turns), each.explanation) for each in ss.read("chats.xlsx")] == [(2, "rude")]
    with pytest.raises(ss.SarcasmError, match="only its first turn has an explanation"):
        read(table(rows))


def test_a_broken_turn_costs_one_record():
    records = read("speaker,text,sarcasm\nA,a,0\nB,oh, b,1\nA,c,1\n", skip_invalid=True)
    assert [(each.id, each.transcript) for each in records] == [("1", "A: a"), ("3", "A: a\nA: c")]


def test_turns_with_their_own_times_share_the_dialogue_s_media():
    Path("a.wav").touch()
    records = read("chat,speaker,text,humour,audio,start\n1,A,a,0,a.wav,0\n1,B,b,1,,2\n")
    assert [(each.audio.name, each.start) for each in records] == [("a.wav", 0), ("a.wav", 2)]


def test_gold_of_either_kind_never_stays_where_a_prediction_goes():
    from sarcasm_suite.records import as_dialogue

    (post,), (dialogue,) = read("text,targets\na bus,bus\n"), ss.read("data.csv", kind="dialogues")
    for record in (as_dialogue(post), dialogue):
        ss.write([record.unannotated()], "out.csv")
        (written,) = ss.read("out.csv")
        assert written.targets is None and set(written.gold) == {"targets"}


def test_turns_whose_speaker_column_isn_t_recognised_are_pointed_out(tmp_path, caplog):
    (path := tmp_path / "chats.csv").write_text("chat,Name,text\n1,Mia,I fixed the tap.\n1,Jo,A free pool!\n")
    assert ss.read(path, columns={"speaker": "Name"})[0].turns[1].speaker == "Jo" and not caplog.text
    assert ss.read(path)[0].turns[1].speaker == "" and 'columns={"speaker": "NAME"}' in caplog.text


@pytest.mark.parametrize(
    ("table", "notice"),
    [
        ("chat,speaker,text\n1,A,\n1,B,\n2,A,\n2,B,b\n", "Dialogues with no text in any turn: 1."),
        ("id,text,targets\n1,,[]\n2,b,[]\n", "Posts with no text and no picture: 1."),
    ],
)
def test_records_with_no_text_are_kept_and_counted(caplog, table, notice):
    assert len(read(table)) == 2 and notice in caplog.text


@pytest.mark.parametrize("names", [("A", "A", "B"), ("the kitchen", "", "bus stop"), ("1", "1", "2")], ids=str)
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_names_of_dialogues_are_not_taken_for_their_text(names, form):
    header, lines = ["Conversation", "Name", "Line"], ["I parked the van.", "Poor fence, it had no chance.", "Hello"]
    rows = list(zip(names, ["Mia", "Jo", "Al"], lines, strict=True))
    objects = "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    Path(path := f"chats.{form}").write_text(table([header, *rows]) if form == "csv" else objects)
    with pytest.raises(ss.SarcasmError, match=r"no text column.*columns=.*NAME.*Name, Line"):
        ss.read(path)
    records = ss.read(path, columns={"text": "Line", "speaker": "Name"})
    assert [[turn.text for turn in each.turns] for each in records] == [lines[:2], lines[2:]]


@pytest.mark.parametrize("cell", ["Jo: Wow", "Oh good, I love standing in the rain"])
def test_a_transcript_beside_a_longer_note_is_still_the_text(cell):
    (record,) = read(table([["dialogue", "note"], [cell, "a note " * 20]]))
    assert record.turns[0].text == cell.removeprefix("Jo: ")
