"""A transformers model and its tokenizer, described by plain JSON values so that they can be rebuilt offline."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, NotRequired, Self, TypeAlias, TypedDict

import tokenizers
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoTokenizer,
    PretrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)
from transformers.models.auto.auto_factory import _BaseAutoModelClass

from sarcasm_suite._utils.hub import fetching, locate, quiet_loading
from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite._utils.notices import log
from sarcasm_suite.errors import SarcasmError, argument, some, unknown
from sarcasm_suite.nn.narrow import widen_all_but_matrices

# Keys through which a stranger's config could name code or other files.
_NOT_ARCHITECTURE = ("auto_map", "attn_implementation", "experts_implementation", "quantization_config")
# Keys that nothing here reads. transformers warns of the last.
_UNUSED = ("id2label", "label2id", "transformers_version", "task_specific_params", "force_bos_token_to_be_generated")
_LONGEST_KEPT = 1000  # characters


class TextDescription(TypedDict):
    """A model's input is ``prefix + text + suffix``, or ``prefix + first + middle + second + suffix``."""

    config: JsonObject
    tokenizer: str
    prefix: list[int]
    middle: list[int]
    suffix: list[int]
    pad: int
    unknown: int
    untied: NotRequired[bool]  # whether the output layer has weights of its own, though the config says it hasn't


AutoClass: TypeAlias = type[_BaseAutoModelClass]  # such as AutoModel
Described: TypeAlias = TextDescription | JsonObject  # whatever has a network's ``config``


class Pieces(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]


class Tokenizer:
    """Encodes users' text as text: a literal ``</s>`` or ``[SEP]`` never becomes the special token."""

    def __init__(self, description: TextDescription) -> None:
        self.description = description
        self._backend = _shared_backend(description["tokenizer"])
        self._special = {id for id, token in self._backend.get_added_tokens_decoder().items() if token.special}
        self.prefix, self.middle, self.suffix = description["prefix"], description["middle"], description["suffix"]
        self.pad, self.unknown = description["pad"], description["unknown"]

    def pieces(self, text: str) -> Pieces:
        """Sub-words, with their offsets into ``text``. The first word is encoded like any other."""
        encode = _encode if len(text) <= _LONGEST_KEPT else _encode.__wrapped__  # a long text isn't remembered
        ids, offsets = encode(self._backend, text)
        return Pieces([self.unknown if id in self._special else id for id in ids], list(offsets))

    def decode(self, ids: Sequence[int]) -> str:
        return self._backend.decode(list(ids), skip_special_tokens=True).strip()

    def batch(self, rows: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """[batch, token] ids and the mask of real tokens."""
        return padded(rows, self.pad), padded([[1] * len(row) for row in rows], 0).bool()

    def __reduce__(self) -> tuple[type[Self], tuple[TextDescription]]:
        return type(self), (self.description,)  # the backend forgets encode_special_tokens when it is pickled


@lru_cache(maxsize=4)
def _shared_backend(stored: str) -> tokenizers.Tokenizer:
    backend = _backend(stored)
    backend.encode_special_tokens = True
    return backend


@lru_cache(maxsize=2048)  # the turns of a window of records, for all the models that have this tokenizer
def _encode(backend: tokenizers.Tokenizer, text: str) -> Pieces:
    encoding = backend.encode(f" {text}", add_special_tokens=False)
    return Pieces(encoding.ids, [(max(start - 1, 0), max(end - 1, 0)) for start, end in encoding.offsets])


def _backend(stored: str) -> tokenizers.Tokenizer:
    """Without the padding and truncation that some tokenizers store."""
    try:
        backend = tokenizers.Tokenizer.from_str(stored)
    except Exception as error:  # which is all that the library raises
        raise SarcasmError(f"The model's tokenizer.json is blank or damaged ({error}). Copy it again.") from None
    backend.no_truncation()
    backend.no_padding()
    return backend


def padded(rows: Sequence[Sequence[int]], fill: int) -> torch.Tensor:
    return pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], batch_first=True, padding_value=fill)


def fetch_config(name: str) -> PretrainedConfig:
    if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
        raise SarcasmError(f"The pretrained model's folder {name} doesn't exist.")
    with fetching(name):
        return AutoConfig.from_pretrained(**locate(name, "config"), trust_remote_code=False)


def describe_config(name: str) -> JsonObject:
    return _architecture(fetch_config(name).to_dict())


def fetch_tokenizer(name: str, commit: str | None = None) -> PreTrainedTokenizerFast:
    with fetching(name):
        tokenizer = AutoTokenizer.from_pretrained(**locate(name, "tokenizer", commit), trust_remote_code=False)
    if not isinstance(tokenizer, PreTrainedTokenizerFast):
        raise SarcasmError(f"{name} has no fast tokenizer (tokenizer.json), which is needed for offsets into text.")
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:  # what transformers makes up when it finds no files
        raise SarcasmError(f"{name} has no tokenizer files, so every word would be unknown. Save its tokenizer there.")
    return tokenizer


def describe(name: str, overrides: JsonObject | None = None) -> TextDescription:
    """Fetch a model's config and tokenizer, but not its weights."""
    config, tokenizer = describe_config(name), fetch_tokenizer(name)
    for key in overrides or {}:
        if key not in config:
            raise unknown(f"key of {name}'s config in {argument('model.architecture', None)}", key, config)
    probe = _backend(tokenizer.backend_tokenizer.to_str()).encode("a", "a")
    own = [index for index, special in enumerate(probe.special_tokens_mask) if not special]
    first_end, second_start = own[len(own) // 2 - 1] + 1, own[len(own) // 2]
    return {
        "config": _architecture(config | dict(overrides or {})),
        "tokenizer": tokenizer.backend_tokenizer.to_str(),
        "prefix": probe.ids[: own[0]],
        "middle": probe.ids[first_end:second_start],
        "suffix": probe.ids[own[-1] + 1 :],
        "pad": tokenizer.pad_token_id or 0,
        "unknown": tokenizer.unk_token_id or 0,
    }


def build(
    auto_class: AutoClass,
    description: Described,
    weights_from: str | None,
    commit: str | None = None,
    whole: bool = False,
) -> PreTrainedModel:
    """The described network, in float32, with a pretrained model's weights or with random ones.

    Weights that the pretrained model lacks are named, or refused if it must be ``whole``, as the base of an adapter
    must. A decoder that is such a base keeps its matrices in the type in which they were published.
    """
    config = AutoConfig.for_model(**_architecture(description["config"]))
    if config.is_encoder_decoder and auto_class is AutoModel:
        raise SarcasmError("This model needs a text encoder such as RoBERTa or BERT, not an encoder-decoder.")
    if weights_from is None:
        model = auto_class.from_config(config, trust_remote_code=False, dtype=torch.float32)
        if description.get("untied"):
            head = model.get_output_embeddings()
            head.weight = torch.nn.Parameter(head.weight.detach().clone())
    else:
        is_narrow = whole and auto_class is AutoModelForCausalLM
        dtype = "auto" if is_narrow else torch.float32
        with fetching(weights_from), quiet_loading():  # _check_loaded says what matters of transformers' report
            model, found = auto_class.from_pretrained(
                **locate(weights_from, "weights", commit),
                config=config,
                dtype=dtype,
                trust_remote_code=False,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
            )
        _check_loaded(model, found, weights_from, whole)
        if is_narrow:
            widen_all_but_matrices(model, model.get_output_embeddings())
    if getattr(model, "pooler", None) is not None:
        model.pooler = None  # which nothing here would train
    return model


def is_untied(model: PreTrainedModel) -> bool:
    """transformers says that every T5 is tied, and unties flan-T5 only when it sees the weights."""
    head, said = model.get_output_embeddings(), getattr(model.config, "tie_word_embeddings", False)
    return said and head is not None and head.weight is not model.get_input_embeddings().weight


def tie_weights(network: torch.nn.Module, untied: bool) -> None:
    """Which building without initial weights leaves undone. An ``untied`` output layer keeps its own."""
    for part in network.modules():
        if isinstance(part, PreTrainedModel):
            head = part.get_output_embeddings() if untied else None
            own = None if head is None else head.weight
            part.tie_weights()
            if head is not None:
                head.weight = own


def _check_loaded(model: PreTrainedModel, found: JsonObject, name: str, whole: bool) -> None:
    weights = {key: weight.numel() for key, weight in model.named_parameters() if not key.startswith("pooler.")}
    if reshaped := sorted(key for key, *_ in found["mismatched_keys"] if key in weights):
        raise SarcasmError(f"{name}'s weights have other shapes than its architecture: {some(reshaped, 3)}.")
    if missing := sorted(weights.keys() & found["missing_keys"]):
        message = f"{name} has no weights for {some(missing, 3)}"
        if whole or 2 * sum(map(weights.__getitem__, missing)) > sum(weights.values()):
            raise SarcasmError(
                f"{message}. Check its config and {argument('model.architecture', None)}, "
                f"or set {argument('model.pretrained', False)}."
            )
        log.warning(f"{message}, so those start at random.")


def depth(description: Described) -> int:
    """The number of the encoder's layers."""
    return AutoConfig.for_model(**_architecture(description["config"])).num_hidden_layers


def layer_stack(model: PreTrainedModel) -> torch.nn.ModuleList:
    """The layers of an encoder or a decoder, from the lowest up."""
    lists = [each for each in model.modules() if isinstance(each, torch.nn.ModuleList)]
    stack, config = next((each for each in lists if len(each) and _has_attention(each[0])), None), model.config
    if stack is None or not (_is_of_a_pair(config) or len(stack) == config.num_hidden_layers):
        raise SarcasmError(f"A {config.model_type} has no list of separate layers, to freeze or to fuse into.")
    return stack


def _is_of_a_pair(config: PretrainedConfig) -> bool:
    return config.is_encoder_decoder or getattr(config, "is_decoder", False)


def _has_attention(layer: torch.nn.Module) -> bool:
    return any("Attention" in type(part).__name__ for part in layer.modules())


def freeze_lower(model: PreTrainedModel, share: float) -> None:
    """Freeze the embeddings and this share of the layers, from the lowest up: in BART, of each of its two stacks."""
    if not share:
        model.requires_grad_(True)
        return
    parts = [model.get_encoder(), model.get_decoder()] if model.config.is_encoder_decoder else [model]
    stacks = list(map(layer_stack, parts))
    model.requires_grad_(False)
    for layers in stacks:
        layers[round(share * len(layers)) :].requires_grad_(True)


def choose_attention(network: torch.nn.Module, device: torch.device, bf16: bool) -> None:
    """Fused attention, except for bf16 on a CPU, where it is up to 20 times slower on short texts."""
    if device.type != "cpu" or not bf16:
        return
    for part in network.modules():
        if isinstance(part, PreTrainedModel):
            part.set_attn_implementation("eager")


def window(description: Described, wanted: int) -> int:
    """``wanted`` tokens, or as many as the model has positions for. RoBERTa reserves two."""
    return min(wanted, (description["config"].get("max_position_embeddings") or wanted + 2) - 2)


def _architecture(config: JsonObject) -> JsonObject:
    return {
        key: _architecture(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not str(key).startswith("_") and key not in (*_NOT_ARCHITECTURE, *_UNUSED)
    }
