"""The report in a browser, on results that need no model."""

from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import binomtest

import sarcasm_suite as ss
from page_helpers import ATTACK, Keywords, assert_usable, ids, topic_vectors, words, write_report
from sarcasm_suite import starters
from sarcasm_suite.pipeline.themes import with_themes


def report_on(columns, **about):
    model = Keywords()
    return write_report(model.stream(pd.DataFrame(columns)), models=model.models, **about)


def test_the_top_answers_the_question_and_each_part_filters(browser):
    texts = [*["Great battery!"] * 3, "Hmm, the app", *["It works"] * 6, "", "Bonjour"]
    columns = {"text": texts, "shop": [*"aabbaabbbb", "a", "a"], "day": ["2025-01-20"] * 5 + ["2025-11-02"] * 7}
    model = Keywords()
    results = with_themes(model.stream(pd.DataFrame(columns)), topic_vectors)
    warnings = [f"Sound is ignored, for {task}: 13." for task in ("sarcasm", "emotion")] + ["Another."]
    with browser() as page:
        page.goto(write_report(results, models=model.models, reading="12 posts.", threshold=0.45, warnings=warnings))
        low, high = binomtest(4, 10).proportion_ci(method="wilson")
        interval = f"95 % interval: {100 * low:.0f} % to {100 * high:.0f} %"
        assert f"40 % sarcastic 4 of 10 judged rows. {interval}" in words(page, "#figures")
        assert words(page, "#rates .bar") == "a 50 % 2 of 4 b 33 % 2 of 6"  # without the blank row and the French one
        about = words(page, ".about")
        assert all(
            part in about for part in ("12 posts.", "45 % chance", "in no rate: 2 rows", "no figure", "2 notices")
        )
        assert "ignored" not in about and "for sarcasm, emotion: 13." in page.text_content("#notices")
        assert_usable(page)

        for part, expected in {
            ".figure:has(strong:text-is('3')):has-text('sound positive')": "1 2 3",
            ".figure:has-text('unsure')": "4",
            ".figure:has-text('not judged')": "11 12",
            "#rates .bar >> nth=1": "3 4 7 8 9 10",
            "[aria-label='Jan 2025: 80\u00a0%, 4 of 5']": "1 2 3 4 5",
            "#themes .bar:has-text('Battery')": "1 2 3",
        }.items():
            page.press(part, "Enter")
            assert ids(page) == expected.split() and page.get_attribute(part, "aria-pressed") == "true"
            expect(page.locator("#rows article").first).to_be_in_viewport()
            page.click("text=Clear all")
        assert len(ids(page)) == 12 and "Not judged" in words(page, "#rows article >> nth=10")


def test_a_starter_s_precision_is_read_from_its_card(monkeypatch, tmp_path):
    table = "| test set | score | ours |\n| --- | --- | --- |\n| 900 reviews | AUC | 90 |\n"
    card = f"# A\n\nIt judges.\n\n## Data\n\n## Scores\n\n{table}"
    monkeypatch.setattr(starters, "FOLDER", tmp_path)
    (tmp_path / "sarcasm-en").mkdir()
    (tmp_path / "sarcasm-en/README.md").write_text(card)
    assert starters.flag_precision("sarcasm-en") is None
    (tmp_path / "sarcasm-en/README.md").write_text(f"{card}| 900 reviews | Precision | 72.0 |\n")
    assert starters.flag_precision("sarcasm-en") == (0.72, "900 reviews") and not starters.flag_precision("runs/mine")
    write_report([], models={"sarcasm": "sarcasm-en"})
    assert "On 900 reviews, 72 % of this model's flags" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_columns_sort_by_their_values(browser):
    columns = {  # in each, the order is 3, 1, 2, and then the row without a value
        "dollars": ["$25.50", "$1,299.00", "$9.99", ""],
        "euros": ["25,50 €", "1.299,00 €", "-9,99 €", "n/a"],
        "american": ["12/31/2023", "1/5/2024", "2/1/2023", ""],
        "british": ["13/01/2024", "02/03/2024", "25/12/2023", ""],
        "clock": ["1/5/2024 11:00 AM", "1/5/2024 1:00 PM", "1/5/2024 12:30 AM", ""],
        "named": ["Feb 3, 2024", "5 April 2024", "Dec 9, 2023", ""],
        "code": ["A9", "A10", "A2", ""],
    }
    with browser() as page:
        page.goto(report_on({"text": ["Fine"] * 4} | columns))
        for name in columns:
            for way, expected in (("up", "3124"), ("down", "2134")):
                page.select_option("#order", f"column {name} {way}")
                assert "".join(ids(page)) == expected, name


def test_rates_show_every_value_under_its_whole_name(browser):
    names = [f"Wireless noise-cancelling headphones, model {number}" for number in range(16)]
    with browser() as page:
        page.goto(report_on({"text": ["Great", "Fine"] * 16, "product": sorted(names * 2), "price": range(32)}))
        assert sorted(page.locator("#rates .name").all_inner_texts()) == sorted(names)
        assert_usable(page)
        page.select_option("#by", "column price")
        assert words(page, "#rates .name") == "0 to 5 6 to 12 13 to 18 19 to 25 26 to 31"


def test_search_is_forgiving_and_filters_combine_and_outlast_going_back(browser):
    texts = ["It doesn’t work at the café", "Great, it doesn't work!", "Great cafe", "Hmm!", "Fine!"]
    with browser() as page:
        page.goto(report_on({"text": texts}))
        for wanted, expected in (("doesn't", "12"), ("CAFE", "13"), ("work great", "2"), ('"work great"', "")):
            page.fill("#search", wanted)
            assert "".join(ids(page)) == expected
        page.press("#search", "Escape")
        assert len(ids(page)) == 5 and page.input_value("#search") == ""

        page.click("#more-filters")
        page.fill("#low", "50")
        page.select_option("[name=emotion]", "anger")
        assert ids(page) == ["2", "4"]
        page.fill("#search", "great")
        page.goto("about:blank")
        page.go_back()
        expect(page.locator("#rows .id")).to_have_text(["2"])
        assert [page.input_value(each) for each in ("#search", "#low", "[name=emotion]")] == ["great", "50", "anger"]


@pytest.mark.parametrize("width", [1100, 320])
def test_the_end_brings_more_rows_and_sorting_starts_at_the_first(browser, width):
    with browser(width) as page:
        page.goto(report_on({"text": ["Fine"] * 120, "stars": range(120)}))
        assert len(ids(page)) == 50
        page.locator("#rows article").last.scroll_into_view_if_needed()
        expect(page.locator("#rows article")).to_have_count(100)
        page.evaluate("""() => {
            const order = Object.assign(document.querySelector("#order"), { value: "column stars down" });
            order.dispatchEvent(new Event("input"));
        }""")
        first = page.locator("#rows article").first
        expect(first).to_be_in_viewport(ratio=1)
        controls = page.locator("#controls").bounding_box()
        assert ids(page)[0] == "120" and first.bounding_box()["y"] >= controls["y"] + controls["height"]


def test_a_chat_reads_as_a_chat(browser):
    columns = {
        "conversation_id": [7, 7, 7, 8, 8],
        "speaker": ["Jo", "Agent", "Jo", "Sam", "Agent"],
        "text": ["Where is it?", "In six weeks.", "Great delivery", "Hello", "Hello, Sam"],
    }
    with browser() as page:
        page.goto(report_on(columns))
        assert words(page, ".chat") == "Chat 7 1 of 3 turns sarcastic Chat 8 0 of 2 turns sarcastic"
        assert words(page, "#rates .bar") == "Jo 50 % 1 of 2 Agent 0 % 0 of 2 Sam 0 % 0 of 1"
        assert words(page, "#rows").count("In six weeks.") == 1 and page.locator(".answering").count() == 2
        assert_usable(page)
        page.select_option("#show", "hits")
        assert "Agent In six weeks. Jo Great delivery" in words(page, "#rows")  # alone, it has its context


def test_a_row_opens_with_the_sentence_and_its_meaning_and_text_stays_text(browser):
    long, attack = Keywords().stream(
        pd.DataFrame({"text": ["It came. Hmm, what a battery. Bye.", ATTACK], ATTACK: ATTACK})
    )
    results = [replace(long, sarcastic_sentence="Hmm, what a battery."), replace(attack, theme=ATTACK)]
    with browser() as page:
        page.goto(write_report(results, warnings=[ATTACK]))
        first = words(page, "#rows article >> nth=0")
        assert first.startswith("Hmm, what a battery. Means The writer is annoyed") and "Unsure" in first
        assert "It came" not in first and words(page, ".said mark") == "battery"
        assert ATTACK in words(page, ".said") and page.title() != "ran" and not page.locator("img").count()


def test_a_model_without_sarcasm_is_summed_up_by_its_own_label(browser):
    results = [ss.Post("a", labels={"emotion": name}) for name in ("joy", "fear", "joy")]
    with browser() as page:
        page.goto(write_report(results))
        assert words(page, "#figures").startswith("67 % emotion: joy 2 of 3")
