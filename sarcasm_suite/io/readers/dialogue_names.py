"""Which dialogue each row of turns belongs to."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from sarcasm_suite._utils.spilling import SpillingDict, Spool
from sarcasm_suite.errors import argument
from sarcasm_suite.io.readers.entry import Entry, Source
from sarcasm_suite.records import names, values

NAMELESS = "no-id"


class Name(NamedTuple):
    """Dialogue ids may restart in each season, episode and split."""

    dialogue: str
    group: str
    split: str
    season: str = ""


class Membership(NamedTuple):
    """A row's dialogue. ``id`` is its id, after its group if others have that id too."""

    name: Name
    id: str
    is_last_row: bool


class _Run(NamedTuple):
    """Rows that follow each other and have one name."""

    name: Name
    rows: int


def name_rows(source: Source, entries: Iterable[Entry], columns: set[str], key: str | None) -> Iterator[Membership]:
    """Yield each row's dialogue, once all the entries have been seen."""
    runs = _joined(_Run(name, 1) for name in _as_written(entries, columns, key))
    total = sum(run.rows for run in runs)
    if nameless := sum(run.rows for run in runs if run.name.dialogue == NAMELESS):
        if nameless == total:
            runs = _joined(_Run(name._replace(dialogue=""), rows) for name, rows in runs)
        else:
            source.repairs[f"Turns above the first dialogue id, read as the dialogue {NAMELESS}"] += nameless
    runs = _joined(_with_seasons(_joined(_without_strays(runs, total, source)) if key else runs))

    runs_left: SpillingDict[Name, int] = SpillingDict()
    uses: SpillingDict[tuple[str, str], int] = SpillingDict()  # how many dialogues of a split have an id
    remedy = f"if ids restart, {argument('columns', 'group=NAME')} names the column that tells them apart"
    for name, _ in runs:
        runs_left[name] = so_far = runs_left.get(name, 0) + 1
        if so_far == 1:
            uses[name.dialogue, name.split] = uses.get((name.dialogue, name.split), 0) + 1
        elif so_far == 2:
            source.repairs[f"Dialogues gathered from rows that aren't next to each other ({remedy})"] += 1
    for name, rows in runs:
        runs_left[name] = left = runs_left[name] - 1
        restarts = name.dialogue and uses[name.dialogue, name.split] > 1
        id = f"{name.group}-{name.dialogue}" if restarts else name.dialogue
        yield from (Membership(name, id, not left and number == rows) for number in range(1, rows + 1))


def _as_written(entries: Iterable[Entry], columns: set[str], key: str | None) -> Iterator[Name]:
    """A blank cell continues the one above."""
    seasons = next((name for name in sorted(columns) if names.squash(name) in ("season", "seasonid")), "")
    name = Name(NAMELESS if key else "", "", "")
    for entry in entries:
        dialogue, group, split, season = (
            values.key(f and entry.fields.get(f)) for f in (key or "", "group", "split", seasons)
        )
        above = name if dialogue in ("", name.dialogue) else Name(dialogue, "", "", name.season)
        name = Name(above.dialogue, group or above.group, values.split(split) or above.split, season or above.season)
        yield name


def _joined(runs: Iterable[_Run]) -> Spool[_Run]:
    """Make one run of neighbours that have the same name."""
    return Spool(_Run(name, sum(run.rows for run in own)) for name, own in groupby(runs, key=lambda run: run.name))


def _with_seasons(runs: Spool[_Run]) -> Iterator[_Run]:
    """The season becomes part of the group, if an episode's name or a dialogue's id alone stands in several."""
    repeat = any(run.name.season for run in runs) and _is_any_in_several_seasons(run.name for run in runs)
    for name, rows in runs:
        yield _Run(Name(name.dialogue, "-".join(filter(None, [name.season * repeat, name.group])), name.split), rows)


def _is_any_in_several_seasons(found: Iterable[Name]) -> bool:
    season_of: SpillingDict[tuple[str, str], str] = SpillingDict()
    for name in found:
        place = name.split, name.group or name.dialogue
        if season_of.get(place, name.season) != name.season:
            return True
        season_of[place] = name.season
    return False


def _without_strays(runs: Iterable[_Run], total: int, source: Source) -> Iterator[_Run]:
    """One row of a dialogue whose episode differs from all the others' has a slip in that cell, unless it stands where
    that episode could start or end."""
    dialogues = (list(own) for _, own in groupby(runs, key=lambda run: (run.name.dialogue, run.name.split)))
    before: list[_Run] = []
    for own, after in pairwise(chain(dialogues, [[]])):
        counts = Counter[Name]()
        for name, rows in own:
            counts[name] += rows
        mended = own
        if len(counts) == 2 and min(counts.values()) == 1:
            (usual, _), (odd, _) = counts.most_common()
            outside = before[-1:] if own[0].name == odd else after[:1]
            at_edge = odd in (own[0].name, own[-1].name)
            if at_edge and (counts.total() in (2, total) or any(run.name[1:] == odd[1:] for run in outside)):
                source.repairs["Turns that share an id with the next or last row but not its episode, kept apart"] += 1
            else:
                source.repairs["Turns whose episode differs from the rest of their dialogue's, kept in it"] += 1
                mended = [_Run(usual, counts.total())]
        yield from mended
        before = own
