"""An LLM as the explainer, against a stand-in on loopback."""

import json
import pickle
import re
import shlex
import threading
import time
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss

KEY = "sk-very-secret"


def reply(text):
    return 200, json.dumps({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).encode()


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("SARCASM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SARCASM_LLM_KEY", KEY)


@pytest.fixture
def server():
    """It explains a dialogue by its last word, unless ``faults`` has other answers left."""

    def answer(path, body):
        answer.asked.append(request := json.loads(body))
        word = request["messages"][-1]["content"].split()[-1]
        return answer.faults.pop(0) if answer.faults else reply(f"<think>hm</think> It means\n{word}.")

    answer.asked, answer.faults = [], []
    with helpers.loopback(answer) as answer.url:
        yield answer


def test_it_explains_with_a_prompt_and_examples_and_asks_nothing_twice(cli, server, dialogues):
    Path("prompt.txt").write_text("Be brief.\n")
    Path("in.txt").write_text("red\ngreen\nred\n")
    command = ["predict", "llm:tiny", "in.txt", "--llm-url", server.url]
    flags = ["--llm-prompt", "prompt.txt", "--llm-examples", dialogues, "--llm-shots", "2"]
    for _ in range(2):
        rows = helpers.read_lines(cli(*command, *flags).out)
        assert [row["explanation"] for row in rows] == ["It means red.", "It means green.", "It means red."]
    system, *examples, _ = server.asked[0]["messages"]
    assert len(server.asked) == 2 and server.asked[0]["model"] == "tiny" and system["content"] == "Be brief."
    assert [int(each["content"].rpartition("GOLD")[2]) < 16 for each in examples[1::2]] == [True, True]  # of training
    cli(*command)
    assert len(server.asked) == 4


def test_requests_run_side_by_side():
    together = threading.Barrier(3, timeout=20)
    with helpers.loopback(lambda *_: reply(str(together.wait()))) as url:
        results = ss.LLMExplainer("tiny", url, concurrency=3, retries=0).predict(["a", "b", "c"])
    assert {each.explanation for each in results} == {"0", "1", "2"}


def test_it_tries_again_and_times_out(server):
    server.faults += [(429, b"{}"), (503, b"{}")]
    assert ss.LLMExplainer("tiny", server.url).explain("red").explanation == "It means red."
    with (
        helpers.loopback(lambda *_: time.sleep(1) or reply("late")) as url,
        pytest.raises(ss.SarcasmError, match="timed"),
    ):
        ss.LLMExplainer("tiny", url, timeout=0.1, retries=0).explain("red")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((401, f'{{"error": {{"message": "wrong key {KEY}"}}}}'.encode()), r"wrong key \(the key\)"),
        ((400, b'{"error": "too long"}'), "id 1: the server refused it"),
        ((200, b"<html>"), "doesn't answer as"),
        ((200, b'{"choices": []}'), "doesn't answer as"),
        (reply(" "), "answer is empty"),
    ],
)
def test_a_bad_answer_is_named_and_not_kept(cli, server, fault, message):
    server.faults.append(fault)
    command = ["predict", "llm:tiny", "--text", "red", "--llm-url", server.url]
    told = cli(*command, status=2).err
    assert re.search(message, told) and KEY not in told and "It means red" in cli(*command).out


def test_text_goes_only_to_the_url_that_was_given(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert "--llm-url" in cli("predict", "llm:tiny", "--text", "red", status=2).err
    with helpers.loopback(lambda *_: (307, b""), {"Location": f"{server.url}/chat/completions"}) as url:
        cli("predict", "llm:tiny", "--text", "red", "--llm-url", url, status=2)
    assert not server.asked
    monkeypatch.delenv("SARCASM_LLM_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert ss.LLMExplainer("tiny", server.url)._client.api_key != KEY


def test_it_feeds_a_classifier_which_stores_neither_key_nor_url(cli, tiny, server):
    url = ["--llm-url", server.url]
    assert "another explainer" not in cli("fit", "affect", *tiny("affect"), "--explainer", "llm:tiny", *url).err
    assert "--llm-url" in cli("predict", "runs/sarcasm", "--text", "red", status=2).err
    result = cli(
        "explain-and-classify", "--text", "red", "--explainer", "llm:tiny", "--classifier", "runs/sarcasm", *url
    )
    assert "labels" in json.loads(result.out) and "another explainer" not in result.err
    (explainer := ss.LLMExplainer("tiny", server.url)).explain("blue")
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert server.url.encode() not in stored and KEY.encode() not in stored + pickle.dumps(explainer)


def test_the_manual_s_way_from_unlabelled_dialogues_to_a_trained_moses(cli, server, as_starters):
    Path("chats.csv").write_text("chat,speaker,text\n" + "".join(f"{n},Al,Hi\n{n},Bo,Lovely {n}\n" for n in range(12)))
    manual = (helpers.ROOT / "docs/llm.md").read_text(encoding="utf-8").split("## Teaching")[1]
    for command in re.findall(r"(?m)^sarcasm (.*)", manual):
        out = cli(*shlex.split(command.replace("http://localhost:8080/v1", server.url))).out
    assert ss.read("explained.jsonl")[3].explanation == "It means 3." and "explanation" in json.loads(out)
    assert json.loads(Path("runs/mine/run.json").read_text())["records"] == {"train": 11, "val": 1}
