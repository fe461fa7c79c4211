"""One value as people spell it, to the value that it means. Each function raises ``ValueError`` with the cause."""

import base64
import datetime
import math
import re
import unicodedata
from typing import Any

from sarcasm_suite._utils import limits
from sarcasm_suite.records.parts import Label

SPLITS = ("train", "val", "test")

_SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "dev": "val", "testing": "test"}
_TRUTH = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}
_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9]\d{0,17}))(?:[.,]0+)?(?:e\+?00?)?")
_FAILED_CELL = re.compile(r"nan|[-+]?inf(inity)?|#(n/a|name\?|[a-z/0]+!)")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_POINT_ZERO = re.compile(r"(?<=\d)\.0+$")
_QUOTED = "'[^']*'|" + '"[^"]*"'
_QUOTED_NAMES = re.compile(rf"\[\s*(({_QUOTED})[\s,]*)*\]")
_AFFECT = r"(sarc|sarcasm|sarcastic|irony|ironic|humou?r|humou?rous|funny)"
_YES, _NO = re.compile(_AFFECT), re.compile(rf"(no|not|non|un)[\W_]*{_AFFECT}|sincere|literal")
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_blank(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or (isinstance(value, str) and not value.strip())


def text(value: object, field: str) -> str:
    """Text. A number is taken as the digits that were typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return str(int(value)) if value == int(value) else str(value)
    raise ValueError(f"{field} must be text, not {_brief(value)}")


def prose(value: object, field: str) -> str:
    """Text in which offsets don't matter, so that line ends and outer space can be made uniform."""
    return text(value, field).replace("\r\n", "\n").replace("\r", "\n").strip()


def key(value: object) -> str:
    """An id or a group's name, for comparing. A column with a gap in it turns 1 into 1.0."""
    word = "" if is_blank(value) else str(value).strip()
    return plain if (plain := _POINT_ZERO.sub("", word)).isdigit() else word


def speaker(value: object) -> object:
    """A list of names, also as pandas prints one, is those names."""
    if isinstance(value, str) and _QUOTED_NAMES.fullmatch(value.strip()):
        value = quoted_names(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if is_blank(value) else value


def quoted_names(cell: str) -> list[str]:
    return [name[1:-1] for name in re.findall(_QUOTED, cell)] if _QUOTED_NAMES.fullmatch(cell.strip()) else []


def number(value: Any, field: str) -> float:
    try:
        if isinstance(value, str) and re.fullmatch(r"\s*[1-9]\d{0,2},\d{3}\s*", value):
            raise ValueError  # 1,234 could be either of two numbers
        result = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if isinstance(value, bool) or not math.isfinite(result):
        raise ValueError(f"{field} must be a plain number, not {_brief(value)}")
    return int(result) if result.is_integer() else result


def seconds(value: object, field: str) -> float:
    """A time given in seconds, as ``mm:ss`` or as ``hh:mm:ss``."""
    if isinstance(value, str) and (clock := _CLOCK.fullmatch(value.strip())):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    result = number(value, field)
    if result < 0:
        raise ValueError(f"{field} is negative ({result})")
    return float(result)


def label(value: object, field: str = "a label") -> Label:
    """1, 1.0, true and Yes are all 1. Any other word is a class name, in lower case."""
    word = (str(value) if isinstance(value, bool) else text(value, field)).strip().lower()
    if _FAILED_CELL.fullmatch(word):
        raise ValueError(f"{field} is {value!r}, which is no class; leave it blank if it isn't annotated")
    if whole := _WHOLE_NUMBER.fullmatch(unicodedata.normalize("NFKC", word)):
        return int(whole[1])
    return _TRUTH.get(word, word)


def classes(given: Label | list[Label] | None) -> list[Label]:
    """Those that a label names: itself, or the items of a list."""
    return given if isinstance(given, list) else [] if given is None else [given]


def yes_or_no(name: Label) -> Label:
    """1 for a class such as ``sarcastic``, 0 for one such as ``not_sarcasm``, and any other class as it is."""
    return 1 if _YES.fullmatch(str(name)) else 0 if _NO.fullmatch(str(name)) else name


def truth(value: object) -> bool | None:
    """True or false as a sheet holds it, where a blank is false. Any other value gives None."""
    word = key(value).lower()
    if word in ("true", "yes", "y", "x", "1"):
        return True
    return False if word in ("false", "no", "n", "0", "") else None


def split(value: object) -> str:
    word = text(value, "split").strip().lower()
    return _SPLIT_NAMES.get(word, word)


def as_json(value: Any) -> Any:
    """A value from pandas, NumPy or Arrow as JSON would hold it. What is missing is None."""
    if isinstance(value, str | bool | int | None):
        return value
    if isinstance(value, dict):
        return {str(name): as_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if type(value).__name__ in ("NAType", "NaTType") or is_blank(value):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    return value if isinstance(value, float) else str(value)


def as_python(value: object) -> object:
    """A value from pandas or NumPy as Python's own type. Unlike in JSON, dates stay dates. What is missing is None."""
    if isinstance(value, dict):
        return {name: as_python(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(as_python, value))
    if type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and math.isnan(value)):
        return None
    return as_python(value.tolist()) if hasattr(value, "tolist") else value


def check_size(value: object) -> None:
    """Refuse a record that is too large or too deep, or that holds half a character."""
    level, size = [value], 0
    for _ in range(limits.NESTING + 1):
        below: list[object] = []
        for item in level:
            size += len(item) if isinstance(item, str) else 1
            if isinstance(item, dict):
                below += [*item, *item.values()]
            elif isinstance(item, list | tuple):
                below += item
            elif isinstance(item, str) and not item.isascii() and _SURROGATE.search(item):
                raise ValueError(f"the text {_brief(item)} holds half a character (a lone surrogate)")
        if size > limits.RECORD_CHARACTERS:
            raise ValueError(f"the record is over the limit of {limits.RECORD_CHARACTERS:,} characters")
        if not (level := below):
            return
    raise ValueError(f"the record is nested more than {limits.NESTING} levels deep")


def _brief(value: object) -> str:
    shown = repr(value)
    return shown if len(shown) <= 40 else shown[:37] + "..."
