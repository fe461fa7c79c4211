"""A model in a form that loads without this package.

Its tokenizer takes the turn alone, or the context and the turn as a pair, and lays them out as our collators do.
"""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import tokenizers
import torch
from tokenizers import normalizers, processors
from torch import Tensor, nn
from transformers import GenerationConfig, PreTrainedModel, PreTrainedTokenizerFast

from sarcasm_suite.affect import AffectClassifier
from sarcasm_suite.core import Role, TaskModule
from sarcasm_suite.core.storing import is_own_class
from sarcasm_suite.engines.tracing import write_onnx
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.moses import MOSES
from sarcasm_suite.moses.network import MOSESNetwork

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def to_transformers(module: TaskModule, folder: Path) -> None:
    _check(module, ("classifier", "explainer"), "transformers")
    if module.ROLE == "explainer":
        _write_explainer(cast(MOSES, module), folder)
        return
    classifier = _classifier(cast(AffectClassifier, module), folder)
    name, file = type(classifier).__name__, Path(__file__).with_name("exported_classifier.py")
    classes = {"AutoConfig": f"{name}Config", "AutoModelForSequenceClassification": name}
    classifier.config.auto_map = {auto: f"{file.stem}.{own}" for auto, own in classes.items()}
    classifier.save_pretrained(folder)
    shutil.copyfile(file, folder / file.name)


def to_onnx(module: TaskModule, folder: Path) -> None:
    _check(module, ("classifier",), "onnx")
    classifier = _classifier(cast(AffectClassifier, module), folder)
    classifier.config.save_pretrained(folder)
    write_onnx(_Logits(classifier), _INPUTS, "logits", folder / "model.onnx")


def _check(module: TaskModule, roles: Sequence[Role], form: str) -> None:
    if obstacle := _obstacle(module, roles):
        raise SarcasmError(f"The format {form} can't hold this model: {obstacle}. The format folder holds any.")


def _obstacle(module: TaskModule, roles: Sequence[Role]) -> str | None:
    """Return why another library couldn't answer as this model does, or None if it could."""
    if not is_own_class(type(module)):
        return "its class is not this package's"
    if module.ROLE not in roles:
        return f"it is for {' and '.join(f'{role}s' for role in roles)}, and this is the {module.ROLE} {module.FAMILY}"
    if module.spec.modalities:
        return f"it reads {' and '.join(module.spec.modalities)}"
    if getattr(module.spec, "speakers", None):
        return "it looks speakers up by name"
    if getattr(module, "is_decoder_only", False):
        return "it is a decoder, whose prompt is laid out by this package"
    if module.text_network is None:
        return "it has no transformer"
    if module.hparams.get("explanations") == "both":
        return "it reads another model's explanations"
    return None


def _write_explainer(module: MOSES, folder: Path) -> None:
    assert isinstance(module.network, MOSESNetwork)
    model, search, (start, *forced) = module.network.bart, module.search, module.network.prompt
    if len(forced) > 1:
        raise SarcasmError("transformers can't start a text with this model's several tokens. Use the format folder.")
    beams = {"length_penalty": search.length_penalty, "early_stopping": True} if search.beams > 1 else {}
    model.generation_config = GenerationConfig(
        decoder_start_token_id=start,
        forced_bos_token_id=forced[0] if forced else None,
        eos_token_id=model.config.eos_token_id,
        pad_token_id=model.config.pad_token_id,
        num_beams=search.beams,
        min_new_tokens=search.min_tokens + len(forced),
        max_new_tokens=search.max_tokens + len(forced),
        no_repeat_ngram_size=search.no_repeat_ngram,
        **beams,
    )
    model.save_pretrained(folder)
    _write_tokenizer(module, [model.config.eos_token_id], module.collator().source_tokens, _INPUTS[:2], folder)


@torch.no_grad()
def _classifier(module: AffectClassifier, folder: Path) -> PreTrainedModel:
    """With the calibration folded into its output layer. Writes its tokenizer."""
    from sarcasm_suite.engines.exported_classifier import TurnClassifier, TurnClassifierConfig

    network, names = module.network, dict(enumerate(map(str, module.classes)))
    problem = "multi_label_classification" if module.spec.lists else "single_label_classification"
    labels = {"id2label": names, "label2id": {name: number for number, name in names.items()}}
    with torch.device("meta"):
        classifier = TurnClassifier(TurnClassifierConfig(module.text["config"], problem_type=problem, **labels))
    classifier.encoder, classifier.output = network.encoder, network.output
    classifier.output.weight.div_(network.temperature)
    classifier.output.bias.div_(network.temperature).add_(network.class_bias)
    _write_tokenizer(module, module.text["middle"], module.collator().max_tokens, _INPUTS, folder)
    return classifier.eval()


def _write_tokenizer(module: TaskModule, middle: list[int], longest: int, inputs: Sequence[str], folder: Path) -> None:
    text = module.text
    stored = json.loads(text["tokenizer"])
    for token in stored["added_tokens"]:
        token["normalized"] &= not token["special"]  # or the normaliser below would rename <pad> to " <pad>"
    backend = tokenizers.Tokenizer.from_str(json.dumps(stored))
    first, between, last = ([f"<{id}>" for id in ids] for ids in (text["prefix"], middle, text["suffix"]))
    special = {*text["prefix"], *middle, *text["suffix"]}
    backend.post_processor = processors.TemplateProcessing(
        single=[*first, *between, "$A:1", *last],
        pair=[*first, "$A", *between, "$B:1", *last],
        special_tokens=[{"id": f"<{id}>", "ids": [id], "tokens": [backend.id_to_token(id)]} for id in special],
    )
    backend.normalizer = normalizers.Sequence([normalizers.Prepend(" "), *filter(None, [backend.normalizer])])
    PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token=backend.id_to_token(text["pad"]),
        model_input_names=list(inputs),
        model_max_length=longest,
        truncation_side="left",
        split_special_tokens=True,
    ).save_pretrained(folder)


class _Logits(nn.Module):
    def __init__(self, classifier: nn.Module) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, ids: Tensor, mask: Tensor, turn: Tensor) -> Tensor:
        return self.classifier(ids, mask, turn).logits
