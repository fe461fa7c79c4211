from .affect.module import AffectClassifier as AffectClassifier
from .core.module import TaskModule as TaskModule
from .data.datamodules import DialogueDataModule as DialogueDataModule
from .data.datamodules import PostDataModule as PostDataModule
from .errors import SarcasmError as SarcasmError
from .evaluation.scoring import score as score
from .explainers.llm import LLMExplainer as LLMExplainer
from .features.settings import FeatureSettings as FeatureSettings
from .io.reading import read as read
from .io.writing import write as write
from .moses.module import MOSES as MOSES
from .msti.module import MSTI as MSTI
from .pipeline.analysis import analyse as analyse
from .pipeline.explain_and_classify import ExplainAndClassify as ExplainAndClassify
from .pipeline.loading import load as load
from .records.parts import Box as Box
from .records.parts import Span as Span
from .records.parts import Turn as Turn
from .records.result import Result as Result
from .records.types import Dialogue as Dialogue
from .records.types import Post as Post
from .records.types import Records as Records

__version__: str
