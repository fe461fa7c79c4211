"""How quickly a report of 20,000 rows opens and filters, and whether every turn of a long episode can be clicked.

python benchmarks/report.py [--rows 20000] [--minutes 40]

The results are made up, since only the page is timed. It needs Playwright and Chromium.
"""

import argparse
import csv
import random
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from fractions import Fraction
from importlib import resources
from pathlib import Path
from statistics import median

import av
import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright

import sarcasm_suite as ss
from sarcasm_suite.io import Reader, records_from
from sarcasm_suite.report.about import About
from sarcasm_suite.report.pages import prediction_report

REPEATS = 3
CLICKABLE_PIXELS = 8
SPEAKERS = ("Asha", "Ravi", "Mia", "Jo", "Leo", "Nina", "Tom", "Sam")
THEMES = ("Battery", "Delivery", "App", "Customer service", None)

# Each gives the seconds until the browser has drawn the next frame.
DRAWN = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
SINCE_OPENING = f"async () => {{ {DRAWN}; return performance.now() / 1000; }}"
AFTER_CHANGE = f"""async ([selector, value]) => {{
    const [control, start] = [document.querySelector(selector), performance.now()];
    if (value === null) control.click();
    else Object.assign(control, {{ value }}).dispatchEvent(new Event("input"));
    {DRAWN};
    return (performance.now() - start) / 1000;
}}"""
CHANGES = {
    "search": ("#search", "battery lasts"),
    "the sarcastic rows": ("#show", "hits"),
    "a bar of the chart": ("#rates .bar", None),
    "sort by date": ("#order", "column date down"),
    "sort by price": ("#order", "column price up"),
}
# Scroll to each bar and click whatever stands at its middle. Count those whose own turn is then the current one.
CLICK_EVERY_BAR = """(fewestPixels) => {
    const bars = [...document.querySelectorAll("#track button")];
    const works = (bar) => {
        bar.scrollIntoView({ block: "nearest", inline: "center" });
        const { x, y, width, height } = bar.getBoundingClientRect();
        document.elementFromPoint(x + width / 2, y + height / 2).click();
        return width >= fewestPixels && bar.title.includes(document.querySelector(".current .said").lastChild.data);
    };
    return [bars.filter(works).length, bars.length];
}"""


def answered(record: ss.Dialogue, chance: random.Random) -> ss.Dialogue:
    sarcasm = round(chance.betavariate(0.6, 1.8), 4)
    labels = {"sarcasm": int(sarcasm >= 0.5), "sentiment": "negative", "emotion": "anger", "humour": 0}
    scores = {
        "sarcasm": {"0": 1 - sarcasm, "1": sarcasm},
        "sentiment": {"negative": 0.7, "neutral": 0.2, "positive": 0.1},
        "emotion": {"anger": 0.6, "joy": 0.4},
        "humour": {"0": 0.8, "1": 0.2},
    }
    record = replace(record, labels=labels, scores=scores, surface_sentiment="positive")
    if not record.sarcastic:
        return record
    explanation = "The writer is annoyed that the product failed so soon after it was bought."
    return replace(
        record, explanation=explanation, targets=[ss.Span(0, 4, record.text[:4])], theme=chance.choice(THEMES)
    )


def reviews(number: int, chance: random.Random) -> Iterator[ss.Dialogue]:
    example = resources.files("sarcasm_suite.serve").joinpath("example-reviews.csv").read_text("utf-8")
    examples = list(csv.DictReader(example.splitlines()))
    rows = [
        chance.choice(examples)
        | {
            "review": " ".join(each["review"] for each in chance.sample(examples, 3)),
            "date": f"{date(2023, 1, 1) + timedelta(chance.randrange(900)):%m/%d/%Y}",
            "price": f"${chance.uniform(5, 2000):,.2f}",
        }
        for _ in range(number)
    ]
    records = records_from(pd.DataFrame(rows), Reader("dialogues", {"text": "review"}))
    return (answered(record, chance) for record in records)


def turns(seconds: int, chance: random.Random) -> Iterator[ss.Dialogue]:
    """Turns of 0.3 to 5 seconds. Most touch the one before, and some overlap it."""
    start, number = 0.0, 0
    while (end := round(start + chance.uniform(0.3, 5), 2)) < seconds:
        number += 1
        turn = ss.Dialogue([(chance.choice(SPEAKERS), f"Line {number}.")], id=str(number), start=start, end=end)
        yield answered(turn, chance)
        start = chance.choice([start, end, end, end, end + 0.5])


def write_blank_video(path: Path, seconds: int) -> None:
    with av.open(path, "w") as file:
        track = file.add_stream("libvpx", 1, width=32, height=32)
        for second in range(seconds):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            frame.pts, frame.time_base = second, Fraction(1)
            file.mux(track.encode(frame))
        file.mux(track.encode())


def write_report(path: Path, results: Iterable[ss.Dialogue], video: Path | None = None) -> None:
    with prediction_report(path, About("Benchmark", media=video)) as rows:
        for result in results:
            rows.add(result)


def time_table(browser: Browser, path: Path) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in ("open", *CHANGES)}
    for _ in range(REPEATS):
        with browser.new_page() as page:
            page.goto(path.as_uri(), timeout=0)
            seconds["open"].append(page.evaluate(SINCE_OPENING))
            page.wait_for_timeout(1000)  # as a reader looks at the top first
            for name, change in CHANGES.items():
                seconds[name].append(page.evaluate(AFTER_CHANGE, change))
                page.evaluate("document.querySelector('#chips .link')?.click()")
    for name, own in seconds.items():
        print(f"  {name}: {median(own):.2f} s")


def click_episode(browser: Browser, path: Path) -> None:
    with browser.new_page() as page:
        page.goto(path.as_uri())
        while page.is_enabled("#zoom-in"):
            page.click("#zoom-in")
        clicked, total = page.evaluate(CLICK_EVERY_BAR, CLICKABLE_PIXELS)
    print(f"  zoomed in, {clicked:,} of {total:,} bars are {CLICKABLE_PIXELS} px or wider, and open their own turn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--minutes", type=int, default=40)
    args = parser.parse_args()
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        table, episode, video = (Path(folder, name) for name in ("table.html", "episode.html", "episode.webm"))
        write_report(table, reviews(args.rows, chance))
        print(f"{args.rows:,} rows, in {table.stat().st_size / 1e6:.0f} MB; the median of {REPEATS}:", flush=True)
        time_table(browser, table)
        write_blank_video(video, 60 * args.minutes)
        write_report(episode, turns(60 * args.minutes, chance), video)
        print(f"An episode of {args.minutes} minutes:", flush=True)
        click_episode(browser, episode)


if __name__ == "__main__":
    main()
