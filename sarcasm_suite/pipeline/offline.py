"""Making a machine ready to analyse without a connection."""

from sarcasm_suite import engines
from sarcasm_suite._utils.hub import fetch_safetensors
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import Access, open_without_text_weights
from sarcasm_suite.features import whisper
from sarcasm_suite.msti import MSTI
from sarcasm_suite.nn import bases, fetch_tokenizer
from sarcasm_suite.pipeline import first_use
from sarcasm_suite.pipeline.building import default_models
from sarcasm_suite.pipeline.themes import SentenceEncoder
from sarcasm_suite.starters import MULTILINGUAL
from sarcasm_suite.storage.sources import describe_model


def download_defaults(small: bool) -> None:
    """Download and convert the default starters, and fetch the networks for pictures, themes and speech.

    No starter is loaded, so this needs little memory. What is there already is only checked.

    Raises:
        SarcasmError: Something can't be downloaded.
    """
    names = [*map(str, default_models(None, small).values()), MULTILINGUAL]
    starters = [first_use.plan_starter(name, describe_model(name).role, {}) for name in names]
    first_use.announce_downloads(starters, [])
    for stored, engine, _ in starters:
        if base := stored.spec.get("base"):
            with bases.fetching_base(base, stored.source):
                fetch_tokenizer(base["name"], base.get("commit"))
                fetch_safetensors(base["name"], base.get("commit"))
        if engine != "torch":
            engines.ensure_converted(stored, Access(), engine)
        unfilled, _ = open_without_text_weights(stored, Access())
        if isinstance(unfilled, MSTI) and unfilled.proposer:
            unfilled.proposer.network  # noqa: B018  (which is downloaded as it is loaded)
        log.info(f"{stored.source} is ready, on {engine}.")
    SentenceEncoder("cpu")
    whisper.Whisper(whisper.DEFAULT_MODEL, "cpu")
