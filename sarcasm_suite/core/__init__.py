"""What every model is made of: options, a spec, a ``TaskModule`` and a ``Predictor``; and the registry."""

from sarcasm_suite.core.module import TaskModule
from sarcasm_suite.core.opening import open_module, open_without_text_weights, trusted_class
from sarcasm_suite.core.options import Access, Options, option, takes
from sarcasm_suite.core.predictor import EngineName, M, Precision, Predictor, PredictorOptions, StandIn
from sarcasm_suite.core.protocols import Detector, Explainer
from sarcasm_suite.core.registry import model_class
from sarcasm_suite.core.spec import Spec
from sarcasm_suite.core.streaming import Streaming, windows
from sarcasm_suite.storage.roles import Role
