"""``sarcasm score``."""

from collections.abc import Sequence

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, reader

_OURS = {"bertscore": "sarcasm_suite.metrics.BERTScore"}


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "score", "data/wits predictions.jsonl", "Score explanations, targets, boxes or labels from any model."
    )
    parser.add_argument("gold", metavar="GOLD", help="a file or a data set folder")
    parser.add_argument("predictions", metavar="PREDICTIONS", help="a file with id and the predicted fields")
    parser.add_argument("--split", help="default: test, or everything where there is one split")
    parser.add_argument("--against", metavar="PREDICTIONS", help="other predictions, for a paired test")
    parser.add_argument("--explanation", default="original", choices=["original", "english"], help="which is the gold")
    parser.add_argument(
        "--metric", action="append", default=[], metavar="CLASS", help="bertscore, or your own RecordMetric"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="seeds the bootstrap")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_reading(kinds=True, opens_pictures=False)
    args = parser.parse(argv)
    gold = reader(args, open_files=False).read(args.gold)

    from sarcasm_suite._utils.classes import import_class
    from sarcasm_suite.evaluation.scoring import score
    from sarcasm_suite.metrics import RecordMetric

    named = (_OURS.get(name, name) for name in args.metric)
    metrics = [import_class(name, RecordMetric, "metric") for name in named]  # type: ignore[type-abstract]
    options = {name: getattr(args, name) for name in ("split", "against", "explanation", "seed")}
    scores = score(gold, args.predictions, metrics=metrics, **options)
    if args.json:
        _output.show_json(scores)
    else:
        _output.show_scores(scores, f"{scores['count']:,} records")
