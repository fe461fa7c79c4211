"""The public sets' readers and downloads, on made-up files in each published layout."""

import hashlib
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite.datasets import CONTEXT_TURNS, DATA_SETS

FIGLANG = "sarcasm_detection_shared_task_{}.jsonl"
MELD = "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID,Season,Episode,StartTime,EndTime\n"
EPISODE = "Seinfeld.S04E06.The.Watch.merged"
TWEET_ID = 900000000000000001


def lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def rated(text, marks, lang="en"):
    annotations = {f"Ann{n}": mark for n, mark in enumerate(marks)}
    return {"annotation task": "made up", "text": text, "annotations": annotations, "split": "dev", "lang": lang}


THREAD = {"label": "SARCASM", "response": "Update: a triumph", "context": ["Edit: the shed fell", "Oh no"]}
PAIR = {"id": 7, "premise": "I hate queues.", "hypothesis": "I love queues.", "explanation": "Queues are dull."}
SITUATION, POST = {"context": "Note: it rains.", "response": "Lovely."}, {"post": "Bus is late", "reply": "Shocking"}
FILES = {
    "isarcasm": {
        "train.En.csv": ",tweet,sarcastic,rephrase,sarcasm,irony,satire,understatement,overstatement,"
        'rhetorical_question\n0,"Update: joy\n\nMe: more rain ",1,I dislike rain. ,0,1,0,0,0,0\n5,NA,0,,,,,,,\n',
        "task_A_En_test.csv": 'text,sarcastic\n"Tea\nis hot",0\nBest flat tyre ever ,1\nSuch fun,1\n',
        "task_B_En_test.csv": "text,sarcasm,irony\nTea,0,0\n",
        "task_C_En_test.csv": "text_0,text_1,sarcastic_id\nI hate flat tyres,Best flat tyre ever,1\n",
    },
    "figlang": {
        FIGLANG.format("reddit_training"): lines(THREAD, THREAD | {"label": "NOT_SARCASM"}),
        FIGLANG.format("twitter_training"): lines(THREAD),
        FIGLANG.format("reddit_testing"): lines(THREAD | {"id": "reddit_9"}),
    },
    "replies": {
        "CSC_dev.json": json.dumps({k: rated(SITUATION, m) for k, m in {"8": "35", "3": "23", "4": "34"}.items()}),
        "MP_dev.json": json.dumps(
            {"8": rated(POST, "1110"), "9": rated(POST, "10"), "2": rated(POST, "11", "nl"), "1": rated(POST, "00")}
        ),
    },
    "sarcasm-v2": {
        "GEN-sarc-notsarc.csv": 'class,id,text\nnotsarc,1,"Well, it is."\nsarc,2,"A ""genius"" plan"\n',
        "RQ-sarc-notsarc.csv": "class,id,text\nsarc,1,Who knew?\n",
    },
    "mmsd2": {
        "train.json": json.dumps([{"image_id": TWEET_ID, "text": '<user> " thanks " .', "label": 1}]),
        "valid.json": json.dumps([{"image_id": TWEET_ID + 1, "text": "a cat", "label": 0}]),
    },
    "tweeteval-irony": {
        "mapping.txt": "0\tnon_irony\n1\tirony",
        "val_text.txt": 'Me: "so" rested #not \nA line\x85goes on\u2028and on\n',
        "val_labels.txt": "1\n0\n",
    },
    "more": {
        "train_df.tsv": '11\t\'great , snow \'\t"the author hates ""snow""."\n'
        "12_3\t'Tis a joy\tit is no joy.\n11\tagain\tit is dull again.\n"
    },
    "more-plus": {
        "val_df.tsv": "\tpid\ttext\texplanation\ttarget_of_sarcasm\r\n0\t11\t'great , snow'\tsnow is bad.\tsnow \r\n"
    },
    "flute": {"sarcasm_test.jsonl": lines(PAIR | {"label": "Contradiction"}, PAIR | {"label": "Entailment"})},
    "sign": {"dev.csv": " i love wet socks, i hate wet socks\n" * 5 + "yay,boo\ni love wet socks,ugh\n"},
    "meld": {
        "dev_sent_emo.csv": MELD + '1,"Look: a goat.",Mia,joy,positive,0,0,4,7,"0:01:00,1","0:01:01,1"\n'
        "2,No.,Jo,fear,negative,0,2,4,7,0,0\n3,Hello.,Jo,neutral,neutral,1,0,10,12,0,0\n"
    },
    "laughs": {
        EPISODE: "# MIA\n1.000\nI baked\na brick.\n2.000\n2.100\n**LOL**\n# MIA: \n3.000\n1984\n4.000\n"
        "# JO\n5.000\nOh.\n6.000\n30.000\n**LOL**\n# AL\n# MIA\n31.000\nCafé?\n32.000\n32.500\n**LOL**\n"
    },
}


def saved(name, **changes):
    Path(name).mkdir(exist_ok=True)
    for file, text in (FILES[name] | changes).items():
        Path(name, file).write_bytes(text.encode("cp1252" if name == "laughs" else "utf-8"))
    return name


def labels(records, task="sarcasm"):
    return {each.id: (each.labels or {}).get(task) for each in records}


def test_isarcasm():
    posts = ss.read(saved("isarcasm"))
    assert labels(posts) == {"train-0": 1, "train-5": 0, "test-1": 0, "test-2": 1, "test-3": 1}
    assert [each.text for each in posts[:2]] == ["Update: joy\n\nMe: more rain", "NA"]
    assert [each.extra.get("rephrase") for each in posts] == ["I dislike rain.", None, None, "I hate flat tyres", None]


def test_figlang():
    dialogues = ss.read(saved("figlang"))
    assert labels(dialogues) == {"reddit-train-1": 1, "reddit-train-2": 0, "twitter-train-1": 1, "reddit-test-1": 1}
    assert dialogues[2].turns == [("", "Edit: the shed fell"), ("", "Oh no"), ("", "Update: a triumph")]
    assert dialogues[2].extra == {"source": "twitter"}
    assert ss.read("figlang", "test") == dialogues[3:]


def test_replies():
    found = ss.read(saved("replies"))
    assert labels(found) == {"csc-8": 1, "csc-3": 0, "csc-4": None} | {
        "multipico-8": 1,
        "multipico-9": None,
        "multipico-1": 0,
    }
    assert [each.extra["rating"] for each in found] == [4, 2.5, 3.5, 0.75, 0.5, 0]
    assert found[0].turns == [("", "Note: it rains."), ("", "Lovely.")]
    assert len({(each.group, each.extra["source"]) for each in found}) == len({each.group for each in found}) == 2
    with pytest.raises(ss.SarcasmError, match="no splits"):
        ss.read("replies", "val")


def test_sarcasm_v2_mmsd2_and_tweeteval():
    assert labels(ss.read(saved("sarcasm-v2"))) == {"gen-1": 0, "gen-2": 1, "rq-1": 1}
    assert labels(ss.read(saved("mmsd2"), "val")) == {"900000000000000002": 0}
    tweets = ss.read(saved("tweeteval-irony"))
    assert labels(tweets) == {"val-1": 1, "val-2": 0}
    assert [each.text for each in tweets] == ['Me: "so" rested #not', "A line\x85goes on\u2028and on"]


def test_more_and_more_plus():
    posts = ss.read(saved("more"))
    assert [(each.id, each.text) for each in posts] == [
        ("11", "great , snow"),
        ("12_3", "'Tis a joy"),
        ("11-2", "again"),
    ]
    assert posts[0].to_dict()["explanation"] == 'the author hates "snow".'
    assert ss.read("more", kind="dialogues")[0].explanation == 'the author hates "snow".'
    assert ss.read(saved("more-plus"))[0].to_dict() == {
        **{"id": "11", "split": "val", "text": "great , snow", "labels": {"sarcasm": 1}},
        **{"explanation": "snow is bad.", "target_of_sarcasm": "snow"},
    }


def test_flute():
    first, second = posts = ss.read(saved("flute"))
    assert labels(posts) == {"test-1": 1, "test-2": 0} and first.group == second.group is not None
    assert first.text == "I love queues."
    assert first.extra == {"premise": "I hate queues.", "rationale": "Queues are dull."}


def test_sign():
    posts = ss.read(saved("sign"))
    assert labels(posts) == {"val-1": 1, "val-2": 1}
    assert [each.extra["readings"] for each in posts] == [["i hate wet socks"] * 5 + ["ugh"], ["boo"]]


def test_meld():
    dialogues = ss.read(saved("meld"))
    assert labels(dialogues, "emotion") == {"val-0-0": "joy", "val-0-2": "fear", "val-1-0": "neutral"}
    assert dialogues[1].turns == [("Mia", "Look: a goat."), ("Jo", "No.")] and len(dialogues[2].turns) == 1
    assert dialogues[1].labels["sentiment"] == "negative" and not dialogues[1].extra
    assert [each.group for each in dialogues] == ["S04E07", "S04E07", "S10E12"]


def test_meld_s_turns_are_put_in_order_and_limited():
    table = MELD + "".join(f"1,Line {n},Jo,joy,positive,0,{n},1,1,0,0\n" for n in reversed(range(40)))
    last = ss.read(saved("meld", **{"dev_sent_emo.csv": table}))[-1]
    assert [turn.text for turn in last.turns] == [f"Line {n}" for n in range(39 - CONTEXT_TURNS, 40)]


def test_laughs():
    dialogues = ss.read(saved("laughs"))
    assert labels(dialogues, "humour") == {"S04E06-1": 1, "S04E06-2": 0, "S04E06-3": 1}
    assert dialogues[2].turns == [("MIA", "I baked a brick. 1984"), ("JO", "Oh."), ("MIA", "Café?")]
    assert {(each.group, each.split) for each in dialogues} == {("S04E06", None)}
    long = "".join(f"# P{n}\n{n}.000\nHi.\n{n}.500\n" for n in range(12))
    assert len(ss.read(saved("laughs", **{EPISODE: long}))[-1].turns) == 9


def test_masac_s_official_files():
    scene = {"episode": "e", "speakers": ["asha", float("nan")], "utterances": ["chai?", "wah"]}
    Path("MaSaC_test_erc.json").write_text(json.dumps([scene | {"labels": ["neutral", "joy"]}]))
    dialogues = ss.read("MaSaC_test_erc.json")
    assert labels(dialogues, "emotion") == {"test-1-1": "neutral", "test-1-2": "joy"}
    assert dialogues[1].turns == [("asha", "chai?"), ("", "wah")]


@pytest.mark.parametrize("name", FILES)
def test_files_alone_commands_and_dialogues_give_the_folder_s_records(cli, name):
    records = ss.read(saved(name))
    files = [file for file in DATA_SETS[name].layout.splits if file in FILES[name]]
    assert [record for file in files for record in ss.read(Path(name, file))] == records
    cli("data", "check", name)
    cli("data", "convert", name, "--out", "all.jsonl")
    assert list(map(json.loads, Path("all.jsonl").read_bytes().splitlines())) == [each.to_dict() for each in records]
    turns = [each.turns if isinstance(each, ss.Dialogue) else [("", each.text)] for each in records]
    assert [each.turns for each in ss.read(name, kind="dialogues")] == turns


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("train.csv", "text,label\n" + "the same old text,1\n" * 6),
        ("test.json", json.dumps([{"image_id": 3, "text": "mine", "label": 1}])),
        ("train_df.tsv", "id\ttext\tnote\n1\tmine\tone of my own\n2\tmine too\tone more of mine\n"),
        ("train_text.txt", "mine\nmine too\n"),
        ("train_sent_emo.csv", "Utterance,Speaker,Emotion\nHello.,Jo,joy\n"),
        ("sarcasm_train.jsonl", lines({"text": "mine", "label": 1})),
    ],
)
def test_a_file_that_only_shares_a_name_is_read_as_any_other(file, text):
    for path in (Path("same", file), Path("other", f"my_{file}")):
        path.parent.mkdir()
        path.write_text(text)
    assert ss.read("same") == ss.read(Path("same", file)) == ss.read("other")


def test_a_split_of_one_s_own_joins_a_set_and_a_rival_is_refused():
    Path(saved("isarcasm"), "notes.txt").write_text("Fetched on Monday.")
    Path("isarcasm/val.jsonl").write_text(lines({"id": "mine", "text": "Mine."}))
    assert [each.id for each in ss.read("isarcasm")][1:4] == ["train-5", "mine", "test-1"]
    Path("isarcasm/test.jsonl").write_text(lines({"text": "Mine."}))
    with pytest.raises(ss.SarcasmError, match="several test files"):
        ss.read("isarcasm")


def test_columns_override_a_set_s_reader():
    posts = ss.read(Path(saved("isarcasm"), "train.En.csv"), columns={"text": "rephrase", "labels.sarcasm": "irony"})
    assert posts[0].text.strip() == "I dislike rain."


def test_a_table_saved_again_by_a_spreadsheet():
    table = "\ufeffMy copy\r\n\r\nID;Class;Text;Note;\r\n4.0;Sarc;Well, well;odd;\r\n;;;;\r\n"
    post = ss.read(saved("sarcasm-v2", **{"GEN-sarc-notsarc.csv": table}))[0]
    assert post == ss.Post("Well, well", id="gen-4", labels={"sarcasm": 1}, extra={"Note": "odd"})


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "message"),
    [
        ("isarcasm", "train.En.csv", "NA,0", "NA,maybe", "line 5, id train-5: its sarcastic is 'maybe', not 0 or 1"),
        ("isarcasm", "task_C_En_test.csv", ",1\n", ",2\n", "line 2: its sarcastic_id is '2'"),
        ("figlang", FIGLANG.format("reddit_training"), '"SARCASM"', "SARCASM", "line 1, id reddit-train-1: not valid"),
        ("flute", "sarcasm_test.jsonl", ', "label": "Entailment"', "", "line 2, id test-2: it has no label"),
        ("replies", "CSC_dev.json", '"5"', '"9"', "record 1, id csc-8: its annotations"),
        ("sarcasm-v2", "GEN-sarc-notsarc.csv", 'is."', "is.", "line 2: a quotation mark is unbalanced"),
        ("mmsd2", "train.json", "}]", "}, {", "line 1: not valid JSON"),
        ("tweeteval-irony", "val_labels.txt", "0\n", "", "has 1, so the labels can't be matched"),
        ("tweeteval-irony", "val_labels.txt", "0\n", "7\n", "line 2, id val-2: its label is '7'"),
        ("more", "train_df.tsv", "again\t", "", "line 3, id 11-2: it has 2 cells, not 3"),
        ("sign", "dev.csv", "yay,", "yay,,", "line 6, id row-6: it has 3 cells, not 2"),
        ("meld", "dev_sent_emo.csv", "negative,0", "negative,x", "line 3, id row-2: its Dialogue_ID is 'x'"),
        ("laughs", EPISODE, "2.000\n2.100\n", "", "line 2: no whole caption or laugh"),
        ("laughs", EPISODE, "Oh.", "Oh. **LOL**", "line 13: no whole caption or laugh"),
        ("laughs", EPISODE, "30.000\n", "", "line 16: no whole caption or laugh"),
    ],
)
def test_damage_is_named_by_file_and_place(name, file, old, new, message):
    saved(name, **{file: FILES[name][file].replace(old, new)})
    with pytest.raises(ss.SarcasmError, match=f"{re.escape(file)},? {re.escape(message)}"):
        ss.read(name)


def test_a_skipped_line_leaves_the_other_ids_as_they_were():
    saved("flute", **{"sarcasm_test.jsonl": "{cut\n" + FILES["flute"]["sarcasm_test.jsonl"]})
    assert labels(ss.read("flute", skip_invalid=True)) == {"test-2": 1, "test-3": 0}


@pytest.mark.parametrize("name", DATA_SETS)
def test_a_set_is_pinned_credited_and_documented(name):
    data = DATA_SETS[name]
    assert re.search(r"/[0-9a-f]{40}(/|$)", data.url) and " " not in data.url and data.credit and data.terms
    assert data.files and all(re.fullmatch("[0-9a-f]{64}", checksum) for checksum in data.files.values())
    assert {*data.folders, *(data.layout.splits if data.layout else ())} <= set(data.files)
    assert f"| `{name}` |" in (helpers.ROOT / "docs/datasets.md").read_text(encoding="utf-8")
    with pytest.raises(ss.SarcasmError, match=f"sarcasm data fetch {name} "):
        ss.read(f"data/{name}")


def test_fetch_flattens_the_source_s_folders_and_a_mirror_is_flat(cli, monkeypatch):
    content = {file: text.encode() for file, text in FILES["replies"].items()}
    sums = {file: hashlib.sha256(data).hexdigest() for file, data in content.items()}
    asked = []
    with helpers.loopback(lambda path, _: asked.append(path) or (200, content[Path(path).name])) as url:
        monkeypatch.setitem(DATA_SETS, "replies", replace(DATA_SETS["replies"], url=url, files=sums))
        said = cli("data", "fetch", "replies").err
        cli("data", "fetch", "replies", "--mirror", f"{url}/flat", "--out", "remote")
        cli("data", "fetch", "replies", "--mirror", "data/replies", "--out", "local")
    assert asked == ["/CSC/CSC_dev.json", "/MP/MP_dev.json", "/flat/CSC_dev.json", "/flat/MP_dev.json"]
    assert "Casola" in said and "MIT" in said
    assert ss.read("data/replies") == ss.read("remote") == ss.read("local")


def test_an_unknown_name_gets_the_nearest(cli):
    assert "Did you mean 'meld'?" in cli("data", "fetch", "melt", status=2).err


def test_the_sets_import_nothing_heavy_and_nothing_from_data():
    code = "import sys, sarcasm_suite.datasets; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "torch", "numpy", "sarcasm_suite.data"}.intersection(loaded)
