"""All the labels of sincere tweets, beside another checkout of this package.

git worktree add ../release 2f9876c
python benchmarks/all_labels.py data/isarcasm ../release

Each side runs its own starters in a process of its own, which has loaded them before the clock starts. The other
checkout's conversions are kept in its folder, since they take minutes.
"""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from turns import announce, race


def use_checkout(folder: Path) -> None:
    sys.path.insert(0, str(folder))
    os.environ["SARCASM_CACHE"] = str(folder / ".conversions")
    import sarcasm_suite as ss

    assert Path(ss.__file__).is_relative_to(folder), f"{folder} isn't a checkout"


def label(texts: list[str]) -> list[list[str]]:
    """Return the tasks that each text has a label for. The package is imported here, from this process's checkout."""
    import sarcasm_suite as ss

    records = [ss.Dialogue([("", text)]) for text in texts]
    return [sorted(each.labels or ()) for each in ss.analyse(records, explainer=None, targets=None, device="cpu")]


def label_in(process: ProcessPoolExecutor, texts: list[str]) -> list[list[str]]:
    return process.submit(label, texts).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rows", type=int, default=1000)
    args = parser.parse_args()

    import sarcasm_suite as ss

    announce()
    texts = [" ".join(post.text.split()) for post in ss.read(args.data, "test") if not post.labels["sarcasm"]]
    spawn = multiprocessing.get_context("spawn")
    with (
        ProcessPoolExecutor(1, spawn) as ours,
        ProcessPoolExecutor(1, spawn, use_checkout, (args.checkout.resolve(),)) as other,
    ):
        contenders = {"ours": partial(label_in, ours), str(args.checkout): partial(label_in, other)}
        for name, tasks in race(contenders, texts[: args.rows]).items():
            print(f"{name:28}{sum(map(bool, tasks)):,} rows with {', '.join(max(tasks, key=len))}")


if __name__ == "__main__":
    main()
