from .explain_and_classify import ExplainAndClassify as ExplainAndClassify
from .hints import with_hints as with_hints
from .loading import load as load
