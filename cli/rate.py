"""``sarcasm rate``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, reader
from sarcasm_suite.data import choose_split
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.report.tables import figure


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "rate",
        "make data/wits ours.jsonl theirs.jsonl --out ratings",
        "make GOLD PREDICTIONS... writes blind sheets on which people rate explanations.\n"
        "score DIR sums up the filled sheets.",
    )
    parser.add_argument("action", choices=["make", "score"], metavar="make|score")
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("--out", default="ratings", metavar="DIR", help="a new folder (default: ratings)")
    parser.add_argument("--split", help="default: test, or everything where there is one split")
    parser.add_argument("--size", type=int, default=25, metavar="N", help="records to rate (default: 25)")
    parser.add_argument("--raters", type=int, default=3, metavar="N", help="sheets to write (default: 3)")
    parser.add_argument("--format", default="xlsx", choices=["xlsx", "csv"], help="default: xlsx")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--json", action="store_true", help="print the summary as one JSON object")
    parser.add_reading(opens_pictures=False)
    args = parser.parse(argv)
    first, *systems = args.paths
    if bool(systems) != (args.action == "make") or len(set(systems)) < len(systems):
        raise SarcasmError("Give `make GOLD PREDICTIONS...`, with each file once, or `score DIR`.")
    if args.action == "make":
        parser.refuse(["--json"], "goes with `sarcasm rate score`")
    else:
        parser.refuse((flag for flag in parser.given if flag != "--json"), "goes with `sarcasm rate make`")

    from sarcasm_suite.evaluation import ratings

    if args.action == "make":
        gold, out = choose_split(reader(args, open_files=False).read(first), args.split)[0], Path(args.out)
        named = {path: path for path in systems}
        ratings.make_sheets(gold, named, out, args.size, args.raters, args.seed, f".{args.format}")
        _output.say(f"Give each rater a sheet from {out / ratings.SHEETS}, and keep {ratings.KEY} from them.")
        return
    found = ratings.score_sheets(Path(first))
    if args.json:
        _output.show_json(found)
        return
    shown = "{mean:.2f} ({interval[0]:.2f} to {interval[1]:.2f})".format_map
    rows = [
        [name, *(shown(own[each]) if each in own else "" for each in ratings.CRITERIA)]
        for name, own in found["systems"].items()
    ]
    rows.append(["Krippendorff's alpha", *map(figure, found["agreement"].values())])
    _output.show_table(["", *ratings.CRITERIA], rows, numbers=True)
    _output.say("Raters: {raters}. Ratings: {ratings:,}. Left blank: {blank:,}.".format_map(found))
