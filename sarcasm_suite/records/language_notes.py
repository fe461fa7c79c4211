"""The ``analysis_note`` of a text that a starter left alone for its language."""

from collections.abc import Collection

_NOT_ENGLISH = "Not in English, so the English models left it alone."
_NOT_READ = "Not in a language that is read by"


def language_note(model: str, languages: Collection[str]) -> str:
    """Return the note for a text that is in none of a model's languages."""
    return _NOT_ENGLISH if set(languages) == {"en"} else f"{_NOT_READ} {model}."


def is_language_note(note: object) -> bool:
    """Tell whether a note, or the cell that holds one, says that a model left the text alone for its language."""
    return isinstance(note, str) and (_NOT_ENGLISH in note or _NOT_READ in note)
