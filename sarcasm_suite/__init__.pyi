from .affect.module import AffectClassifier as AffectClassifier
from .core.module import TaskModule as TaskModule
from .data.datamodules import DialogueDataModule as DialogueDataModule
from .data.datamodules import PostDataModule as PostDataModule
from .data.reading import read as read
from .data.records import Box as Box
from .data.records import Dialogue as Dialogue
from .data.records import Post as Post
from .data.records import Records as Records
from .data.records import Span as Span
from .data.records import Turn as Turn
from .data.writing import write as write
from .errors import SarcasmError as SarcasmError
from .evaluation.scoring import score as score
from .explainers.llm import LLMExplainer as LLMExplainer
from .features.settings import FeatureSettings as FeatureSettings
from .moses.module import MOSES as MOSES
from .msti.module import MSTI as MSTI
from .pipeline.analysis import analyse as analyse
from .pipeline.explain_and_classify import ExplainAndClassify as ExplainAndClassify
from .pipeline.loading import load as load

__version__: str
