"""The Jinja2 environment. It escapes every value, so a user's text stays text."""

import base64
import hashlib
from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from sarcasm_suite.report.answers import percent


def template(name: str) -> Template:
    """Return one of the files in ``templates/``."""
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sarcasm_suite.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(percent=percent, thousands="{:,}".format, sha256=_sha256)
    environment.globals.update(styles=_styles, scripts=_scripts)
    return environment


def _styles(names: list[str]) -> Markup:
    return _joined([f"styles/{name}.css" for name in names])


def _scripts(names: list[str]) -> Markup:
    """Join scripts into one, in which each sees what those before it define."""
    return _joined([f"scripts/{name}.js" for name in names])


def _joined(paths: list[str]) -> Markup:
    folder = resources.files("sarcasm_suite.report")
    return Markup("\n".join(folder.joinpath(path).read_text("utf-8") for path in paths))


def _sha256(script: str) -> Markup:
    """Return the digest by which a page's content security policy allows its one script."""
    return Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
