"""``sarcasm models``."""

import json
from collections.abc import Sequence

from sarcasm_suite import starters
from sarcasm_suite._utils.notices import size_text
from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.records import Fields


def main(argv: Sequence[str]) -> None:
    parser = Parser("models", "--download", "List the trained models that come with the package, or download them.")
    parser.add_argument("--json", action="store_true", help="print one JSON list")
    parser.add_argument("--download", action="store_true", help="fetch and convert them now, to work offline later")
    parser.add_argument("--small", action="store_true", help="with --download: the smaller explainer")
    args = parser.parse(argv)
    if args.small and not args.download:
        raise SarcasmError("--small goes with --download.")
    if args.download and args.json:
        raise SarcasmError("--json is for the list, and doesn't go with --download.")
    if args.download:
        _download(args.small)
        return
    models = [_describe(name) for name in starters.NAMES]
    if args.json:
        _output.show_json(models)
        return
    for model in models:
        rows = {
            "size": f"{size_text(model['size'])}, on {model['base']} ({size_text(model['base_size'])} to download)",
            "scores": "\n".join(
                "{test set}: {score} {ours} (baseline {baseline})".format_map(r) for r in model["scores"]
            ),
            "data": "\n".join("{set}: {terms}".format_map(row) for row in model["data"]),
            "card": model["card"],
        }
        _output.show_table([model["name"], model["summary"]], rows.items())
        print()


def _download(small: bool) -> None:
    from sarcasm_suite.pipeline.offline import download_defaults

    download_defaults(small)
    print(f"`sarcasm explain-and-classify{' --small' if small else ''}` now works without a connection.")


def _describe(name: str) -> Fields:
    folder = starters.FOLDER / name
    manifest = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    base, size = manifest["spec"]["base"], sum(manifest["files"].values())
    facts = {"name": name, "kind": manifest["kind"], "base": base["name"], "base_size": base["bytes"], "size": size}
    return facts | starters.read_card(name) | {"card": str(folder / starters.CARD)}
