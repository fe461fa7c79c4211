"""Files as other programs write them: chats, subtitles, labelling tools, Parquet and workbooks."""

import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from PIL import Image

import sarcasm_suite as ss


def read(content, name="input", **options):
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return ss.read(name, **options)


CHATS = {
    "Android": '3/1/25, 8:02 - Ola created group "Van: keys"\n3/1/25, 8:03 - Ola: Parked it.\n'
    "3/1/25, 8:04 - +44 7700: <Media omitted>\n3/1/25, 8:05 - Ben Li: Poor fence.\nTip: brake\n",
    "American": "1/3/25, 8:03\u202fAM - Ola: Parked it.\n"
    "1/3/25, 8:05\u202fAM - Ben Li: Poor fence.\nTip: brake <This message was edited>\n",
    "iOS": "[03.01.25, 08:02:00] Van: \u200eMessages are encrypted.\r\n[03.01.25, 08:03:10] Ola: Parked it.\r\n"
    "\u200e[03.01.25, 08:04:00] Ola: \u200eimage omitted\r\n"
    "[03.01.25, 08:05:00] ~\u202fBen Li: Poor fence.\nTip: brake",
    "copied from a page": "3/1/25,\xa08:03\xa0-\xa0Ola:\xa0Parked it.\n"
    "3/1/25,\xa08:05\xa0-\xa0Ben Li:\xa0Poor fence.\nTip: brake\n",
}


@pytest.mark.parametrize("phone", CHATS)
def test_whatsapp(phone):
    (chat,) = read(CHATS[phone])
    assert chat.turns == [("Ola", "Parked it."), ("Ben Li", "Poor fence.\nTip: brake")]
    assert "8:05" in chat.turns[1].extra["time"]


SUBTITLES = {
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n- OLA: I parked it.\n- BEN: <i>Where?</i>\n\n"
    "2\n00:00:02,500 --> 00:00:03,000\n[crash]\n\n"
    "3\n00:00:04,000 --> 00:00:05,000\n{\\an8}OLA: Next to the fence,\nor what...\n\n"
    "4\n00:00:05,500 --> 00:00:07,000\n...is left of it.\n",
    "vtt": "WEBVTT\n\na\n00:01.000 --> 00:02.000 line:0\n<v OLA>I parked it.</v><v.loud BEN><b>Where?</b>\n\n"
    "NOTE a remark\n\n"
    "b\n00:04.000 --> 00:05.000\n<v OLA>Next to the&nbsp;fence, or what\n\n"
    "00:05.500 --> 00:07.000\n<v OLA>is left of it.\n",
    "ass": "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:04.00,0:00:07.00,Default,OLA,0,0,0,,Next to the fence,\\Nor what is left of it.\n"
    "Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,check this\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,Default,OLA,0,0,0,,I parked it.\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,Default,BEN,0,0,0,,{\\i1}Where?{\\i0}\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", SUBTITLES)
def test_subtitles(form, encoding):
    (scene,) = read(SUBTITLES[form].replace("\n", "\r\n").encode(encoding))
    assert list(scene.turns[0].extra) == ["start", "end"]
    assert [(*turn, turn.start, turn.end) for turn in scene.turns] == [
        ("OLA", "I parked it.", 1, 2),
        ("BEN", "Where?", 1, 2),
        ("OLA", "Next to the fence, or what is left of it.", 4, 7),
    ]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_a_turn_s_own_fields_are_written_and_read_again(suffix):
    ss.write(read(SUBTITLES["srt"]), f"out.{suffix}")
    assert [turn.extra for turn in ss.read(f"out.{suffix}")[0].turns][1:] == [
        {"start": 1, "end": 2},
        {"start": 4, "end": 7},
    ]


def test_chat_messages():
    parts = [{"type": "text", "text": "So quick."}, {"type": "image_url", "image_url": "x"}]
    said = [{"role": "system", "content": "Be kind."}, {"role": "assistant", "content": "Wait a year."}]
    for content in (
        {"messages": [*said, {"role": "user", "content": parts}]},
        [*said, {"role": "user", "content": "So quick."}],
    ):
        assert [each.turns for each in read(content)] == [[("assistant", "Wait a year."), ("user", "So quick.")]]
    assert read({"conversations": [{"from": "human", "value": "Hi"}]})[0].turns == [("human", "Hi")]


def test_doccano(caplog):
    rows = [
        {"text": "my van", "label": [[3, 6, "T"]]},
        {"text": "my van", "entities": [{"id": 9, "label": "T", "start_offset": 3, "end_offset": 6}], "relations": []},
        {"text": "my van", "label": []},
        {"data": "my van", "label": ["Angry"]},
    ]
    posts = read("\n".join(map(json.dumps, rows)))
    assert [str(each) for each in posts[:2]] == ["my [van]"] * 2
    assert (posts[2].targets, posts[3].labels) == (None, {"label": "angry"}) and "empty list" in caplog.text


def test_label_studio():
    Image.new("RGB", (400, 200)).save("van.png")

    def box(**value):
        return {"type": "rectanglelabels", "original_width": 400, "original_height": 200, "value": value}

    results = [
        {"type": "labels", "value": {"start": 3, "end": 6, "text": "van"}},
        {"type": "choices", "from_name": "sarcasm", "value": {"choices": ["Sarcastic"]}},
        box(x=25, y=10, width=50, height=20),
        box(x=25, y=10, width=10, height=20, rotation=90),
    ]
    data = {"text": "my van", "image": "/data/upload/3/0a1b2c3d-van.png"}
    notes = [[{"result": results}], [{"result": []}], [{"result": results, "was_cancelled": True}]]
    marked, empty, skipped = read([{"id": n, "data": data, "annotations": own} for n, own in enumerate(notes)])
    assert (str(marked), marked.labels, marked.image.name) == ("my [van]", {"sarcasm": 1}, "van.png")
    assert [each.box for each in marked.boxes] == [(100, 20, 300, 60), (60, 20, 100, 60)]
    assert (empty.targets, empty.boxes, skipped.targets, skipped.boxes) == ([], [], None, None)


def test_coco():
    Image.new("RGB", (400, 200)).save("van.png")
    pictures = [{"id": 5, "file_name": "van.png", "caption": "my van"}, {"id": 6, "file_name": "van.png"}]
    posts = read({"images": pictures, "annotations": [{"image_id": 5, "bbox": [10, 20, 30, 40]}], "categories": []})
    assert [(each.id, each.text, each.boxes) for each in posts] == [
        ("5", "my van", [ss.Box((10, 20, 40, 60))]),
        ("6", "", []),
    ]
    with pytest.raises(ss.SarcasmError, match="looks like COCO"):
        read({"images": pictures, "annotations": [{"image_id": 7}]})


def test_parquet():
    when = pd.to_datetime(["2025-01-03 08:05", "2025-01-03 08:03", None])
    columns = {"Chat": [1.0, 1.0, 2.0], "speaker": ["B", "A", None], "text": ["b", "a", "c"], "time": when}
    pd.DataFrame(columns | {"sarcasm": [True, None, False]}).to_parquet("chats.bin")
    records = ss.read("chats.bin")
    assert [(each.id, each.transcript, each.labels) for each in records] == [
        ("1", "A: a\nB: b", {"sarcasm": 1}),
        ("2", "c", {"sarcasm": 0}),
    ]
    with pytest.raises(ss.SarcasmError, match="cut off"):
        read(Path("chats.bin").read_bytes()[:200])


def test_nested_keys_are_listed_and_can_be_named(caplog):
    rows = [{"post": {"body": "Lovely."}, "votes": [{"ironic": True}]}]
    (post,) = read(rows, columns={"text": "post.body", "labels.sarcasm": "votes.0.ironic"})
    assert (post.text, post.labels) == ("Lovely.", {"sarcasm": 1})
    with pytest.raises(ss.SarcasmError, match=r"keys are: entry\.body, n\. .*columns=.*text.*NAME"):
        read([{"entry": {"body": "Lovely."}, "n": 1}])
    read([{"text": "a"}], columns={"speaker": "who"})
    assert "without the key who" in caplog.text


@pytest.mark.parametrize("line", ["['7', 'so fun', 1]", "(7, 'so fun')", "{'text': 'so fun'}", "0 0.5 0.25 1e-3", "12"])
def test_lines_that_aren_t_prose_are_refused(line):
    with pytest.raises(ss.SarcasmError, match="and not posts"):
        read(f"{line}\n{line}\n")
    assert len(read(f"[1] so fun\n(really, 2)\n{line}\n", kind="posts")) == 3


def test_skipped_lines_leave_each_post_its_line():
    assert [each.extra for each in read("one\n\ntwo\n\n")] == [{"line": 1}, {"line": 3}]
    assert [each.extra for each in read("one\ntwo\n\n")] == [{}, {}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Чудесная погода для прогулки без зонта, просто чудесная", "cp1251"),
        ("Τι ωραίος καιρός για βόλτα χωρίς ομπρέλα", "cp1253"),
        ("また雨ですか。本当に素晴らしい天気ですね", "shift_jis"),
    ],
)
def test_another_code_page_must_be_named(text, encoding):
    content = f'text\n"{text}"\n'.encode(encoding)
    with pytest.raises(ss.SarcasmError, match="encoding="):
        read(content)
    assert read(content, encoding=encoding)[0].text == text
    with pytest.raises(ss.SarcasmError, match="encoding="):
        read(content + b"plain English words\n" * 5000)


@pytest.mark.parametrize(
    "text",
    ["café", "It’s “fine” – £5 well spent…", "Schön, größer geht’s nicht", "¡Qué año! ¿Olé?", "très fâché à Noël"],
)
def test_windows_1252_is_read_and_said(text, caplog):
    assert read(f'text\n"{text}"\n'.encode("cp1252"))[0].text == text and "Windows-1252" in caplog.text
    with pytest.raises(ss.SarcasmError, match="Unknown encoding"):
        ss.read("input", encoding="hex")


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_formula_that_was_never_worked_out_is_no_blank():
    workbook(["text", "sarcasm", "when"], ["a", "=1*1", datetime.date(2025, 1, 3)]).save("in.xlsx")
    with pytest.raises(ss.SarcasmError, match=r"line 2.*formula with no stored value"):
        ss.read("in.xlsx")
    edited("in.xlsx", lambda sheet: sheet.replace("</f><v />", "</f><v>1</v>").replace("</f><v></v>", "</f><v>1</v>"))
    assert [(each.labels, each.extra) for each in ss.read("out.xlsx")] == [
        ({"sarcasm": 1}, {"when": "2025-01-03 00:00:00"})
    ]


def test_formatting_and_merges_far_past_the_rows_cost_nothing():
    book = workbook(["text", "show"], ["a", "s"], ["b"])
    book.active["XFD1048576"].number_format = "0.00"
    book.save("in.xlsx")
    merge = '</sheetData><mergeCells><mergeCell ref="B2:XFC1048575"/></mergeCells>'
    edited("in.xlsx", lambda sheet: sheet.replace("</sheetData>", merge))
    assert [(each.text, each.group) for each in ss.read("out.xlsx")] == [("a", "s"), ("b", "s")]


def edited(name, change):
    with zipfile.ZipFile(name) as given, zipfile.ZipFile("out.xlsx", "w") as out:
        for member in given.namelist():
            content = given.read(member).decode()
            out.writestr(member, change(content) if "worksheets/" in member else content)
