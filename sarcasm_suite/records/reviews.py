"""Telling a person's decisions from a model's guesses."""

from collections.abc import Sequence
from typing import Any

from sarcasm_suite._utils.notices import count, log


def is_reviewed(record: Any) -> bool:
    return str(record.extra.get("reviewed")).strip().lower() in ("true", "yes", "y", "x", "1", "1.0")


def is_guess(record: Any) -> bool:
    """Whether a model made its annotations, and nobody has confirmed them."""
    marked = [*(getattr(record, "targets", None) or ()), *(getattr(record, "boxes", None) or ())]
    signs = record.scores or any(each.score is not None for each in marked) or "explanation_applies" in record.extra
    return bool(signs or str(record.extra.get("reviewed")).lower() == "false") and not is_reviewed(record)


def trusted(records: Sequence[Any], source: object) -> list[Any]:
    """The records to learn from or be scored on: where any were reviewed, only those."""
    if reviewed := list(filter(is_reviewed, records)):
        if others := len(records) - len(reviewed):
            log.warning(
                f"Using the {count(len(reviewed), 'reviewed record')} of {source}, and not the other {others:,}."
            )
        return reviewed
    if guesses := sum(map(is_guess, records)):
        log.warning(
            f"{source} holds a model's unreviewed guesses ({count(guesses, 'record')}), which would teach it its own "
            "mistakes. Review them with `sarcasm serve --review FILE`, or set `reviewed` to true where you check."
        )
    return list(records)
