"""Which dialogue each row of turns belongs to."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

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


def name_rows(source: Source, entries: Iterable[Entry], columns: set[str], key: str | None) -> list[Name]:
    """A blank cell continues the one above."""
    seasons = next((name for name in sorted(columns) if names.squash(name) in ("season", "seasonid")), "")
    found, name = [], Name(NAMELESS if key else "", "", "")
    for entry in entries:
        dialogue, group, split, season = (
            values.key(f and entry.fields.get(f)) for f in (key or "", "group", "split", seasons)
        )
        above = name if dialogue in ("", name.dialogue) else Name(dialogue, "", "", name.season)
        own = Name(above.dialogue, group or above.group, values.split(split) or above.split, season or above.season)
        found.append(name := name if own == name else own)
    if nameless := sum(name.dialogue == NAMELESS for name in found):
        if nameless == len(found):
            found = [name._replace(dialogue="") for name in found]
        else:
            source.repairs[f"Turns above the first dialogue id, read as the dialogue {NAMELESS}"] += nameless
    found = _with_seasons(_without_strays(found, source) if key else found)
    runs = Counter(name for name, _ in groupby(found))
    if apart := sum(number > 1 for number in runs.values()):
        remedy = f"if ids restart, {argument('columns', 'group=NAME')} names the column that tells them apart"
        source.repairs[f"Dialogues gathered from rows that aren't next to each other ({remedy})"] += apart
    return found


def _with_seasons(found: list[Name]) -> list[Name]:
    """The season becomes part of the group, if an episode's name or a dialogue's id alone stands in several."""
    seasons = Counter(
        place for place, _ in {((name.split, name.group or name.dialogue), name.season) for name in found}
    )
    repeat = any(number > 1 for number in seasons.values())
    plain = {
        name: Name(name.dialogue, "-".join(filter(None, [name.season * repeat, name.group])), name.split)
        for name in set(found)
    }
    return [plain[name] for name in found]


def _without_strays(found: list[Name], source: Source) -> list[Name]:
    """One row of a dialogue whose episode differs from all the others' has a slip in that cell, unless it stands where
    that episode could start or end."""
    mended: list[Name] = []
    for _, rows in groupby(found, key=lambda name: (name.dialogue, name.split)):
        run, start = list(rows), len(mended)
        counts = Counter(run).most_common()
        if len(counts) == 2 and counts[1][1] == 1:
            (usual, _), (odd, _) = counts
            at = run.index(odd)
            outside = found[max(start - 1, 0) : start] if at == 0 else found[start + len(run) : start + len(run) + 1]
            at_edge = at in (0, len(run) - 1)
            if at_edge and (len(run) in (2, len(found)) or any(each[1:] == odd[1:] for each in outside)):
                source.repairs["Turns that share an id with the next or last row but not its episode, kept apart"] += 1
            else:
                source.repairs["Turns whose episode differs from the rest of their dialogue's, kept in it"] += 1
                run = [usual] * len(run)
        mended += run
    return mended
