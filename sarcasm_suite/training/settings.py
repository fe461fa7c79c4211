"""The keys of a run's config, read from the signatures of the model's options, its datamodule and the Trainer."""

import inspect
import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import product
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import docstring_parser
import pydantic
import pytorch_lightning as pl
import yaml

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.affect import AffectClassifier
from sarcasm_suite.core import Options, TaskModule
from sarcasm_suite.errors import SarcasmError, config_key, unknown

# Trainer arguments that are objects or that the run folder decides. For those, use your own Trainer.
_NOT_FROM_CONFIG = {
    *("callbacks", "plugins", "profiler", "default_root_dir", "model_registry", "barebones"),
    *("enable_checkpointing", "enable_progress_bar", "enable_model_summary", "enable_autolog_hparams"),
    *("use_distributed_sampler", "fast_dev_run", "suggest_integrations"),
}
TRAINER_DEFAULTS = {"devices": 1, "max_epochs": 3, "gradient_clip_val": 1.0, "num_sanity_val_steps": 0}


@dataclass(frozen=True)
class Setting:
    """One key of a config: the type of its value, its default, and a sentence on what it does."""

    hint: object
    default: object
    meaning: str

    def checked(self, name: str, given: object) -> object:
        """Return ``given`` as the first of this setting's types that it fits, read as YAML or else as it stands.

        Raises:
            SarcasmError: It isn't of this setting's type.
        """
        value = from_yaml(given)
        allowed = get_args(self.hint) if get_origin(self.hint) in (Union, UnionType) else (self.hint,)
        if value is None and NoneType in allowed:
            return None
        for hint, candidate in product(allowed, (value, given)):
            with suppress(pydantic.ValidationError, pydantic.PydanticUserError, TypeError):
                as_json = json.dumps(candidate, default=os.fspath)
                return pydantic.TypeAdapter(hint).validate_json(as_json, strict=True)
        choices = _choices(self.hint)
        strangers = [each for each in (value if isinstance(value, list) else [value]) if each not in choices]
        if choices and strangers:
            raise unknown(f"value of {config_key(name)}", str(strangers[0]), choices)
        raise SarcasmError(f"{config_key(name)} must be {in_words(self.hint)}, not {given!r}.")


_OF_THE_RUN = {
    "seed": Setting(int, 0, "Seeds the weights, dropout and the order of the data."),
    "init": Setting(str | None, None, "A trained run or a starter to fine-tune."),
    "patience": Setting(int | None, None, "Stop after this many validations without a gain."),
    "checkpoint_minutes": Setting(
        float | None,
        10.0,
        "Minutes between checkpoints within an epoch. null keeps no checkpoint, so the run can't be resumed.",
    ),
}
_OF_A_CLASSIFIER = {"explainer": Setting(str | None, None, "The MOSES or MSTI run that writes explanations.")}

# Arguments that take objects in Python, or mean more to us than to Lightning.
_AS_PLAIN_VALUES = {
    "data.root": Setting(
        list[str] | dict[str, float] | str | None,
        None,
        "A data set folder or file; or several with weights: {data/a: 2, data/b: 0.5}. Without one, the sample.",
    ),
    "data.features": Setting(str | None, None, "The folder that caches features."),
    "trainer.accelerator": Setting(str, "auto", "cpu, cuda, mps or auto."),
    "trainer.strategy": Setting(str, "auto", "A Lightning strategy's name."),
    "trainer.precision": Setting(
        str | int,
        "auto",
        "32, bf16-mixed, 16-mixed, or int8 for LoRA on a CPU. auto is bf16-mixed on hardware with bfloat16 "
        "instructions, and 32 elsewhere.",
    ),
    "trainer.logger": Setting(str | None, None, "Also log to tensorboard, wandb, ... or a class."),
    "trainer.logger_options": Setting(JsonObject | None, None, "That logger's arguments."),
}


def settings_of(model: type[TaskModule]) -> dict[str, Setting]:
    """Return every key of this model's config, by its dotted name."""
    trainer = _arguments(pl.Trainer, "trainer", skip=_NOT_FROM_CONFIG)
    for name, default in TRAINER_DEFAULTS.items():
        trainer[f"trainer.{name}"] = replace(trainer[f"trainer.{name}"], default=default)
    return {
        **_OF_THE_RUN,
        **(_OF_A_CLASSIFIER if issubclass(model, AffectClassifier) else {}),
        **_options(model.OPTIONS),
        **_arguments(model.DATA, "data", skip={"seed"}),
        **trainer,
        **_AS_PLAIN_VALUES,
    }


def _options(options: type[Options]) -> dict[str, Setting]:
    hints = get_type_hints(options)
    settings: dict[str, Setting] = {}
    for each in fields(options):
        declared, name = options.declared(each.name), f"model.{each.name}"
        hint = declared.get("flag_type") or hints[each.name]
        if isinstance(hint, type) and is_dataclass(hint):
            settings |= _arguments(hint, name)
        else:
            settings[name] = Setting(hint, each.default, declared.get("meaning", ""))
    return settings


def _arguments(owner: type, section: str, skip: Collection[str] = ()) -> dict[str, Setting]:
    """Return a constructor's arguments as settings, with those that its ``**options`` pass on to its parent's."""
    constructor = inspect.getattr_static(owner, "__init__")
    hints = get_type_hints(constructor)
    settings: dict[str, Setting] = {}
    described = docstring_parser.parse((owner.__doc__ if is_dataclass(owner) else constructor.__doc__) or "")
    meanings = {each.arg_name: each.description or "" for each in described.params}
    for name, parameter in inspect.signature(owner).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD and owner.__mro__[1] is not object:
            settings = _arguments(owner.__mro__[1], section, skip) | settings
        elif parameter.default is not parameter.empty and name not in skip:
            settings[f"{section}.{name}"] = Setting(hints.get(name, object), parameter.default, meanings.get(name, ""))
    return settings


class _Loader(yaml.SafeLoader):
    """It reads 1e-4 as a number, as YAML 1.2 does. PyYAML alone takes that for text."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "+-0123456789")


def from_yaml(given: object) -> object:
    """Return what text means as YAML, also for the values of a mapping. Anything else stays as it is."""
    if isinstance(given, Mapping):
        return {key: from_yaml(value) for key, value in given.items()}
    if isinstance(given, str) and given.strip():
        with suppress(yaml.YAMLError, ValueError):
            value = yaml.load(given, _Loader)
            return given if isinstance(value, str) else value
    return given


def _choices(hint: object) -> list[str]:
    """Return the words that a type allows, if it allows nothing else."""
    parts = [each for each in get_args(hint) if each is not NoneType]
    if get_origin(hint) is Literal:
        return list(map(str, parts))
    return _choices(parts[0]) if len(parts) == 1 else []


def in_words(hint: object) -> str:
    """Name a type for a message or for help, as in ``int or null``."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Literal:
        return " or ".join(map(str, parts))
    if origin in (Union, UnionType):
        names = list(map(in_words, parts))
        return (", or " if any(" " in name for name in names) else " or ").join(names)
    if origin is not None:
        return "a mapping" if issubclass(origin, Mapping) else f"a list of {in_words(parts[0])}"
    return "null" if hint is NoneType else getattr(hint, "__name__", str(hint))
