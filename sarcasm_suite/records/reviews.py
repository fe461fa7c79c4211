"""Telling a person's decisions from a model's guesses."""

from collections.abc import Sequence
from typing import TypeVar

from sarcasm_suite._utils.notices import count, log
from sarcasm_suite.records.result import Result

R = TypeVar("R", bound=Result)


def is_guess(record: Result) -> bool:
    """Tell whether a model made the record's annotations, and nobody has confirmed them."""
    if record.reviewed is not None:
        return not record.reviewed
    scores = [span.score for span in record.targets or ()] + [box.score for box in record.boxes or ()]
    has_scores = bool(record.scores) or any(score is not None for score in scores)
    return has_scores or record.models is not None or record.explanation_applies is not None


def trusted(records: Sequence[R], source: object) -> list[R]:
    """Return the records to learn from or be scored on: where any were reviewed, only those."""
    if reviewed := [record for record in records if record.reviewed]:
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
