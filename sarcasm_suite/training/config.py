"""A run's config: recipes, YAML files and flags, checked against the typed constructors."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any, get_type_hints

import jsonargparse
import pytorch_lightning as pl
import yaml

from sarcasm_suite._utils.classes import require_trust
from sarcasm_suite.affect import AffectClassifier
from sarcasm_suite.core import Access, model_class
from sarcasm_suite.data.mixtures import absolute
from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.nn import choose_device
from sarcasm_suite.nn.pretrained import describe_config
from sarcasm_suite.storage.runs import Run, read_yaml
from sarcasm_suite.storage.sources import describe_model, reference
from sarcasm_suite.training import loggers

# Trainer arguments that are objects or that the run folder decides. For those, use your own Trainer.
_NOT_FROM_CONFIG = {
    *("callbacks", "logger", "plugins", "profiler", "default_root_dir", "model_registry", "barebones"),
    *("enable_checkpointing", "enable_progress_bar", "enable_model_summary", "enable_autolog_hparams"),
    *("use_distributed_sampler", "fast_dev_run", "suggest_integrations"),
}
_TRAINER_DEFAULTS = {"devices": 1, "max_epochs": 3, "gradient_clip_val": 1.0, "num_sanity_val_steps": 0}
_FREE_FORM = ("model.architecture", "model.fusion_options", "data.columns", "trainer.logger_options")
_PATHS = ("data.root", "data.features", "init", "explainer")


@dataclass(frozen=True)
class Request:
    """What the user asked for. Later ``configs`` override earlier ones, and ``flags`` override them all."""

    model: str  # a family, or a class's import path
    configs: Sequence[str | Mapping[str, Any]] = ()
    flags: Mapping[str, Any] = field(default_factory=dict)  # by dotted name; strings are parsed as on the command line
    access: Access = field(default_factory=Access)

    def __post_init__(self) -> None:
        if self.flags.get("model.features.synthesiser") == "gtts":  # typing that is consent; a file's saying it is not
            vars(self)["access"] = replace(self.access, allow_gtts=True)


def recipes(family: str) -> dict[str, Path]:
    """The shipped recipes of a family of models, or the shipped ``studies``."""
    folder = Path(str(resources.files("sarcasm_suite.configs"))) / family
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_recipe(family: str, name: str) -> Path:
    if name in recipes(family):
        return recipes(family)[name]
    if Path(name).is_file() or name.endswith((".yaml", ".yml")) or "/" in name:
        return Path(name)
    raise unknown("study" if family == "studies" else f"recipe for {family}", name, recipes(family))


def make_parser(model_name: str) -> jsonargparse.ArgumentParser:
    model = model_class(model_name)
    parser = jsonargparse.ArgumentParser(prog=f"sarcasm fit {model_name}", exit_on_error=False, add_help=False)
    parser.add_argument("--seed", type=int, default=0, help="Seeds the weights, dropout and the order of the data.")
    parser.add_argument("--init", type=str | None, help="A trained run or a starter to fine-tune.")
    parser.add_argument("--patience", type=int | None, help="Stop after this many validations without a gain.")
    parser.add_argument(
        "--checkpoint_minutes",
        type=float | None,
        default=10,
        help="Minutes between checkpoints within an epoch. null keeps no checkpoint, so the run can't be resumed.",
    )
    if issubclass(model, AffectClassifier):
        parser.add_argument("--explainer", type=str | None, help="The MOSES or MSTI run that writes explanations.")
    types = get_type_hints(model.OPTIONS)
    for each in fields(model.OPTIONS):
        declared, name = model.OPTIONS.declared(each.name), f"model.{each.name}"
        hint = declared.get("flag_type") or types[each.name]
        if is_dataclass(hint):
            parser.add_class_arguments(hint, name)
        else:
            parser.add_argument(f"--{name}", type=hint, default=each.default, help=declared.get("meaning"))
    parser.add_class_arguments(model.DATA, "data", skip={"seed", "root", "features"})
    parser.add_argument(
        "--data.root",
        type=list[str] | dict[str, float] | str | None,
        help="A data set folder or file; or several with weights: {data/a: 2, data/b: 0.5}. Without one, the sample.",
    )
    parser.add_argument("--data.features", type=str | None, help="The folder that caches features.")
    as_text = {"accelerator": "cpu, cuda, mps or auto.", "strategy": "A Lightning strategy's name."}
    parser.add_class_arguments(pl.Trainer, "trainer", skip={*_NOT_FROM_CONFIG, *as_text, "precision"})
    for name, meaning in as_text.items():
        parser.add_argument(f"--trainer.{name}", type=str, default="auto", help=meaning)
    parser.add_argument(
        "--trainer.precision",
        type=str | int,
        default="auto",
        help="32, bf16-mixed, 16-mixed, or int8 for LoRA on a CPU. auto is bf16-mixed on hardware with bfloat16 "
        "instructions, and 32 elsewhere.",
    )
    parser.add_argument("--trainer.logger", type=str | None, help="Also log to tensorboard, wandb, ... or a class.")
    parser.add_argument("--trainer.logger_options", type=dict[str, Any] | None, help="That logger's arguments.")
    parser.set_defaults({f"trainer.{name}": value for name, value in _TRAINER_DEFAULTS.items()})
    return parser


def resolve(request: Request, base: Mapping[str, Any] | None = None) -> tuple[dict[str, Any], str | None]:
    """The whole config as plain values, and the recipe's name if we chose one. ``base`` is a resumed run's."""
    model = model_class(request.model)
    layers = [dict(flatten(base or {})), *(_layer(request, each) for each in request.configs), dict(request.flags)]
    given = {name: value for layer in layers for name, value in layer.items()}
    chosen = None
    if base is None and given.get("init"):
        inherited = describe_model(given["init"], [model.FAMILY]).options
        ours = {each.name for each in fields(model.OPTIONS)} - {"explanations"}
        layers.insert(0, dict(flatten({"model": {name: inherited[name] for name in inherited if name in ours}})))
    if base is None and not request.configs and recipes(model.FAMILY):
        on_cpu = given.get("trainer.accelerator") == "cpu" or choose_device().type == "cpu"
        chosen = "sample" if not given.get("data.root") else "cpu" if on_cpu else "gpu"
        layers.insert(0, _layer(request, chosen))
    merged = {name: value for layer in layers for name, value in layer.items()}
    if merged.get("explainer"):
        merged.setdefault("model.explanations", "both")
    config = _parse(request.model, merged)
    only_ours = base is None and all(
        isinstance(each, str) and each in recipes(model.FAMILY) for each in request.configs
    )
    own, other = config["model"], request.flags.get(f"model.{model.TEXT_OPTION}")
    if only_ours and other and own["architecture"] and not any("model.architecture" in name for name in request.flags):
        known = describe_config(own[model.TEXT_OPTION])  # a recipe's keys are those of its own text network
        own["architecture"] = {key: value for key, value in own["architecture"].items() if key in known} or None
    for name in _PATHS:
        section, _, key = name.rpartition(".")
        owner = config[section] if section else config
        if owner.get(key):
            owner[key] = absolute(owner[key]) if section else reference(owner[key])
    if base is not None or config["init"]:
        _require_trust(request, {name: value for name, value in merged.items() if name not in request.flags})
    return config, chosen


def flatten(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted names and their values."""
    for key, value in config.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping) and name not in (*_FREE_FORM, "data.root", "trainer.max_time"):
            yield from flatten(value, f"{name}.")
        else:
            yield name, copy.deepcopy(value)


def dump(config: Mapping[str, Any]) -> str:
    return yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)


def _layer(request: Request, source: str | Mapping[str, Any], within: tuple[Path, ...] = ()) -> dict[str, Any]:
    """One recipe or file, on top of the one that it ``extends``."""
    if isinstance(source, Mapping):
        return dict(flatten(source))
    path = find_recipe(model_class(request.model).FAMILY, source)
    if path in within:
        raise SarcasmError(f"{path} extends itself.")
    layer = dict(flatten(read_yaml(path)))
    if parent := layer.pop("extends", None):
        beside = path.parent / str(parent)
        layer = _layer(request, str(beside if beside.is_file() else parent), (*within, path)) | layer
    if Run(path.parent).exists():
        _require_trust(request, layer)
    return layer


def _require_trust(request: Request, stored: Mapping[str, Any]) -> None:
    options = {name.removeprefix("model."): value for name, value in stored.items()}
    logger = [] if stored.get("trainer.logger") in loggers.LOCAL else [stored["trainer.logger"]]
    for name in (*model_class(request.model).OPTIONS.foreign_classes(options), *logger):
        require_trust(name, request.access.trust_code)


def _parse(model_name: str, values: Mapping[str, Any]) -> dict[str, Any]:
    parser = make_parser(model_name)
    known = dict(flatten(parser.get_defaults().as_dict()))
    parsed: dict[str, Any] = {}
    for name, value in values.items():
        owner = next((each for each in _FREE_FORM if name.startswith(f"{each}.") and each in known), None)
        if owner:  # one key of a mapping, as in --model.architecture.dropout 0.2
            entry = {name.removeprefix(f"{owner}."): _scalar(value) if owner != "data.columns" else value}
            whole = parsed.get(owner)
            parsed[owner] = ((_scalar(whole) if isinstance(whole, str) else whole) or {}) | entry
        elif name not in known:
            raise unknown("option", f"--{name}", (f"--{each}" for each in known))
        elif isinstance(value, Mapping) and "class_path" in value:
            raise SarcasmError(f"--{name} takes plain values, not a class.")
        else:
            parsed[name] = value
    nested = jsonargparse.Namespace()
    for name, value in parsed.items():
        nested[name] = value
    try:
        config = parser.parse_object(nested.as_dict()).as_dict()
    except jsonargparse.ArgumentError as error:
        raise _wrong_value(parser, parsed, error) from None
    return yaml.safe_load(yaml.safe_dump(config, sort_keys=False))


def _scalar(value: Any) -> Any:
    return yaml.safe_load(value) if isinstance(value, str) else value


def _wrong_value(parser: jsonargparse.ArgumentParser, values: Mapping[str, Any], error: Exception) -> SarcasmError:
    """One line in place of jsonargparse's account of every member of a union."""
    for action in parser._actions:
        if action.dest in values and f'"{action.dest}"' in str(error):
            hint = getattr(action, "_typehint", None)
            wanted = re.sub(r"typing\.|collections\.abc\.|<class '|'>", "", str(hint))
            if choices := re.findall(r"'([\w-]+)'", wanted):
                given = values[action.dest]
                parts = re.findall(r"[\w-]+", str(given))
                return unknown(
                    f"value of --{action.dest}", next((p for p in parts if p not in choices), str(given)), choices
                )
            return SarcasmError(f"--{action.dest} must be {wanted}, not {values[action.dest]!r}.")
    return SarcasmError(" ".join(str(error).split()))
