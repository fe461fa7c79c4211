"""``sarcasm baseline``."""

from collections.abc import Sequence

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, check_outputs, reader
from sarcasm_suite.data import choose_split
from sarcasm_suite.evaluation.baselines import BASELINES, find_baseline
from sarcasm_suite.records.reviews import without_guesses


def main(argv: Sequence[str]) -> None:
    parser = Parser("baseline", "template data/wits --out template.jsonl", "Predict with a simple baseline.")
    parser.add_argument("name", metavar="NAME", help=", ".join(BASELINES))
    parser.add_argument("data", metavar="DATA", help="a data set, on whose train split the baseline is fitted")
    parser.add_argument("--split", help="the split to predict (default: test)")
    parser.add_argument("--out", metavar="FILE", help=".jsonl, .json, .csv, .tsv, .xlsx or .parquet")
    parser.add_reading(kinds=True, opens_pictures=False)
    args = parser.parse(argv)
    predict, kind = find_baseline(args.name)
    if kind and args.kind != kind:
        parser.refuse(["--as"], f"can't be {args.kind}: the baseline {args.name} reads {kind}")
    check_outputs(args.out, None, args.data)
    given = reader(args, kind, open_files=False).read(args.data)
    records, train = choose_split(without_guesses(given, args.data), args.split)
    _output.emit(predict(train or [each for each in records if each.split == "train"], records), args.out)
