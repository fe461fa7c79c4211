"""``sarcasm data`` and its subcommands."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sarcasm_suite._utils.files import new_folder
from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, check_outputs, reader
from sarcasm_suite.data import by_split
from sarcasm_suite.errors import SarcasmError, some, unknown
from sarcasm_suite.io import located, write
from sarcasm_suite.io.readers.detect import split_named
from sarcasm_suite.records import Broken, Fields, Findings, Kind, Post, Record

_MOST_LISTED = 20


def main(argv: Sequence[str]) -> None:
    if not argv or argv[0] in ("-h", "--help"):
        listing = "\n".join(f"  {name:14}{command.__doc__}" for name, command in _COMMANDS.items())
        print(f"example: sarcasm data fetch wits\n\nusage: sarcasm data COMMAND [options]\n\n{listing}")
    elif argv[0] not in _COMMANDS:
        raise unknown("data command", argv[0], _COMMANDS)
    else:
        _COMMANDS[argv[0]](argv[1:])


def _parser(name: str, example: str) -> Parser:
    parser = Parser(f"data {name}", example, _COMMANDS[name].__doc__ or "")
    parser.add_argument("data", metavar="DATA", help="a file or a data set folder")
    parser.add_reading(kinds=name != "build-affect")
    return parser


def _fetch(argv: Sequence[str]) -> None:
    """Download a public data set, and verify its checksums."""
    from sarcasm_suite.data.downloads import DATA_SETS, fetch

    parser = Parser("data fetch", "wits", _fetch.__doc__ or "")
    parser.add_argument("name", metavar="NAME", help=", ".join(DATA_SETS))
    parser.add_argument("--out", metavar="DIR", help="default: data/NAME")
    parser.add_argument("--mirror", metavar="URL_OR_FOLDER", help="a copy of a fetched folder")
    args = parser.parse(argv)
    _output.say(fetch(args.name, Path(args.out or Path("data") / args.name), args.mirror))


def _convert(argv: Sequence[str]) -> None:
    """Print records as our JSON Lines, or write them in another format, merged with their review."""
    parser = _parser("convert", "chats.xlsx --out chats.jsonl")
    parser.add_argument("--split", help="only this split")
    parser.add_argument("--out", metavar="FILE", help=".jsonl, .json, .csv, .tsv, .xlsx or .parquet")
    args = parser.parse(argv)
    check_outputs(args.out, None, args.data)
    source, findings = reader(args), Findings()
    with located(args.data) as path:
        items = list(source.scan(path, args.split, findings))
    source.settle(findings, args.data)
    kind: Kind = "posts" if any(isinstance(item, Post) for item in items) else "dialogues"
    # A row of results that has no answer is still a row of the user's table.
    kept = (item for item in items if not isinstance(item, Broken) or (item.row and not item.is_fault))
    records = (item.as_result(kind) if isinstance(item, Broken) else item for item in kept)
    _output.emit(records, args.out, as_table=False)


def _check(argv: Sequence[str]) -> None:
    """Count records and labels, list broken records, and find what the splits share."""
    from sarcasm_suite.evaluation.checking import check

    parser = _parser("check", "data/wits")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse(argv)
    found = check(args.data, reader(args))
    if args.json:
        _output.show_json(found)
    else:
        _show_check(found)
    if found["broken"] and not args.skip_invalid:
        raise SarcasmError(
            f"Broken records: {len(found['broken']):,}. Fix them, or pass --skip-invalid to go on without."
        )


def _show_check(found: Fields) -> None:
    splits = {
        name: {key.replace("_", " "): value for key, value in counts.items() if key != "labels"}
        | {f"{task}: {label}": n for task, classes in counts["labels"].items() for label, n in classes.items()}
        for name, counts in found["splits"].items()
    }
    for title, columns in ((found["kind"], splits), ("shared", found["overlap"])):
        names = dict.fromkeys(name for column in columns.values() for name in column)
        rows = [
            [name.replace("_", " "), *(f"{column.get(name, 0):,}" for column in columns.values())] for name in names
        ]
        if rows:
            _output.show_table([title, *columns], rows, numbers=True)
            print()
    for name, number in (found["oddities"] | found["repairs"]).items():
        _output.say(f"{name[0].upper()}{name[1:]}: {number:,}")
    if found["unused_columns"]:
        _output.say(f"Columns that no model reads: {some(found['unused_columns'])}")
    for broken in found["broken"][:_MOST_LISTED]:
        _output.say(f"Broken: {broken['where']}, id {broken['id']}: {broken['cause']}")
    if len(found["broken"]) > _MOST_LISTED:
        _output.say("... --json lists the rest.")


def _split(argv: Sequence[str]) -> None:
    """Make seeded splits or folds that keep each group (episode, show) together."""
    from sarcasm_suite.data.protocols import Protocol

    parser = _parser("split", "data/wits --out data/wits-by-episode")
    parser.add_argument("--out", required=True, metavar="DIR", help="a new data set folder")
    parser.add_argument("--val", type=float, default=0.1, metavar="SHARE", help="default: 0.1")
    parser.add_argument("--test", type=float, default=0.1, metavar="SHARE", help="default: 0.1")
    parser.add_argument("--folds", metavar="K", help="write DIR/fold-1 and so on; or a JSON file of their test ids")
    parser.add_argument("--hold-out", action="append", default=[], metavar="FIELD=VALUE", help="the test split")
    parser.add_argument("--group-by", default="group", metavar="FIELD", help="what stays together, such as speaker")
    parser.add_argument("--no-groups", action="store_true", help="split record by record")
    parser.add_argument("--stratify", metavar="TASK", help="give each split its share of this label's classes")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    args = parser.parse(argv)
    if args.folds or args.hold_out:
        parser.refuse(["--test"], "has no effect with --folds or --hold-out, which choose the test split")
    if args.no_groups:
        parser.refuse(["--group-by"], "has no effect with --no-groups")
    number = int(args.folds) if args.folds and args.folds.lstrip("-").isdecimal() else args.folds
    options = {name: getattr(args, name) for name in ("hold_out", "stratify", "val", "test", "seed")}
    protocol = Protocol(number, group_by=None if args.no_groups else args.group_by, **options)
    folds, out = protocol.divide(reader(args).read(args.data)), Path(args.out)
    _write_splits({out / f"fold-{n}" if args.folds else out: fold for n, fold in enumerate(folds, 1)})


def _build_affect(argv: Sequence[str]) -> None:
    """Build a balanced sarcasm detection set from WITS. Its negatives are inferred."""
    from sarcasm_suite.data.affect_set import build_sarcasm_set

    parser = _parser("build-affect", "data/wits --out data/wits-sarcasm")
    parser.add_argument("--out", required=True, metavar="DIR", help="a new data set folder")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    args = parser.parse(argv)
    _write_splits({Path(args.out): build_sarcasm_set(reader(args, "dialogues").read(args.data), args.seed)})


def _write_splits(sets: Mapping[Path, Sequence[Record]]) -> None:
    for folder in filter(Path.is_dir, sets):
        if rivals := [path.name for path in folder.iterdir() if path.is_file() and split_named(path)]:
            raise SarcasmError(f"{folder} exists and already has splits ({some(rivals)}). Choose another.")
    for folder, records in sets.items():
        splits = by_split(records)
        with new_folder(folder, among_others=True) as staging:
            for split, own in splits.items():
                write(own, staging / f"{split}.jsonl")
        _output.say(f"{folder}: {', '.join(f'{len(own):,} {split}' for split, own in splits.items())}")


_COMMANDS: dict[str, Callable[[Sequence[str]], None]] = {
    "fetch": _fetch,
    "check": _check,
    "convert": _convert,
    "split": _split,
    "build-affect": _build_affect,
}
