"""``sarcasm fit``."""

import shlex
from collections.abc import Sequence

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import Parser, access, reading_flags
from sarcasm_suite.storage.runs import newest_runs

_COMMON = """\
common config options:
  --data.root DATA            a data set folder or file (default: the bundled sample); '{data/a: 2, data/b: 1}' mixes
  --init RUN                  fine-tune a trained run or a starter
  --model.lora_rank N         train a small adapter in place of the text network's own weights
  --seed N                    --trainer.max_epochs N    --data.batch_size N    --trainer.devices N
  --model.task NAME           affect: sarcasm, humour, emotion, or a label of your own
  --explainer RUN             affect: the run that writes explanations; --explanations none|train|both"""


def main(argv: Sequence[str]) -> None:
    parser = Parser("fit", "moses --config cpu --data.root data/wits", "Train a model into a run folder.", _COMMON)
    parser.add_argument("model", metavar="KIND", help="moses, msti, affect, or your own package.module.Class")
    parser.add_argument(
        "--config", action="append", default=[], metavar="NAME", help="a recipe (cpu, paper) or YAML file"
    )
    parser.add_argument("--out", metavar="RUN", help="the run folder (default: under runs/)")
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="carry on from the run's last checkpoint")
    again.add_argument("--overwrite", action="store_true", help="replace the run that is there")
    parser.add_argument("--print_config", action="store_true", help="print the resolved config, and stop")
    parser.add_argument("--help-all", action="store_true", help="list every --model, --data and --trainer option")
    parser.add_reading()
    parser.add_permissions()
    args, flags = parser.parse_with_overrides(argv)
    if "explanations" in flags:
        flags["model.explanations"] = flags.pop("explanations")
    flags |= {f"data.{name}": value for name, value in reading_flags(args).items()}

    from sarcasm_suite.nn import is_first_process
    from sarcasm_suite.training import config, fitting

    request = config.Request(args.model, args.config, flags, access(args))
    if args.help_all:
        print(config.make_parser(args.model).format_help())
    elif args.print_config:
        print(config.dump(config.resolve(request)[0]), end="")
    else:
        run = fitting.fit(request, args.out, resume=args.resume, overwrite=args.overwrite)
        if is_first_process():
            record, folder = run.record(), shlex.quote(str(run.folder))
            _output.show_scores(record["validation"], f"Validation, epoch {record['best_epoch']}")
            _output.say(f"Run: {run.folder}")
            if "test" in record["checksums"]:
                _output.say(f"Score it: sarcasm test {folder}")
            trust = " --trust-code" if "." in args.model else ""
            _output.say(f"Use it: sarcasm predict {folder} --text '...'{trust}")
            if newest_runs(run.folder.parent, record["sample"]).get(run.task()) == run:
                parent = shlex.quote(str(run.folder.parent))
                _output.say(f"Use it beside the starters: sarcasm explain-and-classify INPUT --runs {parent}{trust}")
