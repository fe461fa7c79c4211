"""The field's ways to divide a data set: folds, and stratified, grouped and held-out splits."""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sarcasm_suite._utils.notices import log
from sarcasm_suite.data.fold_files import read_folds
from sarcasm_suite.data.splits import by_split, distinct_ids, make_splits
from sarcasm_suite.errors import SarcasmError, some, unknown
from sarcasm_suite.records import Label, Record, as_dialogue, values
from sarcasm_suite.records.schema import with_label


@dataclass(frozen=True)
class Protocol:
    """``folds`` is a number, or a file of each fold's test ids. ``hold_out`` is ``FIELD=VALUE``, for the test split.

    Records with one value of ``group_by`` stay together, and each split gets its share of the classes of ``stratify``.
    """

    folds: int | str | Path | None = None
    hold_out: Sequence[str] = ()
    group_by: str | None = "group"
    stratify: str | None = None
    only: str | None = None  # a field that a record must have, such as video
    val: float = 0.1
    test: float = 0.1
    seed: int = 0

    def divide(self, records: Sequence[Record]) -> list[list[Record]]:
        """For each fold, every record with its split."""
        if self.folds is not None and self.hold_out:
            raise SarcasmError("Give --folds or --hold-out, and not both.")
        records = [replace(each, id=id) for each, id in zip(records, distinct_ids(records), strict=True)]
        tests = read_folds(Path(self.folds), records) if isinstance(self.folds, str | Path) else None
        for name in filter(None, (self.only, self.stratify, None if self.group_by == "group" else self.group_by)):
            _require_field(records, name)
        records = [each for each in records if not self.only or field_of(each, self.only)]
        if self.hold_out:
            tests = [{id for condition in self.hold_out for id in _matching(records, condition)}]
        elif isinstance(self.folds, int):
            tests = self._parts(records, self.folds)
        folds = [self._around(records, ids) for ids in tests] if tests else [self._by_shares(records, self.test)]
        for number, fold in enumerate(folds, 1):
            warn_of_absent_classes(fold, f" of fold {number}" * (len(folds) > 1))
        return folds

    def _around(self, records: Sequence[Record], test: Collection[str]) -> list[Record]:
        rest = [each for each in records if each.id not in test]
        if not rest:
            raise SarcasmError("Every record would be held out, which leaves none to train on.")
        can_group = len(set(self._groups(rest))) * self.val >= 1  # or validation would take too large a share
        divided = {each.id: each for each in (self if can_group else replace(self, group_by=None))._by_shares(rest, 0)}
        return [divided.get(each.id) or replace(each, split="test") for each in records]

    def _by_shares(self, records: Sequence[Record], test: float) -> list[Record]:
        shares = {"train": 1 - self.val - test, "val": self.val, "test": test}
        grouped = [replace(each, group=group) for each, group in zip(records, self._groups(records), strict=True)]
        splits = {each.id: each.split for each in make_splits(grouped, shares, self.seed)}
        if self.stratify:
            splits = self._stratified(records, shares)
        return [replace(each, split=splits[each.id]) for each in records]

    def _stratified(self, records: Sequence[Record], shares: Mapping[str, float]) -> dict[str, Any]:
        """Whole groups in the place where each class is nearest to its shares: make_splits on each main class."""
        members: dict[str, list[Record]] = {}
        for record, group in zip(records, self._groups(records), strict=True):
            members.setdefault(group, []).append(replace(record, group=group))
        strata: dict[str, list[list[Record]]] = {}
        for own in members.values():
            strata.setdefault(Counter(self._classes(own)).most_common(1)[0][0], []).append(own)
        splits: dict[str, Any] = dict.fromkeys((each.id for each in records), "train")
        for groups in strata.values():
            if len(groups) >= sum(share > 0 for share in shares.values()):
                divided = make_splits([each for own in groups for each in own], shares, self.seed)
                splits |= {each.id: each.split for each in divided}
        if absent := [name for name, share in shares.items() if share > 0 and name not in splits.values()]:
            raise SarcasmError(f"There are too few groups to stratify a {absent[0]} split. Try --no-groups.")
        return splits

    def _parts(self, records: Sequence[Record], number: int) -> list[set[str]]:
        from sklearn.model_selection import StratifiedGroupKFold

        groups = self._groups(records)
        if not 2 <= number <= len(set(groups)):
            raise SarcasmError(
                f"--folds is from 2 to the number of groups, which is {len(set(groups))}. "
                "--no-groups divides record by record."
            )
        try:
            with warnings.catch_warnings(action="ignore"):  # of a rare class, which we name ourselves
                splitter = StratifiedGroupKFold(number, shuffle=True, random_state=self.seed % 2**32)
                parts = [
                    {records[n].id for n in own} for _, own in splitter.split(groups, self._classes(records), groups)
                ]
        except ValueError:
            raise SarcasmError(f"No class of {self.stratify} has a record for each of {number} folds.") from None
        if not all(parts):
            raise SarcasmError(f"The groups are too uneven for {number} folds. Ask for fewer, or give --no-groups.")
        return parts

    def _groups(self, records: Sequence[Record]) -> list[str]:
        return [(self.group_by and field_of(each, self.group_by)) or f"\0{each.id}" for each in records]

    def _classes(self, records: Sequence[Record]) -> list[str]:
        return [field_of(each, self.stratify) if self.stratify else "" for each in records]


def field_of(record: Record, name: str) -> str:
    """A field, a label, the last speaker or one of the user's columns, as text. It is empty if the record has none."""
    name = {"show": "group", "episode": "group"}.get(name, name) if name not in record.extra else name
    if name == "speaker" and name not in record.extra:
        return as_dialogue(record).turns[-1].speaker.casefold()
    labels = record.labels or {}
    return values.key(labels.get(name.removeprefix("labels."), record.extra.get(name, vars(record).get(name))))


def warn_of_absent_classes(records: Sequence[Record], where: str = "") -> None:
    def classes(own: Sequence[Record], task: str) -> set[Label]:
        return {name for each in own for name in values.classes((with_label(each, task).labels or {}).get(task))}

    for task in dict.fromkeys(task for record in records for task in record.labels or ()):
        for split, own in by_split(records).items():
            if absent := classes(records, task) - classes(own, task):
                log.warning(
                    f"The {split} split{where} has no record whose {task} is {some(sorted(map(str, absent)))}. "
                    f"--stratify {task}, with --no-groups if groups are few, shares the classes out."
                )


def _require_field(records: Sequence[Record], name: str) -> None:
    if not any(field_of(each, name) for each in records):
        known = {key for each in records for key in ("group", "speaker", *each.extra, *(each.labels or ()))}
        raise unknown("field of these records", name, known - {name})


def _matching(records: Sequence[Record], condition: str) -> list[str]:
    name, equals, wanted = map(str.strip, condition.partition("="))
    if not equals:
        raise SarcasmError(f"--hold-out takes FIELD=VALUE, as in show=FRIENDS, not {condition!r}.")
    _require_field(records, name)
    if not (ids := [each.id for each in records if field_of(each, name).casefold() == values.key(wanted).casefold()]):
        raise unknown(name, wanted, {field_of(each, name) for each in records})
    return ids
