"""An LLM as the explainer, against a stand-in on loopback."""

import asyncio
import json
import pickle
import re
import shlex
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite._utils.files import digest
from sarcasm_suite.explainers import chat_client
from sarcasm_suite.explainers.explanation_cache import ExplanationCache
from sarcasm_suite.pipeline import with_hints

KEY = "sk-very-secret"


def reply(text, finish_reason="stop", **fields):
    choice = {"message": {"content": text, **fields}, "finish_reason": finish_reason}
    return 200, json.dumps({"choices": [choice]}).encode()


@contextmanager
def listening(respond):
    """Yield the URL of a server that calls ``respond`` with its handler, and a list of the handlers so far."""
    handlers = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            handlers.append(self)
            respond(self)

        do_CONNECT = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", handlers
        finally:
            server.shutdown()


def answer_plainly(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + reply("Fine.")[1])


@pytest.fixture
def proxy(monkeypatch):
    """The requests that reach a proxy which the environment names, and which forwards nothing."""
    with listening(lambda handler: handler.send_error(403)) as (url, requests):
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else url)
        yield requests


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
        ((200, b'{"choices": [{"text": "no chat"}]}'), "doesn't answer as"),
        (reply(" "), "answer is empty"),
        (reply("<think> Okay, the user wants me to", "length"), "cut off; raise --llm-max-tokens"),
        (reply("<think> Okay, the user wants me to"), "cut off"),
        (reply("Jo is annoyed that the", "length"), "cut off"),
        (reply(None, "length"), "cut off"),
        (reply("Jo thinks", "content_filter"), "content filter"),
        ((200, b'{"choices": [{"finish_reason": "content_filter"}]}'), "content filter"),
        (reply("Jo thinks", "abort"), "ended in 'abort'"),
        (reply(None, refusal="I can't help."), r"the LLM refused it \(I can't help.\)"),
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


def test_no_proxy_is_used_for_this_machine(server, proxy):
    assert ss.LLMExplainer("tiny", server.url).explain("red").explanation == "It means red."
    with listening(answer_plainly) as (url, _), pytest.raises(ss.SarcasmError, match="didn't answer"):
        ss.LLMExplainer("tiny", url.replace("http:", "https:"), retries=0, timeout=1).explain("red")
    assert not proxy and not chat_client.may_use_proxy(httpx2.URL("https://LOCALHOST:8080/v1"))


def test_for_another_machine_a_proxy_is_only_asked_for_a_tunnel(server, proxy, monkeypatch):
    monkeypatch.setattr(chat_client, "is_loopback", lambda _: False)
    assert ss.LLMExplainer("tiny", server.url).explain("red").explanation == "It means red." and not proxy
    with pytest.raises(ss.SarcasmError, match="403"):
        ss.LLMExplainer("tiny", server.url.replace("http:", "https:"), retries=0).explain("red")
    assert [request.command for request in proxy] == ["CONNECT"] and KEY not in str(proxy[0].headers)


def test_openai_s_variables_go_to_no_other_server(monkeypatch):
    monkeypatch.delenv("SARCASM_LLM_KEY")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"secret {name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret")
    with listening(answer_plainly) as (url, requests):
        ss.LLMExplainer("tiny", url).explain("red")
    assert "secret" not in str(requests[0].headers)
    assert "secret" not in str(chat_client.headers_for(httpx2.URL("http://api.openai.com/v1")))
    assert chat_client.headers_for(httpx2.URL("https://api.openai.com/v1")) == {
        "Content-Type": "application/json",
        "Authorization": "Bearer secret API_KEY",
        "OpenAI-Organization": "secret ORG_ID",
        "OpenAI-Project": "secret PROJECT_ID",
    }


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ("", "/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/a%2Fb?api-version=1&sig=x%2By/", "/a%2Fb/chat/completions?api-version=1&sig=x%2By/"),
    ],
)
def test_the_url_keeps_its_path_and_query_and_gets_the_key(given, asked):
    with listening(answer_plainly) as (url, requests):
        ss.LLMExplainer("tiny", url + given).explain("red")
    assert (requests[0].path, requests[0].headers["Authorization"]) == (asked, f"Bearer {KEY}")


def test_a_key_that_no_header_can_hold_is_named_without_being_shown(server, monkeypatch):
    monkeypatch.setenv("SARCASM_LLM_KEY", f"“{KEY}”")
    with pytest.raises(ss.SarcasmError, match="Copy it again") as raised:
        ss.LLMExplainer("tiny", server.url).explain("red")
    assert KEY not in str(raised.value)


def test_a_reasoning_model_gets_the_options_that_it_asks_for(server):
    server.faults += [
        (400, b"'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        (400, b"'temperature' does not support 0 with this model."),
    ]
    ss.LLMExplainer("tiny", server.url, concurrency=1).predict(["red", "green"])
    options = [{name: request[name] for name in request.keys() - {"model", "messages"}} for request in server.asked]
    assert options == [
        {"max_tokens": 100, "temperature": 0},
        {"max_completion_tokens": 100, "temperature": 0},
        {"max_completion_tokens": 100},
        {"max_completion_tokens": 100},
    ]


def test_a_refusal_of_every_request_stops_the_job_at_once(server):
    server.faults += [(400, b'{"error": "no such model"}')] * 300
    with pytest.raises(ss.SarcasmError, match=r"refuses every request .*no such model"):
        ss.LLMExplainer("tiny", server.url).predict([f"red {n}" for n in range(256)], skip_invalid=True)
    assert len(server.asked) <= 8  # for each of four threads, its dialogue and the harmless text


def test_a_refusal_of_one_dialogue_spares_the_others(server):
    server.faults.append((400, b'{"error": "too long"}'))
    refused, explained = ss.LLMExplainer("tiny", server.url, concurrency=1).predict(["a", "b"], skip_invalid=True)
    assert "too long" in refused.error and explained.explanation == "It means b."


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 200 OK\r\nX-Padding:"])
def test_a_dripping_reply_is_given_up_before_its_end(start):
    finished = threading.Event()

    def drip(handler):
        with suppress(ConnectionError):
            handler.wfile.write(start)
            for _ in range(1000):
                handler.wfile.write(b" ")
                time.sleep(0.02)
            finished.set()

    with listening(drip) as (url, _), pytest.raises(ss.SarcasmError, match="timed out"):
        ss.LLMExplainer("tiny", url, timeout=0.3, retries=0).explain("red")
    assert not finished.is_set()


def test_half_a_character_can_be_written_out(cli, server):
    server.faults.append(reply("Jo is cross \ud83d 😀."))
    cli("predict", "llm:tiny", "--text", "red", "--llm-url", server.url, "--out", "out.csv")
    assert "Jo is cross \ufffd 😀." in Path("out.csv").read_text(encoding="utf-8")


def test_it_works_inside_an_event_loop_as_in_a_notebook(server):
    async def cell():
        return ss.LLMExplainer("tiny", server.url).explain("red")

    assert asyncio.run(cell()).explanation == "It means red."


def test_of_the_answers_that_0_1_0_cached_only_whole_ones_are_used(server):
    explainer = ss.LLMExplainer("tiny", server.url)
    earlier = ExplanationCache(f"{explainer.fingerprint}-{digest(server.url)[:8]}")
    cached = ["Jo is cross.", "<think> Okay.", "Okay, a pool. Let me see.", "Jo is cross that", "Half \ud83d."]
    dialogues = [ss.Dialogue([ss.Turn("Jo", str(n))]) for n in range(len(cached))]
    for dialogue, text in zip(dialogues, cached, strict=True):
        earlier.put(earlier.key(dialogue), text)
    expected = ["Jo is cross.", *(f"It means {n}." for n in range(1, 5))]
    assert [dialogue.hint for dialogue in with_hints(explainer, dialogues)] == expected
    assert [dialogue.explanation for dialogue in explainer.predict(dialogues)] == expected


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
    assert ss.read("explained.jsonl")[7].explanation == "It means 3." and "explanation" in json.loads(out)
    assert json.loads(Path("runs/mine/run.json").read_text())["records"] == {"train": 22, "val": 2}  # every turn
