"""Which modalities a training set has."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import MissingModality
from sarcasm_suite.features.store import FeatureStore
from sarcasm_suite.features.survey import obtainable, survey
from sarcasm_suite.records import Dialogue

if TYPE_CHECKING:
    from sklearn.preprocessing import StandardScaler


def find_modalities(
    store: FeatureStore, train: Sequence[Dialogue], wanted: Sequence[str], required: Sequence[str]
) -> tuple[dict[str, dict[str, object]], dict[str, "StandardScaler"]]:
    """Return a description of each wanted modality that is there, and its statistics, and log what was found."""
    wanted = obtainable(store.settings, wanted, required)
    # Clips come first, so that a recipe which requires them fails before any word is spoken.
    clips = survey(store, train, [name for name in wanted if name != "pronunciation"], {})
    if missing := [name for name in required if name != "pronunciation" and name not in clips.origins]:
        cause = f" (for one, {clips.broken[0]})" if clips.broken else ""
        raise MissingModality(
            f"This recipe requires {' and '.join(missing)}, which no training dialogue has{cause}. Name media or array "
            "files in the records, import features with `sarcasm features --import`, or use the recipe `cpu`."
        )
    spoken = survey(store, train, [name for name in wanted if name == "pronunciation"], {})
    origins, coverage = spoken.origins | clips.origins, spoken.coverage + clips.coverage
    found = {name: {**origins[name]._asdict(), "dialogues": coverage[name]} for name in wanted if name in origins}
    used = [f"{name} ({origins[name]}; {coverage[name]:,} of {len(train):,} dialogues)" for name in found]
    absent = " or ".join(name for name in wanted if name not in found)
    log.warning(f"Modalities: {', '.join(['text', *used])}." + (f" The data has no {absent}." if absent else ""))
    return found, spoken.moments | clips.moments
