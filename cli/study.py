"""``sarcasm study``."""

from collections.abc import Sequence
from pathlib import Path

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import RUN_KEYS, Parser, access, config_flags, reading_flags
from sarcasm_suite.errors import SarcasmError

_SHIPPED = """\
shipped studies: moses-table2, moses-table3, moses-table7, msti-table5, msti-table7, mustard
A config option of `sarcasm fit`, such as --data.root or --trainer.max_epochs, applies to every run."""


def main(argv: Sequence[str]) -> None:
    parser = Parser(
        "study",
        "moses-table3 --config cpu --data.root data/wits",
        "Train and test a list of configs over seeds. Run it again to carry on.",
        _SHIPPED,
    )
    parser.add_argument("study", metavar="NAME_OR_FILE")
    parser.add_argument("--out", metavar="DIR", help="default: runs/studies/NAME")
    parser.add_argument(
        "--config", action="append", default=[], metavar="NAME", help="a recipe in place of the study's"
    )
    parser.add_argument("--seeds", type=int, nargs="+", metavar="N", help="in place of the study's")
    parser.add_argument(
        "--input", action="append", default=[], metavar="NAME=PATH", help="data or a run that rows need"
    )
    parser.add_reading()
    parser.add_permissions()
    parser.add_config_keys(*RUN_KEYS)
    args = parser.parse(argv)
    if args.seeds:
        parser.refuse(["--seed"], "has no effect with --seeds")
    flags = config_flags(args) | {f"data.{name}": value for name, value in reading_flags(args).items()}
    inputs = {name: path for name, _, path in (given.partition("=") for given in args.input)}
    if not all(inputs.values()):
        raise SarcasmError("--input takes NAME=PATH, as in --input moses=runs/moses.")

    from sarcasm_suite.evaluation.studies import run_study
    from sarcasm_suite.evaluation.study_tables import cells, write_tables
    from sarcasm_suite.training.config import Request

    out = Path(args.out or Path("runs/studies") / Path(args.study).stem)
    study = run_study(args.study, out, Request("", args.config, flags, access(args)), args.seeds, inputs)
    write_tables(study, out)
    header, *rows = cells(study)
    _output.show_table(header, rows, numbers=True)
    _output.say(f"Wrote table.md, table.csv and table.tex in {out}.")
    if any(row.status.startswith("failed") for row in study.rows):
        raise SystemExit(1)
