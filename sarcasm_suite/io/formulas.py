"""Text that a spreadsheet would run, were it to stand bare in a CSV file."""

import re

_OPENS_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_ESCAPED = re.compile(r"'+(\s*[=+\-@＝＋－＠]|[\t\r])")
# A signed number, a telephone number, or signs alone.
_HARMLESS = re.compile(r"\s*([-+][$€£]?[\d., ]*([eE][-+]?\d+)?%?|-inf|[-+\s]+)")
_CALL = re.compile(r"\w\s?\(|\|")


def would_run(text: str) -> bool:
    if not (opening := _OPENS_A_FORMULA.match(text)) or _HARMLESS.fullmatch(text):
        return False
    is_mention = opening[0][-1] in "@＠" and not _CALL.search(text)
    return not is_mention


def inert(cell: object, reversible: bool = False) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    ``reversible`` also does so for text that only looks escaped, so that ``unescaped`` gives every text back.
    """
    if isinstance(cell, str) and (would_run(cell) or (reversible and _ESCAPED.match(cell))):
        return f"'{cell}"
    return cell


def unescaped(cell: str, only_ours: bool = False) -> str:
    """Take off the apostrophe before a formula. ``only_ours`` leaves one that ``inert`` wouldn't have put there."""
    is_escaped = cell[:1] == "'" and would_run(cell[1:]) if only_ours else _ESCAPED.match(cell)
    return cell[1:] if is_escaped else cell
