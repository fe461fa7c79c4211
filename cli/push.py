"""``sarcasm push``."""

from collections.abc import Sequence

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser


def main(argv: Sequence[str]) -> None:
    parser = Parser("push", "runs/sarcasm hf://owner/name", "Upload a model and its card to the Hugging Face hub.")
    parser.add_run()
    parser.add_argument("address", metavar="hf://OWNER/NAME", help="@BRANCH after it chooses a branch")
    parser.add_argument("--public", action="store_true", help="make a new repository public, not private")
    parser.add_trust()
    args = parser.parse(argv)

    from sarcasm_suite.pipeline.sharing import push

    push(args.run, args.address, args.public, trust_code=args.trust_code)
    _output.say(f"Pushed. To use it: sarcasm predict {args.address} INPUT")
