"""Features for use elsewhere: one .npz for each modality, written an array at a time."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sarcasm_suite._utils.files import new_folder
from sarcasm_suite.data.splits import distinct_ids
from sarcasm_suite.features.store import FeatureStore
from sarcasm_suite.records import Dialogue


def export_features(store: FeatureStore, dialogues: Sequence[Dialogue], modalities: Iterable[str], out: Path) -> None:
    """Clips are keyed by id, as [frame, feature], and pronunciation by word."""
    with new_folder(out) as staging:
        for name in modalities:
            if name == "pronunciation":
                arrays = ((word, store.pronouncer(word)) for word in store.speak(dialogues))
            else:
                frames = (store.frames(each, name) for each in dialogues)
                arrays = ((id, own and own.values) for id, own in zip(distinct_ids(dialogues), frames, strict=True))
            with zipfile.ZipFile(staging / f"{name}.npz", "w") as archive:
                for key, array in arrays:
                    if array is not None:
                        with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                            np.save(file, array, allow_pickle=False)
