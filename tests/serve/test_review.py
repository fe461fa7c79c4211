"""No decision is lost: not to a new analysis, a spreadsheet, a second server, a stale page or a kill."""

import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx2
import openpyxl
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import helpers
import sarcasm_suite as ss
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.serve.app import make_app
from sarcasm_suite.serve.tables import Tables

YES, NO, UNDO = {"labels": {"sarcasm": 1}}, {"labels": {"sarcasm": 0}}, {"reviewed": False}
SHOP = pd.DataFrame({"text": ["Great.", "Lovely late train", "Great.", "Fine", None], "stars": [1, 2, 5, 4, 3]})


def analyse(table, out, label=1):
    ss.write(helpers.Guesser(label).stream(table), out)
    return Path(out)


class Page:
    """One tab, which remembers each row as it last saw it."""

    def __init__(self, client, name):
        self.client, self.address = client, f"/v1/tables/{name}"
        self.rows = client.get(self.address).json()["rows"]

    def send(self, position, decision):
        row = self.rows[position]
        query = {"id": row["facts"]["id"], "version": row["version"]}
        answer = self.client.patch(f"{self.address}/rows/{position}", params=query, json=decision)
        if answer.status_code == 200:
            self.rows[position] = answer.json()
        return answer

    def decide(self, position, *decisions):
        for decision in decisions:
            answer = self.send(position, decision)
            assert answer.status_code == 200, answer.text


def server(review=None, model=None):
    return TestClient(make_app(lambda: model, {}, Tables(Path("tables"), review)), "http://127.0.0.1")


def page_for(path):
    return Page(server(Path(path)), Path(path).name)


def reviewed(path):
    return {(each.text, int(each.extra["stars"])): each.labels["sarcasm"] for each in ss.read(path) if each.reviewed}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_decisions_outlast_a_new_analysis_of_a_sorted_table_without_ids(suffix):
    path = analyse(SHOP, f"r.{suffix}")
    page = page_for(path)
    page.decide(0, {"explanation": "It is bad"})
    page.decide(1, {})
    page.decide(2, NO)
    expected = {("Great.", 1): 1, ("Lovely late train", 2): 1, ("Great.", 5): 0}
    assert reviewed(path) == expected
    analyse(SHOP.iloc[[2, 3, 0, 4, 1]].assign(shop="new"), path, label=0)  # the twins have swapped their numbers
    assert reviewed(path) == expected
    twin = ss.read(path)[2]
    assert (twin.explanation, twin.before_review["labels"]) == ("It is bad", {"sarcasm": 0})
    page_for(path).decide(0, UNDO)  # the history has followed the row too
    assert ("Great.", 5) not in reviewed(path)


def test_decisions_follow_their_rows_through_a_spreadsheet(cli):
    path = analyse(SHOP, "r.csv")
    page = page_for(path)
    page.decide(2, NO)
    page.decide(3, NO)
    table = pd.read_csv(path).sort_values("stars", ascending=False)
    table.assign(stars=table["stars"] * 10).to_csv(path, index=False)
    assert reviewed(path) == {("Great.", 50): 0, ("Fine", 40): 0}
    assert page.send(0, NO).status_code == 409  # another row stands there now

    table[table["stars"] != 5].replace("Fine", "Not fine").to_csv(path, index=False)
    assert reviewed(path) == {}  # neither the twin nor the new words were ever reviewed
    assert "gone or reworded: 2" in cli("data", "convert", path).err
    assert "gone or reworded: 2" in page.client.get(page.address).json()["warnings"][0]
    table.to_csv(path, index=False)
    assert len(reviewed(path)) == 2


def test_the_newer_of_a_typed_review_and_a_decision_counts():
    path = analyse(SHOP, "r.csv")
    page_for(path).decide(3, YES)
    table = pd.read_csv(path)
    table.loc[3, ["labels.sarcasm", "reviewed"]] = [0, True]
    table.to_csv(path, index=False)
    assert reviewed(path) == {("Fine", 4): 0}
    (page := page_for(path)).decide(3, YES)
    assert reviewed(path) == {("Fine", 4): 1}
    page.decide(3, UNDO)
    assert reviewed(path) == {("Fine", 4): 0}


def test_a_review_that_was_typed_into_the_file_outlasts_new_results():
    path = analyse(SHOP, "r.xlsx")
    table = pd.read_excel(path).astype({"reviewed": object})
    table.loc[[0, 3], ["labels.sarcasm", "reviewed"]] = [0, "y"]
    table.to_excel(path, index=False)
    analyse(SHOP.head(2), path)
    assert reviewed(path) == {("Great.", 1): 0}
    analyse(SHOP, path)
    assert reviewed(path) == {("Great.", 1): 0, ("Fine", 4): 0}


def test_results_that_can_t_be_read_whole_are_copied_before_they_are_replaced():
    path = analyse(SHOP, "r.csv")
    pd.read_csv(path).assign(reviewed=True, target_words="no such words").to_csv(path, index=False)
    typed = path.read_bytes()
    analyse(SHOP, path)
    assert Path("r.replaced-1.csv").read_bytes() == typed


@pytest.mark.parametrize("name", ["outputs/reviews.xlsx", "outputs/reviews.jsonl", "sarcasm-tables/reviews.parquet"])
def test_a_review_of_the_first_release_can_be_continued_and_analysed_again(name):
    stored = helpers.ROOT / "tests/fixtures/v2" / name
    (path := Path(stored.name)).write_bytes(stored.read_bytes())
    page = page_for(path)
    assert [row["facts"]["reviewed"] for row in page.rows] == [True, True, False, False]
    page.decide(1, UNDO)
    page.decide(3, YES)
    assert path.read_bytes() == stored.read_bytes()
    analyse(pd.DataFrame({"text": [each.text for each in ss.read(path)], "stars": [1, 5, 4, 2]}), path, label=0)
    assert reviewed(path) == {("Lovely train, late again", 1): 1, ("Lovely, a free pool", 2): 1}
    first = ss.read(path)[0]
    assert (first.explanation, first.targets) == ("The train is late.", [ss.Span(7, 12, "train")])


def test_a_workbook_is_never_written_and_the_merged_table_has_every_row(cli):
    path = analyse(SHOP, "r.xlsx")
    path.chmod(0o600)
    page = page_for(path)
    page.decide(0, NO)
    book = openpyxl.load_workbook(path)
    book.create_sheet("sums")["A1"] = "=SUM(records!B:B)"
    book.save(path)
    saved = path.read_bytes()
    page.decide(1, {"targets": "train"})
    assert path.read_bytes() == saved and Path("r.xlsx.review.sqlite").stat().st_mode & 0o777 == 0o600

    cli("data", "convert", path, "--out", "merged.csv")
    assert page.client.get(f"{page.address}/download").content == Path("merged.csv").read_bytes()
    merged = pd.read_csv("merged.csv")
    assert merged["stars"].tolist() == SHOP["stars"].tolist() and merged["target_words"][1] == "train"
    assert merged["reviewed"].tolist() == [True, True, False, False, False]
    assert merged["labels.sarcasm"][:4].tolist() == [0, 1, 1, 1]


def test_undo_takes_back_one_decision_and_the_history_keeps_them_all():
    page = page_for(path := analyse(SHOP, "r.csv"))
    page.decide(1, {"explanation": "It is late"}, NO, YES)
    states = []
    for _ in range(4):
        record = ss.read(path)[1]
        states.append((record.sarcastic, record.explanation, record.reviewed))
        page.decide(1, UNDO)
    typed = (True, "It is late", True)
    assert states == [typed, (False, None, True), typed, (True, "A guess.", False)]
    history = page.client.get(f"{page.address}/rows/1").json()["history"]
    assert [step["action"] for step in history] == ["decide"] * 3 + ["undo"] * 3
    assert history[0]["answers"]["explanation"] == "It is late"


@pytest.mark.parametrize("typed", [{"explanation": "It is late"}, {"targets": "train"}])
def test_words_typed_on_a_sincere_row_are_not_dropped_in_silence(typed):
    page = page_for(path := analyse(SHOP, "r.csv", label=0))
    answer = page.send(1, typed)
    assert answer.status_code == 422 and "Set sarcasm to yes" in answer.text and reviewed(path) == {}


def test_a_stale_page_confirms_nothing_that_it_doesn_t_show():
    path = analyse(SHOP, "r.csv")
    stale, other = page_for(path), page_for(path)
    other.decide(0, NO)
    assert [stale.send(0, decision).status_code for decision in ({}, UNDO)] == [409, 409]
    analyse(SHOP, path, label=0)
    assert stale.send(1, {}).status_code == 409 and reviewed(path) == {("Great.", 1): 0}


def test_the_page_shows_a_row_that_changed_and_stays_on_one_that_wasn_t_saved(browser):
    path = analyse(SHOP, "r.csv")
    with running(path) as (_, address), browser() as tab:
        tab.goto(address)
        tab.wait_for_selector("#progress:has-text('0 of 4 reviewed')")
        page_for(path).decide(0, NO)
        tab.click("#start-review")
        tab.keyboard.press("Enter")
        tab.wait_for_selector(".current .alert:has-text('changed elsewhere')")
        assert "1 of 4 reviewed" in tab.inner_text("#progress") and "Sincere" in tab.inner_text(".current .verdict")
        tab.keyboard.press("e")
        tab.fill(".editor [name=explanation]", "It is late")
        tab.keyboard.press("Enter")
        tab.wait_for_selector(".current .alert:has-text('Set sarcasm to yes')")
        assert tab.input_value(".current [name=explanation]") == "It is late"
    assert reviewed(path) == {("Great.", 1): 0}


def test_a_review_that_is_newer_or_damaged_is_named_and_never_passed_over():
    page_for(path := analyse(SHOP, "r.csv")).decide(0, NO)
    with closing(sqlite3.connect("r.csv.review.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(SarcasmError, match="format version 2"):
        ss.read(path)
    Path("r.csv.review.sqlite").write_bytes(b"no database" * 100)
    with pytest.raises(SarcasmError, match=r"review\.sqlite is damaged"):
        ss.read(path)


def test_a_restart_takes_up_an_upload_that_was_accepted():
    class Stuck:
        def answer_window(self, *_):
            threading.Event().wait()

    content = "body\nЧудесно\n".encode("cp1251")
    accepted = server(model=Stuck()).post("/v1/tables?name=a.csv&columns=text=body&encoding=cp1251", content=content)
    assert accepted.status_code == 202
    restarted = server(model=helpers.Guesser(1))
    while Path("tables/a.csv.upload").exists():
        assert not restarted.get("/v1/tables").json()[0]["error"]
        time.sleep(0.01)
    assert [row["facts"]["text"] for row in Page(restarted, "a.csv").rows] == ["Чудесно"]


@contextmanager
def running(path):
    command = [*helpers.COMMAND, "serve", "--port", "0", "--review", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def test_two_servers_that_are_killed_keep_every_decision_that_they_acknowledged():
    path = analyse(pd.DataFrame({"text": [f"Great {n % 7}" for n in range(400)], "stars": range(400)}), "r.csv")
    original, acknowledged, enough = path.read_bytes(), [], threading.Event()

    def review(address, positions):
        with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client, suppress(httpx2.TransportError):
            page = Page(client, path.name)
            for position in positions:
                page.decide(position, NO)
                acknowledged.append(position)
                if all(sum(each % 2 == side for each in acknowledged) >= 20 for side in (0, 1)):
                    enough.set()

    with ExitStack() as stack, ThreadPoolExecutor(4) as clients:
        servers = [stack.enter_context(running(path)) for _ in range(2)]
        working = [clients.submit(review, servers[n % 2][1], range(n, 400, 4)) for n in range(4)]
        assert enough.wait(120)
        for process, _ in servers:
            process.kill()
        for each in working:
            each.result()
    kept = {stars for _, stars in reviewed(path)}
    assert kept >= set(acknowledged) and len(kept) <= len(acknowledged) + 4 and path.read_bytes() == original
    page_for(path).decide(399, YES)  # no lock is left behind


def test_a_kill_within_a_transaction_leaves_the_earlier_decisions():
    page_for(path := analyse(SHOP, "r.csv")).decide(0, NO)
    script = """
import os, pathlib, signal
from sarcasm_suite.io.review_log import writing_log
with writing_log(pathlib.Path("r.csv")) as log:
    (first,) = log.entries_from(0)
    for _ in range(50):  # more than SQLite holds back, so that the file itself is half written
        log.add(first.history, "decide", first.row, {"labels": {"sarcasm": 1}, "explanation": "x" * 100_000})
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert Path("r.csv.review.sqlite-journal").exists() and reviewed(path) == {("Great.", 1): 0}
