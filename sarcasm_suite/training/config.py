"""A run's config: recipes, YAML files and flags, laid over one another and checked against its settings."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from importlib import resources
from pathlib import Path
from typing import Any, cast

import yaml

from sarcasm_suite._utils.classes import require_trust
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.core import Access, model_class
from sarcasm_suite.data.mixtures import absolute
from sarcasm_suite.errors import SarcasmError, config_key, unknown
from sarcasm_suite.nn import choose_device
from sarcasm_suite.nn.pretrained import describe_config
from sarcasm_suite.storage.runs import Run, read_yaml
from sarcasm_suite.storage.sources import describe_model, reference
from sarcasm_suite.training import loggers
from sarcasm_suite.training.settings import Setting, settings_of

_FREE_FORM = ("model.architecture", "model.fusion_options", "data.columns", "trainer.logger_options")
_PATHS = ("data.root", "data.features", "init", "explainer")


@dataclass(frozen=True)
class Request:
    """What the user asked for. Later ``configs`` override earlier ones, and ``flags`` override them all."""

    model: str  # a family, or a class's import path
    configs: Sequence[str | JsonObject] = ()
    flags: JsonObject = field(default_factory=dict)  # by dotted name; strings are parsed as on the command line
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


def resolve(request: Request, base: JsonObject | None = None) -> tuple[JsonObject, str | None]:
    """The whole config as plain values, and the recipe's name if we chose one. ``base`` is a resumed run's."""
    model = model_class(request.model)
    layers = [dict(flatten(base or {})), *(_layer(request, each) for each in request.configs), dict(request.flags)]
    given = {name: value for layer in layers for name, value in layer.items()}
    chosen = None
    if base is None and given.get("init"):
        inherited = describe_model(given["init"], [model.FAMILY]).options
        ours = {each.name for each in fields(model.OPTIONS)} - {"explanations"}
        is_same_task = given.get("model.task", inherited.get("task")) == inherited.get("task")
        if is_same_task and inherited.get("explanations") == "optional":  # the one setup that needs no explainer
            ours.add("explanations")
        layers.insert(0, dict(flatten({"model": {name: inherited[name] for name in inherited if name in ours}})))
    if base is None and not request.configs and recipes(model.FAMILY):
        on_cpu = given.get("trainer.accelerator") == "cpu" or choose_device().type == "cpu"
        chosen = "sample" if not given.get("data.root") else "cpu" if on_cpu else "gpu"
        layers.insert(0, _layer(request, chosen))
    merged = {name: value for layer in layers for name, value in layer.items()}
    if merged.get("explainer"):
        merged.setdefault("model.explanations", "both")
    config = _checked(settings_of(model), merged)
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


def flatten(config: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted names and their values."""
    for key, value in config.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping) and name not in (*_FREE_FORM, "data.root", "trainer.max_time"):
            yield from flatten(value, f"{name}.")
        else:
            yield name, copy.deepcopy(value)


def dump(config: JsonObject) -> str:
    return yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)


def _layer(request: Request, source: str | JsonObject, within: tuple[Path, ...] = ()) -> JsonObject:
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


def _require_trust(request: Request, stored: JsonObject) -> None:
    options = {name.removeprefix("model."): value for name, value in stored.items()}
    logger = [] if stored.get("trainer.logger") in loggers.LOCAL else [stored["trainer.logger"]]
    for name in (*model_class(request.model).OPTIONS.foreign_classes(options), *logger):
        require_trust(name, request.access.trust_code)


def _checked(settings: Mapping[str, Setting], given: Mapping[str, object]) -> JsonObject:
    """Return the nested config that these dotted values make, with a default for each that isn't given."""
    values = {name: setting.default for name, setting in settings.items()}
    for name, value in given.items():
        owner = next((each for each in _FREE_FORM if name.startswith(f"{each}.") and each in settings), None)
        if owner:  # one key of a mapping, as in --model.architecture.dropout 0.2
            entry = settings[owner].checked(owner, {name.removeprefix(f"{owner}."): value})
            values[owner] = cast(JsonObject, values[owner] or {}) | cast(JsonObject, entry)
        elif name not in settings:
            raise unknown("option", config_key(name), map(config_key, settings))
        elif isinstance(value, Mapping) and "class_path" in value:
            raise SarcasmError(f"{config_key(name)} takes plain values, not a class.")
        else:
            values[name] = settings[name].checked(name, value)
    config: JsonObject = {}
    for name, value in values.items():
        *sections, key = name.split(".")
        section = config
        for each in sections:
            section = section.setdefault(each, {})
        section[key] = value
    return yaml.safe_load(dump(config))  # as it will be read back: tuples become lists
