"""Dialogues, speakers and labels that only the whole file shows."""

import json
import logging
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss


def read(content, name="in.csv", **options):
    Path(name).write_text(content, encoding="utf-8")
    return ss.read(name, **options)


def lines(rows, **options):
    return read("\n".join(map(json.dumps, rows)), "in.jsonl", **options)


def said(records):
    return ["".join(turn.text for turn in each.turns) for each in records]


@pytest.mark.parametrize(
    ("table", "groups"),
    [
        ("season,episode,scene,text\n1,1,1,a\n1,1,1,b\n2,1,1,c\n2,1,1,d\n", ["1-1", "2-1"]),
        ("Season,scene,text\n1,1,a\n,,b\n2,1,c\n,,d\n", ["1", "2"]),
        ("season,episode,scene,text\n1,e1,1,a\n1,e1,1,b\n2,e9,1,c\n2,e9,1,d\n", ["e1", "e9"]),
        ("episode,scene,text\n3,1,a\n3.0,1.0,b\n3,2.00,c\n3,2,d\n", ["3", "3"]),
    ],
)
def test_which_rows_are_one_dialogue(table, groups):
    records = read(table)
    assert (said(records), [each.group for each in records]) == (["ab", "cd"], groups)


@pytest.mark.parametrize("row", range(3))
def test_a_stray_episode_doesn_t_split_a_dialogue(row, caplog):
    rows = "".join(f"{'typo' if n == row else 'e1'},1,{text}\n" for n, text in enumerate("abc"))
    assert said(read(f"show,chat,text\n{rows}e1,2,d\n")) == ["abc", "d"] and "kept in it: 1" in caplog.text


def test_ids_that_come_back_are_pointed_out(caplog):
    assert said(read("part,chat,text\nx,1,a\nx,2,b\ny,1,c\n")) == ["ac", "b"] and '{"group": "NAME"}' in caplog.text
    assert said(ss.read("in.csv", columns={"group": "part"})) == ["a", "b", "c"]


def test_a_blank_first_id():
    rows = [{"text": "a"}, {"chat": 1, "text": "b"}, {"chat": 1, "text": "c"}]
    for records in (read("chat,text\n,a\n1,b\n1,c\n"), lines(rows)):
        assert ([each.id for each in records], said(records)) == (["no-id", "1"], ["a", "bc"])
    assert [each.id for each in read("id,text\n,a\n1,b\n,c\n")] == ["row-1", "1", "3"]


@pytest.mark.parametrize(
    ("times", "order"),
    [
        (["2025-01-03T09:00Z", "2025-01-03T09:30+01:00", "2025-01-03T08:00Z"], "cba"),
        (["1700000300", "1700000100", "1700000200"], "bca"),
        (["03/01/2025 09:00", "03/01/2025 08:00", "03/01/2025 08:00"], "cba"),
        (["Fri Jan 03 10:00:00 +0000 2025", "Fri Jan 03 09:00:00 +0000 2025", "Thu Jan 02 11:00:00 +0000 2025"], "cba"),
        (["9:15 PM", "9:10 PM", "11:05 AM"], "cba"),
        (["30/01/2025", "01/02/2025", "03/02/2025"], "abc"),
        (["23:59", "23:58", "00:01"], "abc"),
        (["later", "soon", "now"], "abc"),
    ],
)
def test_turns_go_by_their_time(times, order, caplog):
    rows = "".join(f"1,{text},{time}\n" for text, time in zip("abc", times, strict=True))
    assert said(read(f"chat,text,Time Stamp\n{rows}")) == [order]
    assert ("put in the order" in caplog.text) == (order != "abc")


def test_speakers_as_lists():
    (record,) = read('chat,speaker,text\n1,[\'Al B\'],a\n1,"[""O\'Neil"", \'Cy\']",b\n1,[],c\n1,[host],d\n')
    assert [turn.speaker for turn in record.turns] == ["Al B", "O'Neil, Cy", "", "[host]"]


def test_only_a_last_row_of_figures_is_a_total(caplog):
    assert [each.text for each in read("text,stars\nTotal,1\nfine,4\nTOTAL:,5\n")] == ["Total", "fine"]
    assert "Rows of totals" in caplog.text and len(read("text,note\na,x\nTotal,mess\n")) == 2


def test_words_before_a_colon_are_a_speaker_only_where_speakers_are_named():
    reviews = [{"text": "Battery life: two hours\nWonderful."}, {"text": "Fine."}, {"text": "Works."}]
    assert lines(reviews, kind="dialogues")[0].turns == [("", "Battery life: two hours\nWonderful.")]
    threads = [{"context": ["My cat: asleep", "Same"], "text": "Riveting"}]
    assert lines(threads)[0].turns == [("", "My cat: asleep"), ("", "Same"), ("", "Riveting")]
    chats = [{"context": ["Al: Hi"], "text": "Bo: Oh joy\nEdit: not really"}]
    assert lines(chats)[0].turns == [("Al", "Hi"), ("Bo", "Oh joy Edit: not really")]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_column_that_passes_through_never_becomes_the_label(suffix):
    first = read("text,verdict,Sarcasm\na,1,0\nb,,1\n", columns={"labels.sarcasm": "verdict"})
    ss.write(first, f"out.{suffix}")
    assert [each.labels for each in ss.read(f"out.{suffix}")] == [{"sarcasm": 1}, None]
    (stored,) = lines([{"text": "a", "labels": {"sarcasm": 1}, "sarcasm": "0"}])
    assert (stored.labels, stored.extra) == ({"sarcasm": 1}, {"sarcasm": "0"})


@pytest.mark.parametrize(
    ("words", "classes"),
    [
        (["SARCASM", "NOT_SARCASM"], [1, 0]),
        (["notsarc", "sarc"], [0, 1]),
        (["ironic", "non-irony", "0"], [1, 0, 0]),
        (["irony", "sarcasm", "literal"], ["irony", "sarcasm", "literal"]),
        (["sarcastic", "unsure"], ["sarcastic", "unsure"]),
        (["-1", "-1"], [None, None]),
        (["-1", "1"], [-1, 1]),
    ],
)
def test_what_labels_mean(words, classes):
    records = read("text,sarcasm\n" + "".join(f"a,{word}\n" for word in words))
    assert [each.labels and each.labels["sarcasm"] for each in records] == classes


def test_a_split_of_minus_ones_is_unlabelled():
    records = read("text,split,label\na,train,0\nb,train,1\nc,test,-1\n")
    assert [each.labels for each in records] == [{"label": 0}, {"label": 1}, None]


def test_predictions_in_words_and_with_float_ids_meet_their_gold():
    gold = read("id,text,sarcasm\n1,a,sarc\n2,b,notsarc\n")
    guesses = [{"id": "1.0", "labels": {"sarcasm": "sarc"}}, {"id": "2.0", "labels": {"sarcasm": "notsarc"}}]
    assert ss.score(gold, helpers.write_lines(Path("p.jsonl"), guesses))["sarcasm_accuracy"] == 100


def test_a_model_with_words_as_its_classes_keeps_them():
    gold = read("text,sarcasm\na,sarc\nb,notsarc\n", kind="dialogues")
    model = ss.AffectClassifier(classes=["notsarc", "sarc"])
    assert [each.labels["sarcasm"] for each in model.gold(gold)] == ["sarc", "notsarc"]


def test_unused_columns_are_named(caplog):
    caplog.set_level(logging.INFO, "sarcasm_suite")
    read("text,parent\na,b\n")
    assert "pass through: parent." in caplog.text
