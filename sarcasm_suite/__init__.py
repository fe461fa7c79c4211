"""Find what sarcasm mocks (MSTI), explain what it means (MOSES), and classify it.

Names are imported on first use, so that ``import sarcasm_suite`` doesn't import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sarcasm_suite.affect.module import AffectClassifier as AffectClassifier
    from sarcasm_suite.data.datamodules import DialogueDataModule as DialogueDataModule
    from sarcasm_suite.data.datamodules import PostDataModule as PostDataModule
    from sarcasm_suite.data.reading import read as read
    from sarcasm_suite.data.records import Box as Box
    from sarcasm_suite.data.records import Dialogue as Dialogue
    from sarcasm_suite.data.records import Post as Post
    from sarcasm_suite.data.records import Records as Records
    from sarcasm_suite.data.records import Span as Span
    from sarcasm_suite.data.records import Turn as Turn
    from sarcasm_suite.data.writing import write as write
    from sarcasm_suite.errors import SarcasmError as SarcasmError
    from sarcasm_suite.evaluation.scoring import score as score
    from sarcasm_suite.features.settings import FeatureSettings as FeatureSettings
    from sarcasm_suite.moses.module import MOSES as MOSES
    from sarcasm_suite.msti.module import MSTI as MSTI
    from sarcasm_suite.pipeline import ExplainAndClassify as ExplainAndClassify
    from sarcasm_suite.pipeline import load as load

__version__ = "0.1.0"

_HOMES = {
    "AffectClassifier": "affect.module",
    "Box": "data.records",
    "Dialogue": "data.records",
    "DialogueDataModule": "data.datamodules",
    "ExplainAndClassify": "pipeline",
    "FeatureSettings": "features.settings",
    "MOSES": "moses.module",
    "MSTI": "msti.module",
    "Post": "data.records",
    "PostDataModule": "data.datamodules",
    "Records": "data.records",
    "SarcasmError": "errors",
    "Span": "data.records",
    "Turn": "data.records",
    "load": "pipeline",
    "read": "data.reading",
    "score": "evaluation.scoring",
    "write": "data.writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
