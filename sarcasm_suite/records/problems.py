"""What reading found: how the input was understood, the records that are broken, and the faults that were repaired."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sarcasm_suite._utils.notices import count, log, log_counts
from sarcasm_suite.errors import SarcasmError, argument, some
from sarcasm_suite.records import columns
from sarcasm_suite.records.parts import Kind, Turn
from sarcasm_suite.records.rows import Row
from sarcasm_suite.records.types import Dialogue, Post, Record

_MOST_LISTED = 50
ADDED_BY_READERS = frozenset({"line", "turn id"})


@dataclass(frozen=True)
class Broken:
    """An input that no model can be given. Its row still comes back, with a note in place of an answer.

    ``is_fault`` is false where the user has nothing to mend, as for a row with no text.
    """

    where: str
    cause: str
    id: str = ""
    split: str | None = None
    row: Row | None = field(default=None, compare=False, repr=False)
    is_fault: bool = True

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.where, self.id and f"id {self.id}"]))
        return f"{place}: {self.cause}"

    def as_result(self, kind: Kind = "dialogues") -> Record:
        """Return the record that takes this input's place among the results."""
        note = f"{self.where}: {self.cause}" if self.where and self.is_fault else self.cause
        if kind == "posts":
            return Post("", id=self.id, row=self.row, error=note, analysis_note=note)
        return Dialogue([Turn("", "")], id=self.id, row=self.row, error=note, analysis_note=note)


@dataclass
class Findings:
    """Collects what a pass over an input finds, so that it is all told together."""

    broken: list[Broken] = field(default_factory=list)
    repairs: Counter[str] = field(default_factory=Counter)
    unused: dict[str, None] = field(default_factory=dict)  # the columns that only pass through, in order
    moved: dict[str, None] = field(default_factory=dict)  # the columns whose names results need for their own
    columns: Mapping[str, str] = field(default_factory=dict)  # the column that each field was read from
    nouns: Counter[str] = field(default_factory=Counter)  # how many posts, turns and dialogues there were
    blank: int = 0

    def note(self, item: Record | Broken, repairs: Counter[str], is_public: bool = False) -> None:
        """Take in what was read, and what had to be repaired on the way to it."""
        self.repairs.update(+repairs)
        if isinstance(item, Broken):
            self.broken += [item] if item.is_fault else []
            self.blank += not item.is_fault
            return
        if item.row and not self.nouns:
            self.columns = item.row.table.columns
            self.moved = dict.fromkeys(name for name in item.row.cells if columns.is_ours(name))
        self.nouns[_noun(item)] += 1
        if not is_public and len(self.unused) < _MOST_LISTED:
            self.unused |= dict.fromkeys(name for name in item.extra if name not in ADDED_BY_READERS)

    def summary(self) -> str:
        """Return the line that says how the input was understood, such as "80 posts from the column 'review'."."""
        line = " and ".join(count(number, noun) for noun, number in self.nouns.items())
        if words := self.columns.get("turns") or self.columns.get("text"):
            line += f" from the column {words!r}"
        roles = {"speaker": "speakers", "context": "context", "dialogue_id": "conversations"}
        if others := [f"{role} from {self.columns[name]!r}" for name, role in roles.items() if name in self.columns]:
            line += f", with {' and '.join(others)}"
        if self.blank:
            line += f"; {count(self.blank, 'row')} without text"
        if unused := [name for name in self.unused if name not in self.columns.values() and name != "text"]:
            line += f". Columns that no model reads, and that pass through: {some(unused)}"
        return f"{line}."

    def warnings(self) -> list[str]:
        if not self.moved:
            return []
        return [f"Results have columns of their own called {some(self.moved)}, so yours come back as input_<name>."]

    def notices(self) -> list[str]:
        """Return the repairs and the warnings, for a caller who doesn't see the log."""
        return [f"{remark}: {number:,}." for remark, number in self.repairs.items() if number] + self.warnings()

    def settle(self, skip_invalid: bool, is_data_set: bool = False) -> None:
        """Tell what was found. Broken records are an error, unless they may be skipped.

        A data set that has only our own fields involved no guess, and gets no summary.
        """
        refuse(self.broken, skip_invalid)
        log_counts(self.repairs)
        for warning in self.warnings():
            log.warning(warning)
        is_guessed = self.unused or self.columns.get("text", "text") != "text"
        if self.nouns and (is_guessed or not is_data_set):
            log.info(self.summary())


def _noun(record: Record) -> str:
    if record.row and record.row.turn and not record.row.table.is_results:
        return "turn"
    turns = record.spoken()
    return "dialogue" if len(turns) > 1 or turns[0].speaker else "post"


def refuse(broken: Sequence[Broken], skip_invalid: bool) -> None:
    """Raise one error that lists all the broken records, or warn that they are skipped."""
    if not broken:
        return
    lines = [f"  {each}" for each in broken[:_MOST_LISTED]]
    if len(broken) > _MOST_LISTED:
        lines.append(f"  ... and {len(broken) - _MOST_LISTED:,} more; `sarcasm data check --json` lists them all.")
    listing = "\n".join(lines)
    if not skip_invalid:
        remedy = f"Fix them, or go on without them: {argument('skip_invalid')}."
        raise SarcasmError(f"{count(len(broken), 'broken record')}:\n{listing}\n{remedy}")
    log.warning(f"Skipping {count(len(broken), 'broken record')}:\n{listing}")
