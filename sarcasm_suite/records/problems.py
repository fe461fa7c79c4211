"""What reading found wrong: records that are broken, and faults that were repaired."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sarcasm_suite._utils.notices import count, log, log_counts
from sarcasm_suite.errors import SarcasmError, some
from sarcasm_suite.records.types import OUR_EXTRAS, Record

_MOST_LISTED = 50


@dataclass(frozen=True)
class Broken:
    """A record that can't be used. It keeps its place in a prediction file."""

    where: str
    cause: str
    id: str = ""
    split: str | None = None

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.where, self.id and f"id {self.id}"]))
        return f"{place}: {self.cause}"

    def to_dict(self, relative_to: object = None) -> dict[str, Any]:
        return {"id": self.id, "error": f"{self.where}: {self.cause}".removeprefix(": ")}


@dataclass
class Findings:
    """Collects problems, so that they are reported together."""

    broken: list[Broken] = field(default_factory=list)
    repairs: Counter[str] = field(default_factory=Counter)
    unused: dict[str, None] = field(default_factory=dict)  # the columns that only pass through, in order

    def note(self, item: Record | Broken, repairs: Counter[str], is_public: bool = False) -> None:
        """Take in what was read, and what had to be repaired on the way to it."""
        self.repairs.update(repairs)
        if isinstance(item, Broken):
            self.broken.append(item)
        elif not is_public and len(self.unused) < _MOST_LISTED:
            self.unused |= dict.fromkeys(name for name in item.extra if name not in OUR_EXTRAS)

    def settle(self, skip_invalid: bool) -> None:
        """Count the repairs aloud. Broken records are an error, unless they may be skipped."""
        refuse(self.broken, skip_invalid)
        log_counts(self.repairs)
        if self.unused:
            log.info(
                f"Columns that no model reads, and that pass through: {some(self.unused)}. "
                "--columns FIELD=NAME reads one as context, speaker or labels.TASK."
            )


def refuse(broken: Sequence[Broken], skip_invalid: bool) -> None:
    """Raise one error that lists all the broken records, or warn that they are skipped."""
    if not broken:
        return
    lines = [f"  {each}" for each in broken[:_MOST_LISTED]]
    if len(broken) > _MOST_LISTED:
        lines.append(f"  ... and {len(broken) - _MOST_LISTED:,} more; `sarcasm data check --json` lists them all.")
    listing = "\n".join(lines)
    if not skip_invalid:
        raise SarcasmError(
            f"{count(len(broken), 'broken record')}:\n{listing}\nFix them, or pass --skip-invalid to go on without."
        )
    log.warning(f"Skipping {count(len(broken), 'broken record')}:\n{listing}")
