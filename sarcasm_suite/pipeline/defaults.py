"""The models that are used when none is named."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

from sarcasm_suite._utils.hub import HubError
from sarcasm_suite._utils.notices import log
from sarcasm_suite.starters import STARTERS
from sarcasm_suite.storage.runs import newest_runs

T = TypeVar("T")

JOBS = {"moses": "explanations", "msti": "targets"}


def load_defaults(load: Callable[[str, str | Path], T], runs: Path, without: Collection[str] = ()) -> dict[str, T]:
    """For each task, the newest run on real data, else the starter, else the newest run on the sample.

    ``load`` takes the task and the model. A starter whose base can't be fetched is passed over, with a notice.
    """
    real, sample = ({task: run.folder for task, run in newest_runs(runs, own).items()} for own in (False, True))
    found, used, failures = {}, [], []
    for task in (task for task in STARTERS | real | sample if task not in without):
        for source in filter(None, [real[task]] if task in real else [STARTERS.get(task), sample.get(task)]):
            try:
                found[task] = load(task, source)
            except HubError as error:
                if source != STARTERS.get(task):
                    raise
                failures.append(error)
            else:
                used.append(f"{source} for {JOBS.get(task, task)}")
                break
    if not found.keys() - {"msti"}:
        raise HubError("\n".join(map(str, failures)))
    for failure in failures:
        log.warning(f"Passing over a starter. {failure}")
    log.warning(f"Using {', '.join(used)}.")
    return found
