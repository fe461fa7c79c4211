"""The report of a video, in a browser."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

import helpers
import sarcasm_suite as ss
from page_helpers import Keywords, assert_usable, words, write_report

TURNS = [("Al", "Fine", 1, 2), ("Bo", "Great <b>", 2, 2.4), ("Al", "Yes", 2.4, 3), ("Bo", "Both", 2.4, 3)]
VIDEO = "document.querySelector('video')"


def report_on(video, turns=TURNS):
    records = [ss.Dialogue([(who, said)], id=said, start=start, end=end) for who, said, start, end in turns]
    return write_report([replace(each, row=None) for each in Keywords().answer_window(records)], media=video)


def film(name, seconds):
    return helpers.write_film(name, np.arange(0, seconds, 0.04), [], "libvpx")


def test_a_turn_plays_to_its_end_with_its_own_caption(browser):
    with browser() as page:
        page.goto(report_on(film("my #1 show.webm", 10)))
        page.click("#track .flagged")
        page.wait_for_function(f"() => {VIDEO}.paused && !{VIDEO}.seeking && {VIDEO}.currentTime > 2.3")
        assert page.evaluate(f"{VIDEO}.currentTime") < 2.4 and "Great <b>" in words(page, "#rows .current")
        captions = f"[...{VIDEO}.textTracks[0].activeCues].map((cue) => cue.getCueAsHTML().textContent)"
        assert page.evaluate(captions) == ["Bo: Great <b>"] and page.is_hidden("#unplayable")
        page.click("[aria-label='Play from 00:01']")
        page.wait_for_function(f"() => {VIDEO}.currentTime < 2")


def test_the_timeline_spans_the_video_keeps_bars_apart_and_zooms(browser):
    with browser() as page:
        page.goto(report_on(film("show.webm", 10), [*TURNS, ("Bo", "Over it", 2.5, 2.9)]))
        track, bars = page.locator("#track").bounding_box(), page.locator("#track button")
        boxes = {bar.get_attribute("title").split(": ")[1]: bar.bounding_box() for bar in bars.all()}
        assert abs(boxes["Fine"]["width"] / track["width"] - 0.1) < 0.005  # of ten seconds, though the talk ends at 3
        assert len({boxes[said]["y"] for said in ("Yes", "Both", "Over it")}) == 3
        assert sorted(page.locator(".lane-name").all_inner_texts()) == ["Al", "Bo"] and "Sarcastic" in words(
            page, ".legend"
        )
        assert_usable(page)
        page.click("#zoom-in")
        assert page.locator("#track").bounding_box()["width"] > 1.9 * track["width"]
        page.press("#track [tabindex='0']", "ArrowRight")
        page.keyboard.press("Enter")
        assert "Great" in words(page, "#rows .current")


def test_a_moved_report_warns_of_the_wrong_video_and_takes_another(browser):
    address = report_on(film("show.webm", 10))
    moved = Path("show.webm").rename("moved.webm")
    with browser() as page:
        page.goto(address)
        expect(page.locator("#unplayable")).to_contain_text("has moved")
        page.set_input_files("#copy", film("other.webm", 3))
        expect(page.locator("#unplayable")).to_contain_text("other.webm lasts 00:03")
        page.set_input_files("#copy", moved)
        expect(page.locator("#unplayable")).to_be_hidden()


def test_a_picture_or_a_sound_that_the_browser_can_t_play_is_named(browser):
    frames = np.arange(0, 4, 0.04)
    hevc = helpers.write_film("hevc.mp4", frames, range(4), "libx265")
    ac3 = helpers.write_film("ac3.mkv", frames, range(4), "libvpx")
    with browser() as page:
        for video, notice in ((hevc, "can't show the picture of hevc.mp4"), (ac3, "can't play the sound of ac3.mkv")):
            page.goto(report_on(video))
            expect(page.locator("#unplayable")).to_contain_text(notice)
        page.set_input_files("#copy", film("copy.webm", 4))
        expect(page.locator("#unplayable")).to_be_hidden()
