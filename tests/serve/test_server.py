"""``sarcasm serve``: its API in this process, and the whole job in a browser."""

import base64
import http.client
import io
import json
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
import uvicorn
from PIL import Image

import helpers
import sarcasm_suite as ss
from sarcasm_suite.serve import batching, guards
from sarcasm_suite.serve.app import make_app
from sarcasm_suite.serve.tables import Tables

ATTACK = "<img src=x onerror=\"document.title='ran'\">"


@pytest.fixture(scope="module")
def pipeline(judge, trained):
    models = ss.load(trained("moses")), [ss.load(judge)]
    return ss.ExplainAndClassify(*models, targets=ss.load(trained("msti")), explain="sarcastic")


@contextmanager
def serving(pipeline, review=None, app=None):
    """Yields a function that makes a request, and returns its status and its JSON."""
    app = app or make_app(lambda: pipeline, {"sarcasm": "judge"}, Tables(Path("tables"), review))
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="error"))
    (thread := threading.Thread(target=server.run)).start()
    while not server.started:
        time.sleep(0.01)

    def ask(method, path, body=None, **headers):
        connection = http.client.HTTPConnection(*server.servers[0].sockets[0].getsockname())
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, content, {"Content-Type": "application/json"} | headers)
        with connection.getresponse() as answer:
            content = answer.read()
        connection.close()
        return answer.status, json.loads(content) if "json" in answer.getheader("content-type") else content

    try:
        yield ask
    finally:
        server.should_exit = True
        thread.join()


def picture():
    Image.new("RGB", (60, 40), "red").save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def uploaded(ask, content, query=""):
    status, table = ask("POST", f"/v1/tables?name=../../My+File.csv&{query}", content)
    assert status == 202, table
    while not (now := ask("GET", "/v1/tables")[1][-1])["ready"]:
        assert not now["error"]
        time.sleep(0.02)
    return table


def test_the_api_answers_as_the_library_does(pipeline):
    texts = [f"Al: green\nBo: {['red', 'green'][n % 2]} train {n}" for n in range(8)]
    with serving(pipeline) as ask, ThreadPoolExecutor(8) as clients:
        answers = list(clients.map(lambda text: ask("POST", "/v1/analyse", {"inputs": [text]}), texts))
        for (status, answer), text in zip(answers, texts, strict=True):
            ours, theirs = answer["results"][0], pipeline(text)[0].to_dict()
            assert status == 200 and all(ours[name] == theirs[name] for name in ("turns", "labels", "explanation"))
        each = ask("POST", "/v1/analyse", {"inputs": [{"id": "c", "text": texts[0]}], "turns": "each"})[1]
        assert [row["id"] for row in each["results"]] == ["c-1", "c-2"]
        (post,) = ask("POST", "/v1/analyse", {"inputs": ["red train.\nThanks"]})[1]["results"]
        assert post["turns"] == [{"speaker": "", "text": "red train.\nThanks"}]
        shown = ask("POST", "/v1/analyse", {"inputs": [{"text": "red 1", "picture": picture()}], "cards": True})[1]
        assert "boxes" in shown["results"][0] and "<figure" in shown["cards"][0]
        assert ask("GET", "/health")[1]["limits"]["inputs"] == guards.INPUTS
        assert "/v1/analyse" in ask("GET", "/openapi.json")[1]["paths"]
        assert b"https:" not in ask("GET", "/docs")[1] + ask("GET", "/")[1]


def test_bad_requests_get_a_clear_4xx(pipeline, monkeypatch):
    monkeypatch.setattr(guards, "BODY_BYTES", 100_000)
    monkeypatch.setattr(guards, "TABLE_ROWS", 5)
    analyse, tables = ("POST", "/v1/analyse"), ("POST", "/v1/tables")
    cases = [
        (*analyse, b"{", {}, 422, "JSON"),
        (*analyse, b"[" * 50_000, {}, 400, "parsing"),
        (*analyse, {"inputs": []}, {}, 422, "at least 1"),
        (*analyse, {"inputs": ["a"] * 65}, {}, 422, "at most 64"),
        (*analyse, {"inputs": ["a" * 20_001]}, {}, 422, "at most 20000"),
        (*analyse, {"inputs": ["A: a\n" * 65], "turns": "each"}, {}, 422, "limit of 64"),
        (*analyse, {"inputs": [None]}, {}, 422, "inputs.0"),
        (*analyse, {"inputs": ["\ud800"]}, {}, 422, "inputs.0"),
        (*analyse, {"inputs": [{"text": "a", "image": "a.png"}]}, {}, 422, "opens no path or URL"),
        (*analyse, {"inputs": [{"text": "a", "picture": "a.png"}]}, {}, 422, "isn't base64"),
        (*analyse, {"inputs": [{"text": "a", "picture": "aGk="}]}, {}, 422, "no picture"),
        (*analyse, {"inputs": ["A: a"], "speaker": "B"}, {}, 422, "Unknown speaker"),
        (*analyse, None, {"Content-Length": "100001"}, 413, "over the limit"),
        (*tables, iter([b"a" * 100_001]), {}, 413, "over the limit"),
        (*tables, b"a,b\n1,2\n", {}, 422, "no text column"),
        (*tables, b"a,b\n1,2\n", {}, 422, "?columns=text=NAME"),
        (*tables, b"text\n" + b"a\n" * 6, {}, 422, "limit of 5"),
        (*tables, b"", {}, 422, "no records"),
        (*tables, b"text\na\n", {"Origin": "http://elsewhere.test"}, 403, "other sites"),
        ("GET", "/v1/tables", None, {"Host": "elsewhere.test"}, 403, "answers only to"),
        ("GET", "/v1/tables/..", None, {}, 404, "no such table"),
    ]
    with serving(pipeline) as ask:
        for method, path, body, headers, status, words in cases:
            found, answer = ask(method, path, body, **headers)
            assert found == status and words in answer["detail"] and len(answer["detail"]) < 500, (words, answer)
    assert not Path("tables").exists()


def test_a_path_in_an_upload_is_never_opened(pipeline, posts):
    with serving(pipeline) as ask:
        table = uploaded(ask, f"text,image,audio\nred 1,{posts.parent / '0.jpg'},gone.wav\n".encode())
        assert table["name"] == "my-file.csv" and "isn't opened: 2" in table["warnings"][0]
        assert "<img" not in ask("GET", "/v1/tables/my-file.csv")[1]["rows"][0]["card"]
        assert uploaded(ask, b"text\nred\n")["name"] == "my-file-2.csv"
    (record,) = ss.read("tables/my-file.csv")
    assert record.extra["audio"] == "gone.wav" and (record.audio, record.image, record.boxes) == (None, None, None)


def test_an_upload_is_read_again_as_it_was_first_read(pipeline):
    with serving(pipeline) as ask:
        table = uploaded(ask, b"post,caption,comment\n7,a view,red train\n8,a bus,\n", "columns=text=comment")
        assert table["read"].startswith("1 post from the column 'comment'; 1 row without text")
        first, blank = ask("GET", "/v1/tables/my-file.csv")[1]["rows"]
        assert first["facts"]["text"] == "red train" and "has no text" in blank["card"]
        assert ask("PATCH", "/v1/tables/my-file.csv/rows/0?id=1", {"labels": {"sarcasm": 0}})[0] == 200
        download = pd.read_csv(io.BytesIO(ask("GET", "/v1/tables/my-file.csv/download")[1]), keep_default_na=False)
    assert download.iloc[:, :3].to_numpy().tolist() == [[7, "a view", "red train"], [8, "a bus", ""]]
    assert download["reviewed"].tolist() == [True, False]


@pytest.mark.parametrize(
    "text", ["red train 1\n\ngreen, and green again", "Sound: red.\nPrice: green.", "Al: green\nBo: red train"]
)
def test_one_text_has_one_answer_at_every_door(cli, as_starters, trained, monkeypatch, text):
    shutil.copytree(trained("humour"), "runs/trial")  # which no door may take unasked
    pd.DataFrame({"text": [text]}).to_csv("in.csv", index=False)
    given = (text, [text], [text, "plain", "plain too"], {"text": text}, pd.DataFrame({"text": [text]}), Path("in.csv"))
    answers = [ss.analyse(each)[0].to_dict() for each in given]
    answers += [json.loads(cli("explain-and-classify", *words).out) for words in (["--text", text], ["in.csv"])]
    apps = []
    with monkeypatch.context() as patch:
        patch.setattr(uvicorn.Server, "run", lambda server, _: apps.append(server.config.app))
        cli("serve", "--port", "0", "--tables", "tables")
    with serving(None, app=apps[0]) as ask:
        for body in ({"inputs": [text]}, {"inputs": [{"text": text}], "cards": True}):  # the second is the page's
            answers += ask("POST", "/v1/analyse", body)[1]["results"]
        name = uploaded(ask, Path("in.csv").read_bytes())["name"]
    answers.append(ss.read(f"tables/{name}", kind="dialogues")[0].to_dict())
    expected = {name: answers[0][name] for name in ("turns", "labels", "scores", "models")}
    for answer in answers:
        helpers.assert_holds(answer, expected)
        assert answer.get("explanation", "") == answers[0]["explanation"]
    assert len(expected["turns"]) == (2 if text.startswith("Al") else 1)


def test_waiting_requests_are_batched_and_one_s_fault_is_its_own():
    sizes, started, go = [], threading.Event(), threading.Event()

    class Slow:
        def answer_window(self, window, *_):
            started.set()
            go.wait()
            sizes.append(len(window))
            return [1 / each for each in window]

    batcher = batching.Batcher(Slow)
    first = batcher.submit([1])
    started.wait()
    others = [batcher.submit([n]) for n in range(batching.WAITING)]
    with pytest.raises(batching.Busy):
        batcher.submit([1])
    go.set()
    assert (first.result(), others[-1].result(), others[2].result()) == ([1], [1 / 31], [0.5])
    assert isinstance(others[0].exception(), ZeroDivisionError) and sizes[:2] == [1, batching.WAITING]


@pytest.mark.parametrize("suffix", ["jsonl", "xlsx"])
def test_decisions_apply_to_the_reviewed_file(pipeline, suffix):
    path, row = Path(f"r.{suffix}"), f"/v1/tables/r.{suffix}/rows"
    ss.write(pipeline(["red train 1", "green train 2", None], skip_invalid=True), path)
    original, before = path.read_bytes(), ss.read(path, skip_invalid=True)
    with serving(None, path) as ask:
        assert ask("PATCH", f"{row}/0?id=1", {"labels": {"sarcasm": "no"}})[0] == 200
        assert (
            ask("PATCH", f"{row}/1?id=2", {"labels": {"sarcasm": 1}, "explanation": "Late", "targets": "train"})[0]
            == 200
        )
        first, second = ss.read(path, skip_invalid=True)
        assert (first.labels, first.explanation, first.targets) == ({"sarcasm": 0}, None, [])
        assert (second.explanation, second.targets) == ("Late", [ss.Span(6, 11, "train")])
        assert ss.read(path, kind="posts", skip_invalid=True)[1].targets == second.targets
        for position, name, body, status in ((1, 2, {"targets": "bus"}, 422), (1, 2, {"labels": {"sarcasm": 5}}, 422),
                                             (1, 9, {}, 409), (7, 1, {}, 409), (2, 3, {}, 422)):  # fmt: skip
            assert ask("PATCH", f"{row}/{position}?id={name}", body)[0] == status
        ask("PATCH", f"{row}/0?id=1", {"reviewed": False})
        assert "it is None" in ask("GET", f"/v1/tables/r.{suffix}")[1]["rows"][2]["card"]
    undone = ss.read(path, skip_invalid=True)[0]
    assert (undone.labels, undone.explanation, undone.targets) == (
        before[0].labels,
        before[0].explanation,
        before[0].targets,
    )
    assert path.read_bytes() == original


def test_what_stops_a_server_from_starting_is_named(cli, monkeypatch):
    Path("r.csv").write_text("id,text\n1,a\n1,b\n")
    assert "same id" in cli("serve", "--port", "0", "--review", "r.csv", status=2).err
    with helpers.loopback(None) as address:
        assert "another --port" in cli("serve", "--port", address.rpartition(":")[2], status=2).err
    monkeypatch.setattr("sarcasm_suite._utils.extras.find_spec", lambda _: None)
    assert "pip install 'sarcasm-suite[serve]'" in cli("serve", status=2).err


@contextmanager
def killed_afterwards(*flags):
    with subprocess.Popen(
        [*helpers.COMMAND, "serve", "--port", "0", *flags], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def test_the_whole_job_in_a_browser(browser, judge, trained):
    reviews = [f"{['green', 'red'][n % 2]} train {n}" for n in range(60)]
    pd.DataFrame({"review": reviews, "stars": range(60), "note": f"={ATTACK}"}).to_csv("in.csv", index=False)
    models = ["--classifier", judge, "--explainer", trained("moses")]
    with browser() as page:

        def ids():
            return page.locator("#rows .id").all_text_contents()

        with killed_afterwards(*models) as address:
            page.goto(address)
            page.fill("#text", f"red {ATTACK}")
            page.click("#ask .primary")
            assert ATTACK in page.inner_text("#answer article")
            page.set_input_files("#file", "in.csv")
            page.click("#start-analysis")
            page.wait_for_selector("#progress:has-text('0 of 60 reviewed')")
            page.click("#start-review")
            chances = {each.id: abs(each.scores["sarcasm"]["1"] - 0.5) for each in ss.read("sarcasm-tables/in.csv")}
            assert (shown := [round(chances[name], 4) for name in ids()]) == sorted(shown)
            page.select_option("#order", "column stars down")
            page.select_option("#show", "hits")
            assert ids()[:3] == ["60", "58", "56"] and len(ids()) == 30
            page.click("#rows .said")
            for key in ("n", "Enter", "n", "u", "j", "e"):
                page.keyboard.press(key)
            page.fill(".editor [name=explanation]", "=It is late")
            page.keyboard.press("Enter")
            page.wait_for_selector("main article:has-text('=It is late')")
        with killed_afterwards("--review", "sarcasm-tables/in.csv") as address:
            page.goto(address)
            page.wait_for_selector("#progress:has-text('3 of 60 reviewed')")
            page.select_option("#show", "reviewed")
            assert sorted(ids()) == ["54", "58", "60"] and page.title() != "ran" and not page.locator("img").count()
            page.click("#controls .opens-download")
            page.check("#download [value=all]")
            with page.expect_download() as download:
                page.click("#download .primary")
            table = pd.read_csv(download.value.path()).set_index("id")
    assert table["labels.sarcasm"][[60, 58, 56]].tolist() == [0, 1, 1] and table["reviewed"].sum() == 3
    assert table["explanation"][54] == "'=It is late" and table["review"].tolist() == reviews
