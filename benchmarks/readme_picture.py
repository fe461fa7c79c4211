"""Take the README's picture: the starters' report on the made-up reviews that the server offers as its example.

python benchmarks/readme_picture.py [--report FILE.html]

It needs Playwright and Chromium. The report is kept if it is named, and isn't made again if it exists.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
REVIEWS = ROOT / "sarcasm_suite/serve/example-reviews.csv"
PICTURE = ROOT / "docs/demo.png"
WIDTH, ROWS_SHOWN = 1120, 2


def photograph(report: Path, picture: Path) -> None:
    """Show the top of the report, and its first sarcastic rows."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 2400})
        page.goto(report.absolute().as_uri())
        page.select_option("#show", "hits")
        last = page.locator("#rows article").nth(ROWS_SHOWN - 1).bounding_box()
        page.screenshot(path=picture, clip={"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + 9})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report = args.report or Path(folder, "report.html")
        if not report.exists():
            flags = ["--columns", "text=review", "--themes", "--report", report]
            command = [sys.executable, "-m", "sarcasm_suite", "explain-and-classify", REVIEWS, *flags]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        photograph(report, PICTURE)
    print(f"Wrote {PICTURE}.")


if __name__ == "__main__":
    main()
