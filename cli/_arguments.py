"""Argument parsing that the commands share."""

import argparse
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log
from sarcasm_suite._utils.text_files import TextFile
from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.io import Reader, check_format
from sarcasm_suite.records import Kind
from sarcasm_suite.records.names import parse_mapping

if TYPE_CHECKING:
    from sarcasm_suite.core import Access

_DECODING = {"beams": int, "min_tokens": int, "max_tokens": int, "no_repeat_ngram": int, "length_penalty": float}
_DECODING |= {"consensus": int}
_LLM_OPTIONS = {"prompt": str, "examples": str, "shots": int, "concurrency": int, "timeout": float, "retries": int}
_LLM_OPTIONS |= {"max_tokens": int}
_CONFIG = "config:"  # before the names of config keys among the parsed options

LLM_FLAGS = tuple(f"--llm-{name.replace('_', '-')}" for name in ("url", *_LLM_OPTIONS))
RUN_KEYS = ("seed", "init", "patience", "checkpoint_minutes", "explainer", "explanations")  # those without a dot


class Parser(argparse.ArgumentParser):
    """Its help opens with an example, and its errors offer the nearest valid name."""

    def __init__(self, command: str, example: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog=f"sarcasm {command}",
            description=description,
            epilog=epilog,
            allow_abbrev=False,
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30, width=110),
        )
        self.example = example
        self.given = Counter[str]()  # how often each option stood in the command that was parsed
        self._takes_dotted_keys = False
        self._negative_number_matcher = re.compile(r"-\.?\d")  # as from Python 3.14, so that -1e-3 is a value

    def format_help(self) -> str:
        positionals = " ".join(str(each.metavar or each.dest) for each in self._actions if not each.option_strings)
        self.usage = " ".join(filter(None, [self.prog, positionals, "[options]"]))
        return f"example: {self.prog} {self.example}\n\n{super().format_help()}"

    def error(self, message: str) -> NoReturn:
        raise SarcasmError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def parse(self, argv: Sequence[str]) -> argparse.Namespace:
        """Return the options' values. An option that is unknown is refused, and one that is repeated gets a notice."""
        known = self._option_string_actions
        flags = [word.partition("=")[0] for word in argv if word.startswith("--")]
        for flag in flags:
            if self._takes_dotted_keys and "." in flag and " " not in flag and flag not in known:
                self._add_config_key(flag.removeprefix("--"))  # the model, once it is imported, checks the name
        for word in argv:
            if word.startswith("--") and " " not in word and (flag := word.partition("=")[0]) not in known:
                raise unknown("option", flag, (each for each in known if each.startswith("--")))
        args = self.parse_intermixed_args(argv)
        self.given = Counter(flag for flag in flags if flag in known)
        for flag, times in self.given.items():
            if times > 1 and isinstance(known[flag], argparse._StoreAction):
                last = getattr(args, known[flag].dest)
                log.warning(f"{flag} was given more than once, and takes one value. Only the last counts: {last}.")
        return args

    def refuse(self, flags: Iterable[str], reason: str) -> None:
        """Refuse any of these options that was given, since it would have no effect. ``reason`` follows its name."""
        for flag in flags:
            if flag in self.given:
                raise SarcasmError(f"{flag} {reason}.")

    def add_config_keys(self, *undotted: str) -> None:
        """Take any dotted key of a run's config as an option, as in ``--model.lr 1e-4``, and these other keys."""
        self._takes_dotted_keys = True
        for name in undotted:
            self._add_config_key(name)

    def _add_config_key(self, name: str) -> None:
        action = "append" if name == "data.root" else "store"
        hidden = argparse.SUPPRESS
        self.add_argument(f"--{name}", dest=_CONFIG + name, action=action, nargs="?", default=hidden, help=hidden)

    def add_run(self) -> None:
        self.add_argument("run", metavar="RUN", help="a run folder, its model/, a .ckpt, a starter, or hf://owner/name")

    def add_reading(self, kinds: bool = False, opens_pictures: bool = True) -> None:
        if kinds:
            self.add_argument("--as", dest="kind", choices=["posts", "dialogues"], help="what a table holds")
        self.add_argument("--columns", action="append", metavar="FIELD=NAME", help="your column's name for a field")
        self.add_argument("--encoding", metavar="NAME", help="of a file that isn't Unicode, such as cp1251")
        self.add_argument("--skip-invalid", action="store_true", help="go on past broken records, and count them")
        self.set_defaults(allow_missing_pictures=False)
        if opens_pictures:
            self.add_argument("--allow-missing-pictures", action="store_true", help="use such posts as text alone")

    def add_trust(self) -> None:
        self.add_argument("--trust-code", action="store_true", help="import a class that a stored model names")

    def add_gtts(self) -> None:
        self.add_argument("--allow-gtts", action="store_true", help="let a gTTS model send words to Google")

    def add_permissions(self) -> None:
        both = "import a class that a stored model names; --allow-gtts sends words to Google"
        self.add_argument("--trust-code", action="store_true", help=both)
        self.add_argument("--allow-gtts", action="store_true", help=argparse.SUPPRESS)
        self.add_argument(
            "--llm-url", metavar="URL", help="the server of llm:MODEL; docs/llm.md has more --llm options"
        )
        for name, kind in _LLM_OPTIONS.items():
            self.add_argument(f"--llm-{name.replace('_', '-')}", type=kind, help=argparse.SUPPRESS)

    def add_loading(self) -> None:
        self.add_argument("--device", default="auto", help="cpu, cuda, cuda:1, mps (default: a GPU if there is one)")
        self.add_argument("--precision", choices=["32", "bf16", "int8"], help="int8 means the model's engine")
        self.add_argument("--engine", metavar="NAME", help="auto (a starter's default), torch, onnx or ctranslate2")
        self.add_argument("--batch-size", type=int, metavar="N", help="records at a time")
        self.add_argument("--data.features", dest="features", metavar="DIR", help="the feature cache")
        others = f"also {', '.join(list(_DECODING)[1:])}"
        for name, kind in _DECODING.items():
            self.add_argument(f"--decoding.{name}", type=kind, metavar="N", help=others)
            others = argparse.SUPPRESS
        self.add_permissions()


def config_flags(args: argparse.Namespace) -> JsonObject:
    """Return the config keys that were given, by dotted name. Their values are still text, but for ``data.root``."""
    given = {name.removeprefix(_CONFIG): value for name, value in vars(args).items() if name.startswith(_CONFIG)}
    for name, value in given.items():
        if value is None or (isinstance(value, list) and None in value):
            raise SarcasmError(f"--{name} needs a value. An option that is on or off takes true or false.")
    if "data.root" in given:
        given["data.root"] = roots(given["data.root"])
    if "explanations" in given:
        given["model.explanations"] = given.pop("explanations")
    return given


def roots(given: Sequence[str]) -> str | list[str] | dict[str, float]:
    """Each ``--data.root``: a path, or in YAML a list of paths or their weights. Several make one mixture."""
    import yaml

    weights: list[tuple[str, float]] = []
    for text in given:
        if not text.startswith(("[", "{")) or Path(text).exists():
            if len(given) == 1:
                return text
            weights.append((text, 1))
            continue
        try:
            sets = yaml.load(text, yaml.BaseLoader)
            weights += [(path, float(sets[path]) if isinstance(sets, dict) else 1) for path in map(os.fspath, sets)]
        except (yaml.YAMLError, ValueError, TypeError):
            raise SarcasmError(f"--data.root takes sets as '{{data/a: 2, data/b: 0.5}}', not {text!r}.") from None
    return dict(weights) if len(dict(weights)) == len(weights) else [path for path, _ in weights]  # refused later


def column_names(args: argparse.Namespace) -> dict[str, str]:
    return {field: name for given in args.columns or () for field, name in parse_mapping(given).items()}


def reader(args: argparse.Namespace, kind: Kind | None = None, open_files: bool = True) -> Reader:
    kind = kind or getattr(args, "kind", None)
    return Reader(kind, open_files=open_files, **reading_flags(args))


def reading_flags(args: argparse.Namespace) -> JsonObject:
    """The reading options that were given, under their names in a config."""
    given = {name: getattr(args, name) for name in ("skip_invalid", "allow_missing_pictures", "encoding")}
    return {name: value for name, value in (given | {"columns": column_names(args)}).items() if value}


def access(args: argparse.Namespace) -> "Access":
    from sarcasm_suite.core import Access

    return Access(trust_code=args.trust_code, allow_gtts=args.allow_gtts, llm=_llm(args))


def loading(args: argparse.Namespace) -> JsonObject:
    names = ("device", "precision", "engine", "batch_size", "features", "trust_code", "allow_gtts")
    decoding = {name: value for name in _DECODING if (value := getattr(args, f"decoding.{name}")) is not None}
    return {name: getattr(args, name) for name in names} | {"decoding": decoding, "llm": _llm(args)}


def _llm(args: argparse.Namespace) -> JsonObject:
    given = {name: value for name in ("url", *_LLM_OPTIONS) if (value := getattr(args, f"llm_{name}")) is not None}
    if "prompt" in given:
        given["prompt"] = "".join(TextFile(Path(given["prompt"]), given["prompt"]).lines()).strip()
    return given


def refuse_unused_by(model: str, parser: Parser, args: argparse.Namespace) -> None:
    """Refuse the options of ``predict`` and ``test`` that this model would ignore."""
    from sarcasm_suite.storage.sources import describe_model, is_llm

    if is_llm(model):
        local = ["--device", "--precision", "--engine", "--batch-size", "--data.features", "--details", "--explainer"]
        cluster = ["--devices", "--scheduler"]
        parser.refuse(cluster, "is for a model that runs here. An LLM has --llm-concurrency")
        parser.refuse(local, f"is for a model that runs here, and {model} runs on its server")
        return
    if not parser.given.keys() & {*LLM_FLAGS, "--details"}:
        return
    stored = describe_model(model)
    if stored.role == "classifier":
        parser.refuse(["--details"], f"adds attention maps or gate openings, and {model} has none")
    if not is_llm(args.explainer or (stored.spec.get("explainer") or {}).get("path", "")):
        parser.refuse(LLM_FLAGS, f"goes with llm:MODEL, and {model} uses none")


def check_outputs(out: str | None, report: str | None, *inputs: str | Path | None) -> None:
    """Refuse, before any work is done, an output that can't be written or that would replace an input."""
    from sarcasm_suite.io.readers.detect import data_files

    sources = [Path(each) for each in inputs if each and Path(each).exists()]
    files = [file for source in sources for file in (data_files(source) if source.is_dir() else [source])]
    for path in map(Path, filter(None, (out, report))):
        if path.is_dir():
            raise SarcasmError(f"{path} is a folder. Give a file's name.")
        if path.exists() and (any(path.samefile(file) for file in files) or ("-" in inputs and _is_stdin(path))):
            raise SarcasmError(f"{path} is the input, which would be lost. Choose another name.")
    if out:
        check_format(Path(out))
    if report and Path(report).suffix.lower() not in (".html", ".htm"):
        raise SarcasmError(f"--report writes a web page, so give a name that ends in .html, not {report}.")


def _is_stdin(path: Path) -> bool:
    return os.path.samestat(path.stat(), os.fstat(0))
