"""Whatever docs/python.md names says what it takes, returns and raises."""

import inspect
import re
from importlib import import_module
from typing import Protocol

import helpers
import sarcasm_suite as ss
from sarcasm_suite.core import Options

PACKAGES = ("moses", "msti", "affect", "core", "engines", "datasets", "metrics", "pipeline")


def named_in_the_reference():
    """Each function and class of ours whose name stands in backticks there, and each method that is shown as a call."""
    text = re.sub(r"(?s)```.*?```", "", (helpers.ROOT / "docs/python.md").read_text(encoding="utf-8"))
    names = {path.rpartition(".")[2] for path in re.findall(r"`([\w.]+)[^`]*`", text)}
    modules = [ss, *(import_module(f"sarcasm_suite.{name}") for name in PACKAGES)]
    found = [getattr(module, name, None) for module in modules for name in names]
    found += [getattr(ss.TaskModule, name) for name in ss.TaskModule.__abstractmethods__]
    methods = re.findall(r"`(?:model\.)?(\w+)\(", text)
    found += [getattr(owner, name, None) for owner in filter(inspect.isclass, found) for name in methods]
    found = [getattr(each, "__func__", each) for each in found]
    code = {each for each in found if inspect.isclass(each) or inspect.isfunction(each)}
    return [each for each in code if each.__module__.startswith("sarcasm_suite")]


def faults(thing):
    is_class, text = inspect.isclass(thing), inspect.getdoc(thing)
    if not text or (is_class and text.startswith(f"{thing.__name__}(")):  # which is what a dataclass makes up
        return ["a docstring"]
    if is_class and (issubclass(thing, Options | Exception | list) or Protocol in thing.__bases__):
        return []  # an option's meaning is in its declaration, and the others take nothing of their own
    function = thing.__init__ if is_class else thing
    if is_class:
        text = "\n".join(inspect.getdoc(each) or "" for each in (function, *thing.__mro__))
    signature = inspect.signature(thing)
    described = {"self", "cls", *re.findall(r"(?m)^ +(\w+):", text)}
    taken = [name for name, each in signature.parameters.items() if not str(each).startswith("*")]
    missing = [f"Args: {name}" for name in taken if name not in described]
    if not is_class and signature.return_annotation not in (None, "None"):
        missing += [] if re.search(r"^Return|\n(Returns|Yields):", text) else ["Returns"]
    if inspect.isfunction(function) and function.__code__.co_filename.endswith(".py"):  # a dataclass's is generated
        raises = re.search(r"\braise \w|\brequire_\w+\(", inspect.getsource(function))
        missing += ["Raises"] if raises and "\nRaises:" not in text else []
    return missing


def test_each_documented_name_has_its_args_returns_and_raises():
    named = named_in_the_reference()
    assert {ss.analyse, ss.TaskModule.prepare, ss.Records.to_dataframe, ss.Dialogue} <= set(named)
    found = {f"{each.__module__}.{each.__qualname__}": faults(each) for each in named}
    assert not any(found.values()), "\n".join(f"{name} lacks {each}" for name, each in sorted(found.items()) if each)
