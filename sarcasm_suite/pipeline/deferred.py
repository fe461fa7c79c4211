"""A model that is downloaded, converted and loaded only when a record reaches it."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy

from sarcasm_suite.core import Streaming
from sarcasm_suite.records import Broken, Kind, Record

_loading = threading.Lock()  # not one for each model, which couldn't be pickled


class Deferred(Streaming):
    """Stands in a pipeline for the model that ``load`` returns, which reads this ``kind`` in these ``languages``."""

    identity = None  # which can't be known without loading it, so its answers aren't cached

    def __init__(self, name: str, kind: Kind, languages: tuple[str, ...], load: Callable[[], Streaming]) -> None:
        self.name, self._kind, self.languages, self._load = name, kind, languages, load
        self._model: Streaming | None = None

    @property
    def kind(self) -> Kind:
        return self._kind

    def loaded(self) -> Streaming:
        """Return the model, and load it if this is the first call."""
        with _loading:
            if self._model is None:
                self._model = copy(self._load())  # its settings are this pipeline's, though its network may be shared
        return self._model

    def predict_window(
        self, window: Sequence[Record], skip_invalid: bool, remarks: Counter[str]
    ) -> Sequence[Record | Broken]:
        if not any(map(self.reads_language_of, window)):
            return list(map(self.left_alone, window))
        model = self.loaded()
        model.details = self.details
        return model.predict_window(window, skip_invalid, remarks)


def load_now(*models: object) -> None:
    """Load those of these models that are deferred."""
    for model in models:
        if isinstance(model, Deferred):
            model.loaded()
