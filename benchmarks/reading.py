"""How reading grows with its input, and what a workbook that overstates its size costs.

python benchmarks/reading.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import openpyxl


def measure(title: str, *command: object) -> None:
    began = time.perf_counter()
    words = [sys.executable, "-m", "sarcasm_suite", *map(str, command)]
    _, status, usage = os.wait4(subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    outcome = {0: "read", 2: "refused"}[os.waitstatus_to_exitcode(status)]
    print(f"{title}: {outcome} in {time.perf_counter() - began:.1f} s and {usage.ru_maxrss / 1000:,.0f} MB")


def dialogue(number: int) -> dict[str, object]:
    turns = [f"Al: question {number}", f"Bo: answer {number}"]
    times = {"group": "one episode", "start": 3 * number, "end": 3 * number + 2}
    return {"id": number, "split": ["train", "train", "val", "test"][number % 4], "turns": turns, **times}


def main(folder: Path) -> None:
    for size in (5_000, 50_000):
        (folder / "a.jsonl").write_text("".join(json.dumps(dialogue(n)) + "\n" for n in range(size)))
        measure(f"data check, {size:,} dialogues", "data", "check", folder / "a.jsonl")
    for size in (2_000, 20_000):
        (folder / "a.json").write_text("".join(json.dumps(dialogue(n), indent=1) for n in range(size)))
        measure(f"concatenated JSON, {size:,} records", "data", "convert", folder / "a.json")
    book = openpyxl.Workbook()
    for cell, text in (("A1", "text"), ("A2", "Lovely"), ("XFD1048576", "stray")):
        book.active[cell] = text
    book.save(folder / "a.xlsx")
    for path in (folder / "a.xlsx", *map(Path, sys.argv[1:])):
        measure(f"workbook {path.name}", "data", "convert", path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
