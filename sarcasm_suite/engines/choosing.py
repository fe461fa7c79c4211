"""Which engine runs a stored model. That is chosen once, when it is loaded."""

from collections.abc import Mapping
from typing import Literal, TypeAlias, get_args

from sarcasm_suite._utils.extras import require
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import EngineName, TaskModule
from sarcasm_suite.core.multimodal import MultimodalModule
from sarcasm_suite.core.storing import is_own_class
from sarcasm_suite.engines import generators, language_models
from sarcasm_suite.errors import SarcasmError, argument, unknown
from sarcasm_suite.nn import choose_device
from sarcasm_suite.storage.sources import Stored, is_starter

Engine: TypeAlias = Literal["auto", "torch", "onnx", "ctranslate2"]  # what a user can ask for

LIBRARIES = {"onnx": ("onnxruntime", "onnx", "xxhash"), "ctranslate2": ("ctranslate2", "xxhash")}
_GENERATORS = (*generators.FAMILIES, *language_models.FAMILIES)


def choose_engine(
    stored: Stored,
    model: type[TaskModule],
    engine: Engine | None = None,
    device: str = "auto",
    precision: str | None = None,
    decoding: Mapping[str, float] | None = None,
) -> EngineName:
    """Return what is to run a model, and say why if that is torch against the user's wish. Nothing is downloaded.

    Args:
        stored: The model.
        model: Its class.
        engine: As in ``ss.load``, and so are the rest.

    Raises:
        SarcasmError: The engine that was named can't run it.
    """
    if engine not in (None, *get_args(Engine)):
        raise unknown("engine", str(engine), get_args(Engine))
    if engine == "torch" and precision == "int8":
        raise SarcasmError("Only an engine predicts in int8, and torch was asked for. Leave one of the two out.")
    was_asked = engine is not None or precision == "int8"
    is_default = precision is None and is_starter(stored.source)
    if engine == "torch" or not (was_asked or is_default):
        return "torch"
    was_named = engine in LIBRARIES
    if was_named and engine != model.ENGINE:
        raise SarcasmError(f"{engine} can't run {stored.source}, whose engine is {model.ENGINE or 'torch'}.")
    on_torch = f"{stored.source} runs on torch" + (" in float32, not in int8" if precision == "int8" else "")
    if obstacle := _obstacle(stored, model, device, precision, decoding or {}):
        if was_named:
            raise SarcasmError(f"{engine} can't run {stored.source}: {obstacle}. Use {argument('engine', 'torch')}.")
        if was_asked:
            log.warning(f"{on_torch}: {obstacle}.")
        return "torch"
    assert model.ENGINE is not None
    try:
        require("engines", *LIBRARIES[model.ENGINE])
    except SarcasmError as missing:
        if was_named:
            raise
        tell = log.warning if was_asked else log.info
        tell(f"{on_torch}, and would be faster on {model.ENGINE}. {missing}")
        return "torch"
    return model.ENGINE


def _obstacle(
    stored: Stored, model: type[TaskModule], device: str, precision: str | None, decoding: Mapping[str, float]
) -> str | None:
    """Return why the model's engine can't run it, or None if it can."""
    if model.ENGINE is None or not is_own_class(model):
        return "its class is not this package's"
    if choose_device(device).type != "cpu":
        return "the engines are used only on a CPU"
    if precision not in (None, "int8"):
        return "the engines work in int8"
    if "text" not in stored.spec:
        return "it reads no text"
    if stored.options.get("single_stream") or (issubclass(model, MultimodalModule) and stored.spec["modalities"]):
        return "it fuses other signals into its text network"
    return _obstacle_to_writing(stored, decoding) if model.ENGINE == "ctranslate2" else None


def _obstacle_to_writing(stored: Stored, decoding: Mapping[str, float]) -> str | None:
    generator = stored.options.get("generator", "backbone")
    if generator == "backbone":
        generator = stored.spec["text"]["config"]["model_type"]
    if generator not in _GENERATORS:
        return f"the engine is used for {', '.join(_GENERATORS)}, not {generator}"
    own_consensus = 0 if "beams" in decoding else stored.options.get("consensus")
    if decoding.get("consensus", own_consensus):
        return "the engine has no consensus decoding"
    return None
