"""How long the light commands take, and whether `predict` holds its memory flat.

python benchmarks/commands.py data/wits [--run RUN]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median


def run(*words: object) -> tuple[float, float]:
    """Seconds, and peak megabytes on Linux."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "sarcasm_suite", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wits")
    parser.add_argument("--run", help="a small model makes growth easiest to see")
    args = parser.parse_args()
    for words in (["--help"], ["data", "convert", args.wits]):
        print(f"sarcasm {' '.join(words)}: {median(run(*words)[0] for _ in range(5)):.2f} s")
    for number in (2_000, 20_000, 200_000) if args.run else ():
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "in.jsonl")
            with source.open("w") as file:
                file.writelines(
                    json.dumps({"text": f"Asha: Lovely, {n}", "note": "x" * 2000}) + "\n" for n in range(number)
                )
            peak = run("predict", args.run, source, "--out", Path(folder, "out.csv"))[1]
        print(f"sarcasm predict on {number:,} records of 2 kB: {peak:.0f} MB at peak")


if __name__ == "__main__":
    main()
