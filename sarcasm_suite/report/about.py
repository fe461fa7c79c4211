"""What a page says of how its results were made: the input, the models, the threshold and the notices."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sarcasm_suite.records import Findings, Record
from sarcasm_suite.report.answers import DEFAULT_THRESHOLD
from sarcasm_suite.starters import FlagPrecision, flag_precision

_FOR_ONE_TASK = re.compile(r"(?s)(?P<remark>.*), for (?P<task>[\w-]+)(?P<count>: [\d,]+\.)")


@dataclass
class About:
    """What stands above a report's rows. It is read once the last row is written, so it can be filled in until then.

    Attributes:
        reading: How the input was understood, such as "80 posts from the column 'review'."
        models: The model that did each job.
        threshold: The probability from which a row is sarcastic.
        warnings: What was logged on the way.
        caution: What no reader may miss, such as that the models are toys.
        media: The video or recording whose turns the rows are.
    """

    title: str
    reading: str = ""
    models: Mapping[str, str] = field(default_factory=dict)
    threshold: float = DEFAULT_THRESHOLD
    warnings: Sequence[str] = ()
    caution: str = ""
    media: Path | None = None

    @classmethod
    def of_stored(cls, title: str, results: Sequence[Record]) -> Self:
        """Tell from results that were read from a file how they were made."""
        findings = Findings()
        for result in results:
            if result.error is None:
                findings.note(result, Counter())
        models = next((result.models for result in results if result.models), {})
        return cls(title, findings.summary() if findings.nouns else "", models, _threshold_of(results))

    @property
    def precision(self) -> FlagPrecision | None:
        """How often the sarcasm classifier's flags were right in its test, if it is a starter."""
        return flag_precision(self.models.get("sarcasm", ""))

    @property
    def notices(self) -> list[str]:
        """The warnings, each once. Those that differ only in their task are one."""
        tasks_of: dict[tuple[str, str], list[str]] = {}
        for warning in dict.fromkeys(self.warnings):
            if found := _FOR_ONE_TASK.fullmatch(warning):
                tasks_of.setdefault((found["remark"], found["count"]), []).append(found["task"])
            else:
                tasks_of[warning, ""] = []
        return [
            f"{remark}, for {', '.join(tasks)}{count}" if tasks else remark
            for (remark, count), tasks in tasks_of.items()
        ]


def _threshold_of(results: Sequence[Record]) -> float:
    """Return the default threshold if the model's labels agree with it, and otherwise the one that they show."""
    chances: dict[bool | None, list[float]] = {True: [], False: [], None: []}
    for result in results:
        if not result.reviewed and result.sarcasm_probability is not None:
            chances[result.sarcastic].append(result.sarcasm_probability)
    lowest_flagged, highest_other = min(chances[True], default=1.0), max(chances[False], default=0.0)
    if highest_other <= DEFAULT_THRESHOLD <= lowest_flagged or highest_other > lowest_flagged:
        return DEFAULT_THRESHOLD
    return lowest_flagged
