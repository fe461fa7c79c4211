"""A model's options: a frozen dataclass that checks itself, and gives the constructor, the flags and their help."""

import inspect
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.errors import SarcasmError, at_least, require_positive, require_share

T = TypeVar("T")
P = ParamSpec("P")


def option(default: T, meaning: str, check: Callable[..., None] | None = None, flag_type: object = None) -> T:
    """Declare a field of an ``Options`` dataclass, which becomes an argument, a flag and a config key.

    Args:
        default: Its value when none is given.
        meaning: A sentence for ``--help-all`` and ``help()``.
        check: Called as ``check(name=value)``, to raise ``SarcasmError`` for a bad value.
        flag_type: What a flag or a config may give, if that is less than the field's type.

    Returns:
        The dataclass field.
    """
    return field(default=default, metadata={"meaning": meaning, "check": check, "flag_type": flag_type})


@dataclass(frozen=True, kw_only=True)
class Options:
    """What every model has. A subclass adds options, or gives one of these another default."""

    pretrained: bool = option(True, "Start from pretrained weights. Otherwise only their shape and tokenizer are used.")
    freeze_text: float = option(0.0, "The share of the text network, from its bottom, that is frozen.", require_share)
    lora_rank: int = option(0, "Above 0, the layers that aren't frozen learn LoRA adapters of this rank.", at_least(0))
    architecture: JsonObject | None = option(None, "Changes to the text network's config, as in {dropout: 0.2}.")
    lr: float = option(3e-4, "The learning rate of new weights.", require_positive)
    pretrained_lr: float = option(3e-5, "The learning rate of the pretrained text network.", require_positive)
    lora_lr: float = option(5e-4, "The learning rate of the adapters.", require_positive)
    weight_decay: float = option(0.01, "AdamW's weight decay.", at_least(0))
    warmup: float = option(0.08, "The share of steps over which the learning rate rises.", require_share)
    schedule: Literal["linear", "constant"] = option("linear", "After the warm-up, the rate falls to zero or stays.")

    def __post_init__(self) -> None:
        for each in fields(self):
            if check := self.declared(each.name).get("check"):
                check(**{each.name: getattr(self, each.name)})
        if self.lora_rank and self.freeze_text == 1:
            raise SarcasmError("lora_rank above 0 needs layers that freeze_text leaves to train.")

    @classmethod
    def declared(cls, name: str) -> JsonObject:
        """What ``option`` was given, here or in a parent."""
        found = (vars(each).get("__dataclass_fields__", {}).get(name) for each in cls.__mro__)
        return next((dict(each.metadata) for each in found if each and each.metadata), {})

    @classmethod
    def foreign_classes(cls, stored: JsonObject) -> list[str]:
        """The classes from outside the package that these stored options would import."""
        return []

    def plain(self) -> JsonObject:
        """As values that JSON and a checkpoint can hold."""
        return {name: os.fspath(v) if isinstance(v, os.PathLike) else v for name, v in asdict(self).items()}

    def _normalise(self, **values: object) -> None:
        vars(self).update(values)


def takes(options: Callable[P, Options]) -> Callable[[Callable[..., None]], Callable[Concatenate[object, P], None]]:
    """Give an ``__init__`` the arguments of these options, for type checkers and for ``help()``."""

    def decorate(init: Any) -> Any:
        own, _, more = inspect.signature(init).parameters.values()
        named = inspect.signature(options).parameters
        init.__signature__ = inspect.Signature([own, *named.values(), more])
        meanings = (f"    {name}: {options.declared(name)['meaning']}" for name in named)  # type: ignore[attr-defined]
        init.__doc__ = "\n".join(["Make a model, which builds its network once it has data.", "", "Args:", *meanings])
        return init

    return decorate


@dataclass(frozen=True)
class Access:
    """What a model may use beyond its own files. Nothing is allowed unasked."""

    features: str | os.PathLike[str] | None = None
    trust_code: bool = False
    allow_gtts: bool = False
    llm: JsonObject | None = None  # an LLMExplainer's arguments, with its url
