"""The peak memory of `sarcasm explain-and-classify` on a table, and on one with ten times the rows. Linux only.

python benchmarks/large_table.py [--rows 20000] [--layout posts|dialogues|conversation] [--format csv|jsonl]

The models are the tests' tiny ones, so that anything that grows with the rows shows: two classifiers, an explainer
and a finder of targets. The threshold is set so that about a twentieth of the rows go through all of them.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sarcasm_suite as ss

FIXTURES = Path(__file__).absolute().parent.parent / "tests/fixtures"
MODELS = [
    *("--classifier", FIXTURES / "v2/runs/sarcasm", "--classifier", FIXTURES / "v1/runs/emotion"),
    *("--explainer", FIXTURES / "v2/runs/moses", "--targets", FIXTURES / "v1/runs/msti"),
]
SARCASTIC_SHARE = 0.05
WORDS = ["lovely", "train", "late", "again", "great", "dinner", "rain", "thanks", "so", "the", "my", "just"]


def write_table(path: Path, rows: int, layout: str) -> None:
    """Every row has an id and a text of its own, and a column of 200 characters that only passes through."""
    chance = random.Random(0)
    turn_columns = {"posts": [], "dialogues": ["speaker", "dialogue_id"], "conversation": ["speaker"]}[layout]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", *turn_columns, "text", "note"], extrasaction="ignore")
        writer.writeheader()
        for number in range(rows):
            text = f"{' '.join(chance.choices(WORDS, k=5))} {number}"
            turn = {"speaker": ["Asha", "Ravi"][number % 2], "dialogue_id": number // 4}
            writer.writerow({"id": f"r{number}", "text": text, "note": f"{number:x>200}", **turn})


def analyse(table: Path, out: Path, *options: object) -> tuple[float, float]:
    """Run the command, and return its seconds and its peak megabytes."""
    words = [sys.executable, "-m", "sarcasm_suite", "explain-and-classify", table, *MODELS, "--out", out, *options]
    start = time.perf_counter()
    beside_bases = FIXTURES / "v2"  # where the adapters find the networks that they are built on
    with subprocess.Popen(list(map(str, words)), cwd=beside_bases, stderr=subprocess.PIPE, text=True) as process:
        told = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(told)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000, help="of the smaller table")
    parser.add_argument("--layout", choices=["posts", "dialogues", "conversation"], default="posts")
    parser.add_argument("--format", choices=["csv", "jsonl"], default="csv", help="of the results")
    args = parser.parse_args()

    table = folder / "in.csv"
    write_table(table, 400, args.layout)
    analyse(table, folder / "trial.jsonl", "--threshold", 1)
    chances = sorted((result.sarcasm_probability for result in ss.read(folder / "trial.jsonl")), reverse=True)
    threshold = chances[int(SARCASTIC_SHARE * len(chances))]
    print(f"About {sum(chance >= threshold for chance in chances) / len(chances):.0%} of the rows are explained.")

    peaks = []
    for rows in (args.rows, 10 * args.rows):
        write_table(table, rows, args.layout)
        seconds, peak = analyse(table, folder / f"{rows}.{args.format}", "--threshold", threshold)
        peaks.append(peak)
        print(f"{rows:,} rows: {peak:,.0f} MB at peak, in {seconds:.0f} s")
    print(f"Ten times the rows take {peaks[1] / peaks[0]:.3f} times the memory.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
