"""What a user is told before the starters' bases are downloaded."""

from collections.abc import Sequence

from sarcasm_suite._utils.hub import is_at_hand
from sarcasm_suite._utils.notices import log, size_text
from sarcasm_suite.errors import argument
from sarcasm_suite.starters import LARGE_EXPLAINER
from sarcasm_suite.storage.sources import describe_model


def announce_downloads(starters: Sequence[str]) -> None:
    """Name, with their sizes, the bases of these starters that aren't on this machine yet."""
    bases = {base["name"]: base for name in starters if (base := describe_model(name).spec.get("base"))}
    missing = [
        base for name, base in bases.items() if not is_at_hand(name, "tokenizer", "weights", commit=base.get("commit"))
    ]
    if not missing:
        return
    listed = ", ".join(f"{base['name']} ({size_text(base['bytes'])})" for base in missing)
    message = f"The first use downloads {size_text(sum(base['bytes'] for base in missing))}: {listed}."
    if LARGE_EXPLAINER in starters and describe_model(LARGE_EXPLAINER).spec.get("base") in missing:
        message += f" {argument('small')} needs less."
    log.warning(message)
