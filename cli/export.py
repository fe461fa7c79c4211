"""``sarcasm export``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite._utils.notices import log
from sarcasm_suite.cli._arguments import Parser


def main(argv: Sequence[str]) -> None:
    parser = Parser("export", "sarcasm-en --format folder --out my-model", "Write a model that loads offline.")
    parser.add_run()
    parser.add_argument(
        "--format",
        default="folder",
        choices=["folder", "transformers", "onnx"],
        help="ours, or one that loads without us",
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="a new folder")
    parser.add_trust()
    args = parser.parse(argv)

    from sarcasm_suite.pipeline.sharing import export

    export(args.run, Path(args.out), trust_code=args.trust_code, form=args.format)
    log.info(f"Wrote {args.out}.")
