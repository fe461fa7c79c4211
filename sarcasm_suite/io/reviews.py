"""A table's records together with the review that lies beside its file. The file itself is never written here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sarcasm_suite.io.review_log import Action, LogEntry, ReviewLog, log_path, reading_log, writing_log
from sarcasm_suite.io.review_matching import RowFinder, identity_of
from sarcasm_suite.records import Broken, Fields, Record, decisions


class Review:
    """The decisions on a table's rows, which are named by their positions. It serves one thread at a time.

    A row that is marked as reviewed in the file itself counts as decided there. That is taken to be newer than the
    log's decisions, until the log has it too.
    """

    def __init__(self, table: Path, records: Sequence[Record]) -> None:
        self._table, self._records = table, records
        self._forget()
        self.catch_up()

    def __len__(self) -> int:
        return len(self._records)

    def record(self, position: int) -> Record:
        """Return a row with its latest decision applied."""
        entries = self.history(position)
        if not entries or self._file_is_newer(position):
            return self._records[position]
        return decisions.with_decision(self._records[position], entries[-1].answers)

    def history(self, position: int) -> list[LogEntry]:
        """Return a row's entries, oldest first."""
        return self._entries[self._history_at[position]] if position in self._history_at else []

    def count_without_row(self) -> int:
        """Return how many of the standing decisions are on rows that the table no longer has."""
        placed = set(self._history_at.values())
        return sum(own[-1].answers is not None for history, own in self._entries.items() if history not in placed)

    def catch_up(self) -> None:
        """Take in what has been added to the log, by this process or another."""
        with reading_log(self._table) as log:
            self._take_in(log)

    @contextmanager
    def transaction(self) -> Iterator[ReviewLog]:
        """Yield the log for ``decide`` or ``undo``. Within the block this review is up to date, and stays so."""
        with writing_log(self._table) as log:
            self._take_in(log)
            yield log
        self.catch_up()

    def decide(self, log: ReviewLog, position: int, correction: decisions.Correction) -> None:
        answers = decisions.decide(self.record(position), correction, self._standing(position))
        self._add(log, position, "decide", answers)

    def undo(self, log: ReviewLog, position: int) -> None:
        """Take back a row's latest decision, so that the one before it counts again."""
        if standing := self._standing(position):
            self._add(log, position, "undo", standing[-2] if len(standing) > 1 else None)

    def import_from_file(self) -> None:
        """Copy to the log each review that only the file has."""
        with self.transaction() as log:
            for position in range(len(self)):
                self._import(log, position)

    def _add(self, log: ReviewLog, position: int, action: Action, answers: Fields | None) -> None:
        log.add(self._import(log, position), action, identity_of(self._records[position]), answers)

    def _import(self, log: ReviewLog, position: int) -> int | None:
        """Copy a row's review from the file, if it is news. Return the number of the row's history, if it has one."""
        history, record = self._history_at.get(position), self._records[position]
        if self._file_is_newer(position):
            return log.add(history, "import", identity_of(record), decisions.answers_of(record))
        return history

    def _file_is_newer(self, position: int) -> bool:
        record, entries = self._records[position], self.history(position)
        if not record.reviewed:
            return False
        known = [entry for entry in entries if entry.action == "import"][-1:]
        if record.before_review:  # a download that took the file's place may be behind the log
            known = entries
        answers = decisions.answers_of(record)
        return not any(entry.answers is not None and decisions.are_alike(answers, entry.answers) for entry in known)

    def _standing(self, position: int) -> list[Fields]:
        """Return the row's decisions that haven't been taken back, oldest first."""
        standing: list[Fields] = []
        for entry in self.history(position):
            standing = standing[:-1] if entry.action == "undo" else [*standing, entry.answers or {}]
        if self._file_is_newer(position):
            standing.append(decisions.answers_of(self._records[position]))
        return standing

    def _forget(self) -> None:
        self._finder = RowFinder(self._records)
        self._entries: dict[int, list[LogEntry]] = defaultdict(list)  # by the number of their history
        self._history_at: dict[int, int] = {}
        self._latest: LogEntry | None = None

    def _take_in(self, log: ReviewLog | None) -> None:
        new = log.entries_from(self._latest.number if self._latest else 0) if log else []
        if self._latest and new[:1] != [self._latest]:  # the log has been removed, or replaced by another
            self._forget()
            self._take_in(log)
            return
        if not (new := new[1:] if self._latest else new):
            return
        is_new = {entry.history for entry in new if entry.history not in self._entries}
        for entry in new:
            self._entries[entry.history].append(entry)
        self._latest = new[-1]
        newest_first = sorted(is_new, key=lambda history: -self._entries[history][-1].number)
        positions = self._finder.place({history: self._entries[history][-1].row for history in newest_first})
        self._history_at |= {position: history for history, position in positions.items()}


def with_review(items: Iterable[Record | Broken], table: Path, remarks: Counter[str]) -> Iterator[Record | Broken]:
    """Yield what was read from a file, with its review applied. Only a file that has one is held in memory."""
    if not log_path(table).exists():
        yield from items
        return
    everything = list(items)
    review = Review(table, [item for item in everything if not isinstance(item, Broken)])
    if lost := review.count_without_row():
        remarks[f"Decisions in {log_path(table).name} that aren't used, as their row is gone or reworded"] += lost
    reviewed = map(review.record, range(len(review)))
    yield from (item if isinstance(item, Broken) else next(reviewed) for item in everything)
