"""JSON, transcripts, folders and the published layouts."""

import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import helpers
import sarcasm_suite as ss
from sarcasm_suite._utils import limits
from sarcasm_suite.records.turns import parse_turns

RECORD = {"id": "7", "turns": [{"speaker": "Asha", "text": "वाह"}], "labels": {"sarcasm": 1}, "mine": {"a": [1, None]}}


def saved(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    "layout",
    [
        lambda a, b: f"{json.dumps(a)}\n\n{json.dumps(b)}",
        lambda a, b: json.dumps([a, b], indent=2),
        lambda a, b: json.dumps({"data": [a, b]}),
        lambda a, b: json.dumps({each.pop("id"): each for each in (a, b)}, indent=1),
        lambda a, b: json.dumps(a, indent=2) + json.dumps(b, indent=2),
    ],
)
def test_json_layouts_and_unknown_fields(layout):
    records = ss.read(saved("data.txt", layout(dict(RECORD), RECORD | {"id": "8"})))
    assert [each.to_dict() for each in records] == [RECORD, RECORD | {"id": "8"}]


def test_paths_are_relative_to_the_file(tmp_path):
    saved("a/x.wav", "")
    records = ss.read(helpers.write_lines(Path("a/d.jsonl"), [RECORD | {"audio": "x.wav", "start": "01:30.5"}]))
    assert (records[0].audio, records[0].start) == (tmp_path / "a/x.wav", 90.5)
    ss.write(records, "b/d.jsonl")
    assert helpers.read_lines(Path("b/d.jsonl"))[0]["audio"] == "../a/x.wav"


def test_broken_records_are_reported_together_or_skipped(caplog):
    lines = [
        json.dumps(RECORD),
        '{"id": "a", "turns": [',
        json.dumps({"id": "b", "turns": []}),
        json.dumps({"id": "c", "turns": ["x"], "start": 5, "end": 2}),
        json.dumps({"id": "d", "turns": ["x"], "video": "gone.mp4"}),
        json.dumps({"id": "e", "turns": ["x"], "format_version": 2}),
        '{"id": "f", "turns": ["\\ud83d"]}',
        '{"turns": ["x"], "deep": ' + "[" * 40 + "]" * 40 + "}",
        '{"turns": ["x"], "deep": ' + "[" * 100_000 + "]" * 100_000 + "}",
        '{"turns": ["x"], "turns": ["y"]}',
    ]
    causes = [
        "not valid JSON",
        "no turns",
        "before start",
        "is missing",
        "version 2",
        "surrogate",
        "nested",
        "nested",
        "twice",
    ]
    with pytest.raises(ss.SarcasmError, match="9 broken records") as error:
        ss.read(saved("d.jsonl", "\n".join(lines)))
    for number, (line, cause) in enumerate(zip(str(error.value).split("\n")[1:], causes, strict=False), 2):
        assert f"d.jsonl, line {number}" in line and cause in line
    assert [each.id for each in ss.read("d.jsonl", skip_invalid=True)] == ["7"]
    assert "Skipping 9 broken records" in caplog.text


def test_a_target_s_offsets_are_repaired_from_its_words(caplog):
    post = {"text": "🙄 the train", "targets": [{"start": 7, "end": 12, "text": "train"}]}  # as JavaScript counts
    assert ss.read(helpers.write_lines(Path("p.jsonl"), [post]))[0].targets == [ss.Span(6, 11, "train")]
    assert "Targets moved to where their words stand: 1" in caplog.text


def test_transcripts():
    text = "[00:01] Dr. Rao: Meet at 10:30,\nsee https://x.org\nAsha : Great :)\n\n\nराम: वाह\nok :D\n"
    assert [each.turns for each in ss.read(saved("t.txt", text))] == [
        [("Dr. Rao", "Meet at 10:30, see https://x.org"), ("Asha", "Great :)")],
        [("राम", "वाह ok :D")],
    ]
    assert [len(each.turns) for each in ss.read(saved("t.txt", "A: one\n\nB: two\n"))] == [2]
    assert parse_turns("A: x\nRavi (dry, smiling): y")[1] == ("Ravi", "(dry, smiling) y")
    assert parse_turns("Dev:Do it\nDev:D") == [("Dev", "Do it Dev:D")]


@given(
    st.lists(
        st.tuples(st.from_regex(r"[A-Z][a-z]{0,7}a", fullmatch=True), st.text("ab :,!é🙄").map(str.strip)), min_size=1
    )
)
def test_a_typed_transcript_gives_its_turns_back(turns):
    assert parse_turns("\n".join(f"{speaker}: {text}" for speaker, text in turns)) == turns


def test_a_folder_s_files_are_its_splits():
    for name in ("train.csv", "dev.csv"):
        saved(f"set/{name}", "text\nhello\n")
    saved("set/README.txt", "About")
    assert [(each.id, each.split) for each in ss.read("set")] == [("train-1", "train"), ("val-1", "val")]
    with pytest.raises(ss.SarcasmError, match=r"no test split\. It has train, val"):
        ss.read("set", "test")
    saved("set/dev.csv", "text,split\nhello,test\n")
    with pytest.raises(ss.SarcasmError, match="its split is test, but its file's name says val"):
        ss.read("set")
    saved("set/train.jsonl", "")
    with pytest.raises(ss.SarcasmError, match="several train files"):
        ss.read("set")
    with pytest.raises(ss.SarcasmError, match="sarcasm data fetch wits"):
        ss.read("data/wits")


def test_wits():
    row = {
        "episode_name": "3-Tea",
        "context_speakers": ["ASHA"],
        "context_utterances": ["Chai?"],
        "target_speaker": "RAVI",
        "target_utterance": "Wah.",
        "code_mixed_explanation": "Ravi ka taana",
        "english_explanation": "Ravi's taunt",
        "sarcasm_target": "ASHA",
        "sarcasm_type": "I",
        "start_time": "00:01:05",
        "end_time": "00:01:05",
    }
    for split in ("train", "test"):
        saved(f"wits/{split}_data_final_plain.json", json.dumps({"1": row}, indent=4))
    assert [each.id for each in ss.read("wits")] == ["train-1", "test-1"]
    assert ss.read("wits", "test") == [
        ss.Dialogue(
            [("ASHA", "Chai?"), ("RAVI", "Wah.")],
            **{"id": "test-1", "split": "test", "group": "3-Tea", "start": 65, "end": 65, "target": "ASHA"},
            **{"explanation": "Ravi ka taana", "english_explanation": "Ravi's taunt", "extra": {"sarcasm_type": "I"}},
        )
    ]


def test_mustard_with_the_clips_that_are_there(tmp_path):
    row = {
        "utterance": "Great.",
        "speaker": "B",
        "context": ["Hi"],
        "context_speakers": ["A"],
        "show": "S",
        "sarcasm": True,
    }
    saved("m/sarcasm_data.json", json.dumps({"1_1": row, "1_2": row | {"sarcasm": False}}))
    saved("m/clips/1_1.mp4", "")
    assert [(each.id, each.transcript, each.labels, each.group, each.video) for each in ss.read("m")] == [
        ("1_1", "A: Hi\nB: Great.", {"sarcasm": 1}, "S", tmp_path / "m/clips/1_1.mp4"),
        ("1_2", "A: Hi\nB: Great.", {"sarcasm": 0}, "S", None),
    ]


def test_masac_gives_each_turn_with_those_before_it():
    scene = {"episode": "e", "speakers": ["a", "b"], "utterances": ["x", "y"], "emotions": ["joy", "fear"]}
    records = ss.read(saved("MaSaC_val_erc.json", json.dumps([scene])))
    assert [(each.id, each.transcript, each.labels["emotion"], each.split) for each in records] == [
        ("val-1-1", "a: x", "joy", "val"),
        ("val-1-2", "a: x\nb: y", "fear", "val"),
    ]


def msti(gap="\t", zipped=False):
    tweets = {
        "train": {"1": "late/B-S train/I-S bus/B-S ./O", "2": "my/O day/I-S off/I-S", "3": "#B-S/O \u2060/O"},
        "val": {"4": "fine/O"},
        "test": {"4": "fine/O"},
    }
    for split, own in tweets.items():
        blocks = (f"IMGID:{id}\n" + "\n".join(words.split(" ")).replace("/", gap) for id, words in own.items())
        saved(f"msti/Textual target labels/{split}", "\n\n".join(blocks) + "\n")
    boxes = {"1": "1 2 30 40 1 15 6 15 8 1 ", "2": "0 0 0 0 0", "4": "5 5 9 9 1"}
    if zipped:
        with zipfile.ZipFile("msti/Visual target labels.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for id, line in boxes.items():
                archive.writestr(f"Visual target labels/{id}.txt", line)
            archive.writestr("../../escaped.txt", " " * 5000)
    for id, line in boxes.items() if not zipped else ():
        saved(f"msti/Visual target labels/{id}.txt", line)
    return "msti"


@pytest.mark.parametrize(("gap", "zipped"), [("\t", True), ("\t", False), ("   ", False)])
def test_msti_and_its_oddities(gap, zipped, caplog, tmp_path):
    posts = ss.read(msti(gap, zipped))
    assert [(each.split, each.id) for each in posts] == [*(("train", id) for id in "123"), ("val", "4"), ("test", "4")]
    assert [str(each) for each in posts[:3]] == ["[late train] [bus] .", "my [day off]", "#B-S \u2060"]
    assert [each.boxes for each in posts[:3]] == [[ss.Box((1, 2, 30, 40)), ss.Box((15, 6, 15, 8))], [], None]
    assert "open with I-S, read as targets: 1" in caplog.text and "no area, which training leaves out: 1" in caplog.text
    assert all(each.image is None for each in posts) and not list(tmp_path.parent.rglob("escaped.txt"))


def test_a_missing_picture_is_an_error_that_lists_the_ids():
    Path(msti(), "images").mkdir()
    Image.new("RGB", (50, 50)).save("msti/images/1.JPG", "JPEG")
    with pytest.raises(ss.SarcasmError, match=r"(?s)id 2: the picture.*id 3: .*allow_missing_pictures=True"):
        ss.read("msti", "train")
    posts = ss.read("msti", allow_missing_pictures=True)
    assert [bool(each.image) for each in posts] == [True] + [False] * 4 and posts[3].boxes


def test_an_archive_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(ss.SarcasmError, match="unpacks to more than the limit"):
        ss.read(msti(zipped=True))


def test_a_bad_tag_is_named_by_its_line():
    with pytest.raises(ss.SarcasmError, match="line 3, id 9: expected a word and one of"):
        ss.read(saved("tweets", "IMGID:9\na\tO\nb\tB-PER\n"))


def test_a_prediction_of_a_prediction_loses_nothing():
    first = ss.Dialogue([("A", "b")], explanation="gold").unannotated()
    second = ss.Dialogue(first.turns, explanation="corrected", gold=first.gold).unannotated()
    assert (second.gold, second.previous) == ({"explanation": "gold"}, {"explanation": "corrected"})
