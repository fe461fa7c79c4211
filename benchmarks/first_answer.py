"""How long a new process takes to give its first answer, and its peak memory, with the bases downloaded.

python benchmarks/first_answer.py

Times are given in imports: that of `from transformers import RobertaModel` in a new process, in the same round.
Each figure is the median of the rounds. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from statistics import median
from typing import NamedTuple

TEXT = r"Mia: The plumber has cancelled again.\nJo: Great, I love this plumber. So reliable."


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def run(arguments: list[str], cache: str) -> tuple[Cost, bytes]:
    """Return what a Python process costs, and its output."""
    start, environment = time.perf_counter(), os.environ | {"SARCASM_CACHE": cache}
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.PIPE, stderr=errors)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(errors.read().decode())
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9), output


def answer(flags: list[str], cache: str) -> Cost:
    """With a threshold of 0 the text is sarcastic whatever the weights, so every model is needed."""
    command = ["-m", "sarcasm_suite", "explain-and-classify", "--text", TEXT, "--threshold", "0", "--device", "cpu"]
    cost, output = run([*command, *flags], cache)
    if not json.loads(output)["explanation"]:
        raise SystemExit("The text wasn't explained.")
    return cost


def one_round(variants: dict[str, list[str]]) -> dict[str, Cost]:
    costs = {"import": run(["-c", "from transformers import RobertaModel"], "")[0]}
    for name, flags in variants.items():
        with tempfile.TemporaryDirectory() as cache:
            costs[f"{name}, nothing converted"] = answer(flags, cache)
            costs[f"{name}, later"] = answer(flags, cache)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--small", action="store_true", help="leave the large explainer out")
    args = parser.parse_args()
    variants = {"--small": ["--small"]} | ({} if args.small else {"default": []})
    rounds = [one_round(variants) for _ in range(args.rounds)]
    for name in rounds[0]:
        seconds, gigabytes = map(median, zip(*(costs[name] for costs in rounds), strict=True))
        imports = median(costs[name].seconds / costs["import"].seconds for costs in rounds)
        print(f"{name:28}{seconds:6.1f} s{imports:6.1f} imports{gigabytes:6.1f} GB")


if __name__ == "__main__":
    main()
