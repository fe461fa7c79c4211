"""Which engine runs a stored model, and that model with the engine in place of its text network."""

import shutil
from collections.abc import Collection, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import torch
from filelock import FileLock
from safetensors.torch import save_file
from transformers.initialization import no_init_weights

from sarcasm_suite._utils.extras import require
from sarcasm_suite._utils.files import AnyPath, cache_home, digest, flush, new_folder
from sarcasm_suite._utils.notices import log
from sarcasm_suite.core import Access, TaskModule, open_module, trusted_class
from sarcasm_suite.engines import encoders, generators, language_models
from sarcasm_suite.errors import SarcasmError, unknown
from sarcasm_suite.nn import adapters, choose_device, window
from sarcasm_suite.nn.linear import largest_weight
from sarcasm_suite.starters import STARTERS
from sarcasm_suite.storage import model_folder
from sarcasm_suite.storage.sources import Stored, describe_model, fingerprint, is_name

Engine: TypeAlias = Literal["auto", "torch", "onnx", "ctranslate2"]

FORMAT_VERSION = 2  # part of a conversion's name, so one of another version is made afresh
_LIBRARIES = {"onnx": ("onnxruntime", "onnxscript"), "ctranslate2": ("ctranslate2",)}
_GENERATORS = (*generators.FAMILIES, *language_models.FAMILIES)
_REST = "rest.safetensors"  # the weights outside the text network


def open_fast(
    source: AnyPath,
    access: Access,
    families: Collection[str] | None,
    engine: Engine | None,
    device: str,
    precision: str | None,
    decoding: Mapping[str, Any] | None,
) -> tuple[str, TaskModule[Any, Any]] | None:
    """The engine's name and a model that can only predict, or None where torch is to run it."""
    if engine not in (None, *get_args(Engine)):
        raise unknown("engine", str(engine), get_args(Engine))
    is_starter = is_name(source) and str(source) in STARTERS.values()
    if engine == "torch" or (engine is None and (precision or not is_starter)):
        return None
    stored = describe_model(source, families)
    name = "ctranslate2" if stored.family == "moses" else "onnx"
    if engine in _LIBRARIES and engine != name:
        raise SarcasmError(f"{engine} can't run {source}, whose engine is {name}.")
    if obstacle := _obstacle(stored, device, precision, decoding or {}):
        if engine == name:
            raise SarcasmError(f"{name} can't run {source}: {obstacle}. Use --engine torch.")
        if engine:
            log.warning(f"{source} runs on torch: {obstacle}.")
        return None
    try:
        require("engines", *_LIBRARIES[name])
    except SarcasmError as error:
        if engine == name:
            raise
        (log.warning if engine else log.info)(f"{source} would run faster on {name}. {error}")
        return None
    model = trusted_class(stored, access)
    try:
        return name, _stand_in(model, stored, access, name, _converted(source, stored, access, name))
    except SarcasmError:
        raise
    except Exception as error:  # the engines and their converters share no base class
        cause = error.__cause__ or error  # torch's exporter wraps it in a page of advice
        problem = f"{name} failed on {source} ({(str(cause).strip() or repr(cause)).splitlines()[0][:200]})."
        if engine == name:
            raise SarcasmError(f"{problem} Use --engine torch.") from error
        log.warning(f"{problem} It runs on torch; --engine torch goes there at once.")
        return None


def _obstacle(stored: Stored, device: str, precision: str | None, decoding: Mapping[str, Any]) -> str | None:
    options, spec, writes = stored.options, stored.spec, stored.family == "moses"
    kind = spec.get("text", {}).get("config", {}).get("model_type")
    kind = kind if options.get("generator", "backbone") == "backbone" else options["generator"]
    obstacles = {
        "the engines are used only on a CPU": choose_device(device).type != "cpu",
        "the engines work in int8": precision not in (None, "int8"),
        "its class is not this package's": stored.name != stored.family,
        "it reads no text": kind is None,
        "it fuses other signals into its text network": options.get("single_stream")
        or (stored.family != "msti" and spec["modalities"]),
        f"the engine is used for {', '.join(_GENERATORS)}, not {kind}": writes and kind not in _GENERATORS,
        "the engine has no consensus decoding": writes
        and decoding.get("consensus", 0 if "beams" in decoding else options.get("consensus")),
    }
    return next((reason for reason, holds in obstacles.items() if holds), None)


def _converted(source: AnyPath, stored: Stored, access: Access, name: str) -> Path:
    """The conversion's folder in the cache. It is made if it isn't there, or has lost part of a file."""
    made_for = [FORMAT_VERSION, fingerprint(stored.path), metadata.version(_LIBRARIES[name][0]), largest_weight()]
    folder = cache_home() / "engines" / f"{name}-{digest(made_for)[:24]}"
    if _is_whole(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if _is_whole(folder):  # another process was quicker
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        is_decoder = stored.spec["text"]["config"]["model_type"] in language_models.FAMILIES
        module = open_module(source, access, merge=not is_decoder)  # merging would hold all of it in float32
        log.warning(f"Converting {source} for {name}, once. This can take a minute or two.")
        with new_folder(folder) as staging:
            rest = adapters.own_state(module.network, module.text_network)
            rest = {key: tensor for key, tensor in rest.items() if not adapters.is_adapter_weight(key)}
            save_file({key: tensor.detach().contiguous() for key, tensor in rest.items()}, staging / _REST)
            (staging / model_folder.TOKENIZER).write_text(module.text["tokenizer"], encoding="utf-8")
            if name == "onnx":
                encoders.convert(module.text_network, module.tokenizer, window(module.text, 2**16), staging)
            elif is_decoder:
                language_models.convert(module.text_network, staging)
            else:
                generators.convert(module, staging)
            for file in staging.iterdir():
                flush(file)
            (staging / _sizes(staging)).touch()
    return folder


def _sizes(folder: Path) -> str:
    """The name of the empty file that marks a folder as whole."""
    return digest({file.name: size for file in folder.glob("*") if (size := file.stat().st_size)})[:16]


def _is_whole(folder: Path) -> bool:
    return (folder / _sizes(folder)).exists()


@torch.inference_mode(False)
def _stand_in(model: Any, stored: Stored, access: Access, name: str, folder: Path) -> TaskModule[Any, Any]:
    """Its torch text network is never filled, so it takes no memory, and the base needn't be there."""
    text = stored.spec["text"] | {"tokenizer": (folder / model_folder.TOKENIZER).read_text(encoding="utf-8")}
    with no_init_weights():
        module = model(**stored.options | {"lora_rank": 0}, spec=stored.spec | {"base": None, "text": text})
    module.grant(access, stored.path if stored.state is None else None)
    own = adapters.own_state(module.network, module.text_network)
    model_folder.fill(own, model_folder.read_weights(folder / _REST), folder / _REST)
    if name == "onnx":
        module.network.encoder = encoders.OnnxEncoder(folder, module.text_network.config)
    elif module.is_decoder_only:
        module.network = language_models.Generator(folder)
    else:
        module.network = generators.Translator(folder, module.network.prompt)
    return module.eval()
