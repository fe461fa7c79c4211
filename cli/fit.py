"""``sarcasm fit``."""

import json
import shlex
import textwrap
from collections.abc import Sequence

from sarcasm_suite.cli import _output
from sarcasm_suite.cli._arguments import LLM_FLAGS, RUN_KEYS, Parser, access, config_flags, reading_flags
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
    parser.add_config_keys(*RUN_KEYS)
    args = parser.parse(argv)
    flags = config_flags(args) | {f"data.{name}": value for name, value in reading_flags(args).items()}
    if args.print_config:
        parser.refuse(["--resume"], "has no effect on --print_config. A run's own config is its config.yaml")
    if flags.get("model.explanations") == "none":
        parser.refuse(["--explainer"], "has no effect with --explanations none")

    from sarcasm_suite.nn import is_first_process
    from sarcasm_suite.storage.sources import is_llm
    from sarcasm_suite.training import config, fitting

    request = config.Request(args.model, args.config, flags, access(args))
    if request.access.llm and not args.resume and not is_llm(config.resolve(request)[0].get("explainer") or ""):
        parser.refuse(LLM_FLAGS, "goes with --explainer llm:MODEL")
    if args.help_all:
        _show_settings(args.model)
    elif args.print_config:
        print(config.dump(config.resolve(request)[0]), end="")
    else:
        run = fitting.fit(request, args.out, resume=args.resume, overwrite=args.overwrite)
        if is_first_process():
            record, folder = run.record(), shlex.quote(str(run.folder))
            if record["validation"]:  # a recipe may switch it off
                _output.show_scores(record["validation"], f"Validation, epoch {record['best_epoch']}")
            _output.say(f"Run: {run.folder}")
            if "test" in record["checksums"]:
                _output.say(f"Score it: sarcasm test {folder}")
            trust = " --trust-code" if "." in args.model else ""
            _output.say(f"Use it: sarcasm predict {folder} --text '...'{trust}")
            if newest_runs(run.folder.parent, record["sample"]).get(run.task()) == run:
                parent = shlex.quote(str(run.folder.parent))
                _output.say(f"Use it beside the starters: sarcasm explain-and-classify INPUT --runs {parent}{trust}")


def _show_settings(model_name: str) -> None:
    from sarcasm_suite.core import model_class
    from sarcasm_suite.training.settings import in_words, settings_of

    for name, setting in settings_of(model_class(model_name)).items():
        print(f"--{name}  ({in_words(setting.hint)}; default: {json.dumps(setting.default)})")
        print(textwrap.indent(textwrap.fill(" ".join(setting.meaning.split()), 104), " " * 6))
