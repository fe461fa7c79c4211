"""The one list of models. A family's module is imported when it is asked for."""

from sarcasm_suite._utils.classes import import_class
from sarcasm_suite.core.module import TaskModule
from sarcasm_suite.errors import unknown

MODELS = {
    "moses": "sarcasm_suite.moses.module.MOSES",
    "msti": "sarcasm_suite.msti.module.MSTI",
    "affect": "sarcasm_suite.affect.module.AffectClassifier",
}


def model_class(name: str) -> type[TaskModule]:
    """The class of a family, or one by its import path."""
    if name not in MODELS and "." not in name:
        raise unknown("kind of model", name, MODELS)
    return import_class(MODELS.get(name, name), TaskModule, "model")  # type: ignore[type-abstract]
