"""The server's page in a browser, with no model behind it."""

import threading
from pathlib import Path

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

import sarcasm_suite as ss
from page_helpers import ATTACK, Keywords, assert_usable, ids, page_server, topic_vectors, words
from sarcasm_suite.serve import tables


def results_file(columns):
    ss.write(Keywords().stream(pd.DataFrame(columns)), "r.csv")
    return Path("r.csv").absolute()


def decisions(path):
    return {each.id: each.labels["sarcasm"] for each in ss.read(path) if each.reviewed}


def choose(page, name, content):
    Path(name).write_bytes(content)
    page.set_input_files("#file", name)


def test_the_first_screen_has_examples_and_the_api_its_reference(browser, monkeypatch):
    monkeypatch.setattr(tables, "_sentence_encoder", lambda: topic_vectors)
    with page_server() as address, browser() as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        page.click("text=A chat")
        expect(page.locator("#answer .said")).to_have_text("Jo Great, I love this plumber. So reliable.")
        page.click("#example-table")
        expect(page.locator("#reading")).to_contain_text("60 posts from the column 'review'")
        assert_usable(page)
        page.click("#start-analysis")
        expect(page.locator("#progress")).to_have_text("0 of 60 reviewed")
        assert page.is_visible("#trend") and "from the column 'review'" in words(page, ".about")

        page.goto(f"{address}docs")
        expect(page.locator(".opblock-summary-path", has_text="/v1/analyse")).to_be_visible()
        assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == []


def test_a_dropped_file_is_previewed_analysed_and_deleted(browser, monkeypatch):
    monkeypatch.setattr(tables, "_sentence_encoder", lambda: topic_vectors)
    content = 'n,"Why, in short?"\n1,Great battery\n2,too,many\n3,Great battery\n4,"Great, battery"\n5,Fine\n'
    with page_server() as address, browser() as page:
        page.goto(address)
        make_drop = """(text) => {
            const dropped = new DataTransfer();
            dropped.items.add(new File([text], "survey.csv"));
            return dropped;
        }"""
        page.dispatch_event("#drop", "drop", {"dataTransfer": page.evaluate_handle(make_drop, content)})
        expect(page.locator("#upload-fault")).to_contain_text("the drop-down “Text”")
        assert "1 Great battery" in words(page, "#preview") and page.is_disabled("#start-analysis")
        page.select_option("#upload [name=text]", "Why, in short?")
        expect(page.locator("#upload-fault")).to_contain_text("1 row can't be read")
        assert page.is_disabled("#start-analysis")
        page.check("#skip")
        page.check("#with-themes")
        page.click("#start-analysis")
        expect(page.locator("#figures")).to_contain_text("3 of 4 judged rows")
        assert pd.read_csv("tables/survey.csv")["theme"].notna().tolist() == [True, False, True, True, False]

        page.click("#start-review")
        page.keyboard.press("n")
        expect(page.locator("#progress")).to_have_text("1 of 4 reviewed")
        page.go_back()
        page.once("dialog", lambda dialog: dialog.accept())
        page.click("[aria-label='Delete survey.csv']")
        expect(page.locator("#stored")).to_be_hidden()
    assert list(Path("tables").glob("survey*")) == []


def test_a_file_that_is_no_table_of_text_says_what_to_do(browser):
    Image.new("RGB", (9, 9)).save("photo.png")
    with page_server() as address, browser() as page:
        page.goto(address)
        page.set_input_files("#file", "photo.png")
        expect(page.locator("#file-fault")).to_contain_text("Type the post's words there")
        assert "photo.png" in words(page, "#remove-picture")
        choose(page, "empty.csv", b"")
        expect(page.locator("#file-fault")).to_contain_text("empty.csv is empty. Choose a file")
        for name, content, remedy in (
            ("numbers.csv", b"a,b\n1,2\n", "the drop-down “Text”"),
            ("header.csv", b"text\n", "Choose a file that has a column of text"),
            ("photo.dat", Path("photo.png").read_bytes(), "Choose a file that has a column of text"),
        ):
            choose(page, name, content)
            expect(page.locator("#upload-fault")).to_contain_text(name)
            assert remedy in (fault := words(page, "#upload-fault")) and "--" not in fault and "=" not in fault


def test_typing_while_an_upload_finishes_decides_nothing(browser):
    class Slow(Keywords):
        go = threading.Event()

        def answer_window(self, window, *_):
            self.go.wait(60)
            return super().answer_window(window)

    with page_server(model=Slow()) as address, browser() as page:
        page.goto(address)
        choose(page, "a.csv", b"text\nGreat\nFine\n")
        page.click("#start-analysis")
        expect(page.locator("#waiting")).to_contain_text("0 of 2 rows")
        page.click("text=Texts and tables")
        page.locator("#text").press_sequentially("many ")
        Slow.go.set()
        expect(page.locator("#stored li")).to_contain_text("Ready")
        page.keyboard.type("sunny days")
        assert page.input_value("#text") == "many sunny days"
    assert decisions("tables/a.csv") == {}


def test_a_key_decides_on_the_card_that_was_clicked_and_never_on_one_out_of_sight(browser):
    path = results_file({"text": [f"Fine {number}" for number in range(40)]})
    with page_server(path) as address, browser() as page:
        page.goto(address)
        page.click("#rows .said >> nth=20")
        page.keyboard.type("yny")
        expect(page.locator("#progress")).to_have_text("3 of 40 reviewed")
        page.keyboard.press("u")
        expect(page.locator("#progress")).to_have_text("2 of 40 reviewed")
        page.evaluate("scrollTo(0, 0)")
        page.keyboard.press("y")
        expect(page.locator("#rows .current")).to_be_in_viewport()
        assert page.request.delete(f"{address}v1/tables/r.csv").status == 422
    assert decisions(path) == {"21": 1, "22": 0}


def test_a_decision_that_isn_t_saved_stays_on_its_row(browser):
    path = results_file({"text": ["Great", "Great too"]})
    with browser() as page:
        with page_server(path) as address:
            page.goto(address)
            page.click("#start-review")
        page.keyboard.press("n")
        failure = page.locator("#rows article").first.locator(".alert")
        expect(failure).to_contain_text("Not saved. The server doesn't answer")
        assert words(page, ".current .id") == "1"
        page.keyboard.press("j")
        expect(page.locator(".current .id")).to_have_text("2")
        assert failure.is_visible() and words(page, "#progress") == "0 of 2 reviewed"


def test_the_editor_marks_a_word_that_stands_twice_and_escape_cancels(browser):
    text = f"Great 😀 app, and the new app is worse {ATTACK}"
    path = results_file({"text": [text, "Fine"]})
    with page_server(path) as address, browser() as page:
        page.goto(address)
        page.click("#start-review")
        page.keyboard.press("e")
        page.keyboard.type("never mind")
        assert_usable(page)
        page.keyboard.press("Escape")
        assert not page.locator(".editor").count() and decisions(path) == {}

        page.keyboard.press("e")
        page.fill("[name=explanation]", "It got worse.")
        page.click(".word:text-is('app') >> nth=0")
        page.press(".word:text-is('new')", "Space")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Space")
        page.click(".editor .primary")
        expect(page.locator("#rows mark")).to_have_text("new app")
        assert page.title() != "ran"
    first = ss.read(path)[0]
    start = text.index("new app")
    assert (first.explanation, first.targets) == ("It got worse.", [ss.Span(start, start + 7, "new app")])


def test_a_download_has_the_rows_shown_in_their_order_or_all(browser, monkeypatch):
    monkeypatch.setattr(tables, "_sentence_encoder", lambda: topic_vectors)
    texts = ["Great battery", "Great battery, really", "Hmm, the battery", *["Fine"] * 37]
    with page_server(results_file({"text": texts, "stars": range(40)})) as address, browser() as page:

        def download(rows, format="csv"):
            page.click("#controls .opens-download")
            page.check(f"#download [value={rows}]")
            page.select_option("#download select", format)
            with page.expect_download() as started:
                page.click("#download .primary")
            started.value.save_as(saved := Path(f"saved-{started.value.suggested_filename}").absolute())
            return saved

        page.goto(address)
        page.click("#find-themes")
        expect(page.locator("#themes .name")).to_have_text("Battery")
        page.fill("#search", "great")
        page.select_option("#order", "column stars down")
        assert pd.read_csv(download("shown"))[["stars", "theme"]].to_numpy().tolist() == [
            [1, "Battery"],
            [0, "Battery"],
        ]
        assert pd.read_csv(download("all"))["stars"].tolist() == list(range(40))
        stale = page.request.post(f"{address}v1/tables/r.csv/download", data={"rows": [[0, "2"]]})
        assert stale.status == 409
        page.goto(download("shown", "html").as_uri())
        assert ids(page) == ["2", "1"] and "3 of 40 judged rows" in words(page, "#figures")
