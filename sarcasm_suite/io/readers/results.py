"""Results that we wrote. Each row's ``read_as`` cell says how it is to be read, so nothing is guessed."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from sarcasm_suite.io.readers.entry import Entry, GivenRow, Source
from sarcasm_suite.io.readers.user_tables import NO_TEXT, cell_at
from sarcasm_suite.records import Fields, Turn, columns, read_as, schema, values
from sarcasm_suite.records.joining import FILE_FIELDS, PLACE_FIELDS
from sarcasm_suite.records.language_notes import is_language_note
from sarcasm_suite.records.result import plain
from sarcasm_suite.records.rows import Row, Table, TurnPlace

_MAPPED = ("text", "turns", "speaker", "dialogue_id", *PLACE_FIELDS)
_ALREADY_CHOSEN = TurnPlace(is_last=True, is_speakers_last=True)


def are_results(early: Iterable[GivenRow]) -> bool:
    return any(read_as.is_ours(row.cells.get("read_as")) for row in early)


def are_first_results(names: Collection[str]) -> bool:
    """Tell results of format 1 by their columns. Each row of those is a whole record."""
    return "turns" in names and "id" in names and any(name in names for name in ("scores", "explanation_applies"))


def read_results(source: Source, rows: Iterable[GivenRow], table: Table) -> Iterator[Entry]:
    """Yield an entry for each row. A row that was added by hand is read as the one above it."""
    settings: dict[str, str] = {}
    for position, given in enumerate(rows):
        if read_as.is_ours(cell := given.cells.get("read_as")):
            settings = read_as.from_cell(str(cell), given.where)
        else:
            settings.pop("answered", None)
        yield _entry(source, given, position, settings, table)


def _entry(source: Source, given: GivenRow, position: int, settings: Mapping[str, str], table: Table) -> Entry:
    tasks, in_json = _tasks(given.cells), settings.get("shape") == "json"
    ours = {name: values.as_json(cell) for name, cell in given.cells.items() if columns.is_ours(name, tasks, in_json)}
    theirs = {name: cell for name, cell in given.cells.items() if name not in ours}
    if in_json and "error" in theirs and theirs["error"] == ours.get("analysis_note"):
        del theirs["error"]
    mapped = {field: settings[field] for field in _MAPPED if field in settings}
    if source.columns.get("text", mapped.get("text")) != mapped.get("text"):  # another column is to be analysed
        mapped.pop("turns", None)
        ours = {"record_id": ours.get("record_id")}
    mapped |= source.columns
    if not source.follow_paths:
        mapped = {field: name for field, name in mapped.items() if field not in FILE_FIELDS}
    folder = (source.folder or source.path.parent).absolute() / settings.get("folder", "")
    row = Row(replace(table, columns=mapped, folder=folder, is_results=True), position, theirs, _ALREADY_CHOSEN)

    cells = {field: values.as_json(cell_at(theirs, name)) for field, name in mapped.items()}
    fields: Fields = {"id": ours.get("record_id") or values.as_json(theirs.get("id"))}
    if settings.get("answered") == "no" and not source.keep_rows:
        return Entry(given.where, fields, row=row, note=str(ours.get("analysis_note") or NO_TEXT))
    try:
        turns = _turns(ours, cells)
        if not turns[-1].text and len(turns) == 1 and all(values.is_blank(cells.get(name)) for name in FILE_FIELDS):
            return Entry(given.where, fields, given.fault, row, note=NO_TEXT)
        if (source.kind or settings.get("kind")) == "posts":
            is_own_text = isinstance(cells.get("text"), str) and settings.get("kind") == "posts"
            is_own_text = is_own_text and values.is_blank(ours.get("analysed_turns"))
            fields["text"] = text = cells["text"] if is_own_text else turns[-1].text
        else:
            fields["turns"], text = turns, turns[-1].text
        fields |= _answers(ours, tasks, text)
    except ValueError as error:
        return Entry(given.where, fields, str(error), row)
    fields |= {field: cell for field, cell in cells.items() if field not in ("text", "turns", "speaker")}
    if values.is_blank(fields.get("group")):
        fields["group"] = values.key(fields.get("dialogue_id"))
    return Entry(given.where, fields, given.fault, row)


def _tasks(cells: Mapping[str, object]) -> list[str]:
    nested = cells.get("labels")
    flat = [name.removeprefix("labels.") for name in cells if name.startswith("labels.")]
    return flat or (list(nested) if isinstance(nested, dict) else [])


def _turns(ours: Fields, cells: Fields) -> list[Turn]:
    """Return the turns that the models read: those that we wrote down, or else the row's own words."""
    for written in (ours.get("turns"), ours.get("analysed_turns"), cells.get("turns")):
        if not values.is_blank(written):
            return schema.take_turns({"turns": written}, named=False)
    text = "" if values.is_blank(cells.get("text")) else values.prose(cells["text"], "text")
    return [Turn(values.prose(values.speaker(cells.get("speaker")), "speaker"), text)]


def _answers(ours: Fields, tasks: Collection[str], text: str) -> Fields:
    """Return our columns as a record's fields. Where a flat cell and a nested one differ, the flat one counts."""
    kept = ("explanation", "labels", "reviewed", *columns.PLAIN_ANSWERS, *columns.NESTED_ANSWERS)
    fields = {name: cell for name, cell in ours.items() if name in kept or name.startswith("labels.")}
    if values.truth(ours.get("reviewed")) is None:
        raise ValueError(f"reviewed is {ours['reviewed']!r}; write true or false")
    models = ours.get("models") or {}
    fields["models"] = read_as.pairs_from_text(models) if isinstance(models, str) else models
    if isinstance(details := schema.structured(ours.get("analysis_details")), dict):
        fields |= {name: details[name] for name in ("attention", "gates") if name in details}

    scores, gold = schema.take_scores(fields) or {}, {}
    for task in tasks:
        if task not in scores and (chances := _chances(ours, task)):
            scores[task] = chances
        if not values.is_blank(label := ours.get(f"gold_{task}")):
            gold[task] = schema.parse_label(label, f"gold_{task}")
    fields["scores"] = scores or None
    if gold and values.is_blank(fields.get("gold")):
        fields["gold"] = {"labels": gold}

    if "target_words" in ours:
        words = "" if values.is_blank(ours["target_words"]) else values.prose(ours["target_words"], "target_words")
        spans = [] if values.is_blank(ours.get("targets")) else schema.parse_spans(ours["targets"], text, Counter())
        is_corrected = columns.target_words(spans).strip() != words
        if words or spans or not is_language_note(ours.get("analysis_note")):  # or else none were looked for
            fields["targets"] = plain(columns.find_targets(words, text) if is_corrected else spans)
    return fields


def _chances(ours: Fields, task: str) -> dict[str, float]:
    """Return each class's probability from the flat columns."""
    filled = {
        name.removesuffix(columns.PROBABILITY): values.number(cell, name)
        for name, cell in ours.items()
        if name.startswith(f"{task}_") and name.endswith(columns.PROBABILITY) and not values.is_blank(cell)
    }
    if task in filled:
        return {"0": round(1 - filled[task], 10), "1": filled[task]}
    return {name.removeprefix(f"{task}_"): chance for name, chance in filled.items()}
