"""MOSES as a LightningModule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AutoModelForSeq2SeqLM

from sarcasm_suite._utils.notices import count, log, log_counts
from sarcasm_suite.core import Access, Spec, TaskModule, takes
from sarcasm_suite.data import Dialogue, refuse, with_explanation
from sarcasm_suite.data.datamodules import RecordDataModule
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.features.settings import FeatureSettings
from sarcasm_suite.features.store import ARRAYS, IMPORTED, FeatureStore, Origin
from sarcasm_suite.features.survey import survey
from sarcasm_suite.moses import decoding
from sarcasm_suite.moses.batches import NO_LABEL, DialogueBatch, DialogueCollator
from sarcasm_suite.moses.decoder_step import FAMILIES, DecoderStep
from sarcasm_suite.moses.fusion import fusion_class
from sarcasm_suite.moses.modalities import find_modalities
from sarcasm_suite.moses.network import MOSESNetwork
from sarcasm_suite.moses.options import MOSESOptions
from sarcasm_suite.moses.predictor import Explainer
from sarcasm_suite.nn import FastLinears, count_cuts
from sarcasm_suite.nn import pretrained as transformer
from sarcasm_suite.nn.blocks import ModalityEncoder

_VIDEO_WEIGHTS = "video_encoder.safetensors"
_HEADS = {"audio": 2, "video": 8}


class MOSES(TaskModule[MOSESOptions, Spec]):
    """Writes what the last turn of a sarcastic dialogue means.

    Example:
        >>> model = ss.MOSES()
        >>> pl.Trainer(max_epochs=3).fit(model, datamodule=ss.DialogueDataModule("data/wits"))
        >>> model.predictor().explain("Asha: I cooked.\\nRavi: Wonderful, call the fire brigade.")
    """

    FAMILY, OPTIONS, BASELINES = "moses", MOSESOptions, ("template", "copy")
    TEXT_OPTION, SIZE_OPTION = "backbone", "max_source_tokens"
    network: MOSESNetwork
    _given_fusion: Sequence[nn.Module] = ()  # in a list, so that it isn't registered twice
    _moments: Mapping[str, Any] = {}  # a fitted StandardScaler for each modality

    @takes(MOSESOptions)
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        chosen = isinstance(options.get("features"), FeatureSettings)  # in code, and not by a stored model or config
        self.store = FeatureStore(self.options.features, allow_gtts=chosen)
        if isinstance(fusion := options.get("fusion"), nn.Module):
            self._given_fusion = [fusion]
        else:
            fusion_class(self.hparams["fusion"])

    def grant(self, access: Access, folder: Path | None = None) -> None:
        weights = folder / _VIDEO_WEIGHTS if folder and (folder / _VIDEO_WEIGHTS).is_file() else None
        self.store = FeatureStore(self.store.settings, access.features, weights, access.allow_gtts)

    @property
    def text_network(self) -> Any:
        return self.network.bart

    @property
    def origins(self) -> dict[str, Origin]:
        """The modalities that the model has weights for, and what must make their features."""
        return {name: Origin(found["extractor"], found["width"]) for name, found in self.spec.modalities.items()}

    def collator(self, training: bool = False) -> DialogueCollator:
        source, target = (transformer.window(self.text, self.hparams[f"max_{s}_tokens"]) for s in ("source", "target"))
        end = self.text["config"]["eos_token_id"]
        return DialogueCollator(self.tokenizer, self.store, self.origins, source, target, end, training)

    def loss(self, batch: DialogueBatch) -> torch.Tensor:
        assert batch.labels is not None
        labels = batch.labels[batch.labels != NO_LABEL]
        return F.cross_entropy(self(batch).float(), labels)

    @torch.no_grad()
    def infer(self, batch: DialogueBatch, linears: FastLinears | None = None) -> list[str]:
        options, network, collator = self.options, self.network, self.collator()
        if linears is None:
            mixed = torch.is_autocast_enabled(self.device.type) and torch.get_autocast_dtype(self.device.type)
            linears = FastLinears("bf16" if mixed == torch.bfloat16 else "32")
        with linears.applied_to(network.bart.get_encoder()):
            encoded = network.encode(batch)
        step, decode = DecoderStep(network.bart, encoded, batch.mask, linears), collator.tokenizer.decode
        if options.consensus:
            samples = decoding.sample(step, network.prompt, options.consensus, collator.target_tokens)
            return [decoding.most_agreed(list(map(decode, own))) for own in samples]
        search = decoding.Search(options.beams, collator.target_tokens, options.no_repeat_ngram, options.length_penalty)
        return [decode(own[0]) for own in decoding.beam_search(step, network.prompt, search)]

    def annotate(self, records: Sequence[Dialogue], outputs: Sequence[str]) -> list[Dialogue]:
        return [replace(each.unannotated(), explanation=text) for each, text in zip(records, outputs, strict=True)]

    def predictor(self, **options: Any) -> Explainer[Self]:
        return Explainer(self, **options)

    def _attach(self, data: RecordDataModule) -> None:
        if data is not self._data and data.features is not None:
            self.store = replace(self.store, cache=data.features)
        super()._attach(data)

    def inspect(self, data: RecordDataModule) -> Spec:
        train = self.gold(data.splits["train"]) or self.gold([], "train")
        modalities, self._moments = find_modalities(self.store, train, self.options.modalities, self.options.require)
        text = self.describe_text()
        text["config"]["encoder_layerdrop"] = 0.0  # a skipped layer would skip the fusion with it
        if text["config"]["model_type"] not in FAMILIES:
            raise SarcasmError(
                f"{self.options.backbone} is a {text['config']['model_type']}; MOSES needs BART or mBART."
            )
        layers = text["config"]["encoder_layers"]
        if modalities and not -layers <= self.options.fusion_layer < layers:
            raise SarcasmError(
                f"fusion_layer is {self.options.fusion_layer}, but the encoder has {count(layers, 'layer')}."
            )
        return Spec(text=text, modalities=modalities)

    def _annotation(self) -> str:
        return "an english_explanation" if self.options.explanation == "english" else "an explanation"

    def _annotated(self, records: Sequence[Dialogue]) -> list[Dialogue]:
        return super()._annotated([with_explanation(record, self.hparams["explanation"]) for record in records])

    def _ready(self, records: list[Dialogue], split: str) -> list[Dialogue]:
        broken = survey(self.store, records, self.origins, self.origins).broken
        refuse(broken, self._data is not None and self._data.reader.skip_invalid)
        skipped, collator = {each.id for each in broken}, self.collator()
        kept = [record for record in records if record.id not in skipped]
        if not kept:
            raise SarcasmError(f"No record in the {split} split has media that can be used.")
        if split == "train":
            log_counts(count_cuts(map(collator.fit, kept), collator.source_tokens))
            lengths = (len(collator.tokenizer.pieces(record.explanation or "").ids) for record in kept)
            if long := sum(length >= collator.target_tokens for length in lengths):
                log.warning(f"Explanations cut to {collator.target_tokens} tokens for training: {long:,}.")
        return kept

    def build(self, pretrained: bool) -> MOSESNetwork:
        options, text = self.options, self.text
        start = text["config"].get("decoder_start_token_id")
        network = MOSESNetwork(
            self.build_text_network(pretrained, AutoModelForSeq2SeqLM),
            [text["suffix"][-1] if start is None else start, *text["prefix"]],  # mBART starts from its language code
            options.fusion_layer if self.origins else -1,
            {name: origin.width for name, origin in self.origins.items()},
            lambda name, features: ModalityEncoder(
                features, options.modality_width, options.modality_layers, _HEADS[name], options.modality_dropout
            ),
            self._make_fusion,
        )
        if not any(weight.requires_grad for weight in network.parameters()):
            raise SarcasmError(f"With text alone, freeze_text={options.freeze_text} leaves nothing to train. Lower it.")
        for name, moments in self._moments.items():
            statistics = {"mean": torch.tensor(moments.mean_), "std": torch.tensor(moments.scale_)}
            network.standardise[name].load_state_dict(statistics)
        return network

    def _make_fusion(self, width: int, modality_widths: dict[str, int]) -> nn.Module:
        given = self._given_fusion
        kind = type(given[0]) if given else fusion_class(self.hparams["fusion"])
        advice = f"Saved models rebuild it as {kind.__name__}({width}, {modality_widths}, **fusion_options)"
        try:
            built = kind(width, modality_widths, **self.options.fusion_options or {})
        except TypeError as error:
            raise SarcasmError(f"The fusion can't be built: {error}. {advice}.") from error
        if given and _shapes(given[0]) != _shapes(built):
            raise SarcasmError(f"The fusion that was passed has other weights than its class gives. {advice}.")
        return given[0] if given else built

    def _stale(self, source: Self) -> tuple[str, ...]:
        ours, theirs = self.store.settings, source.store.settings
        changed = [
            name
            for name, origin in self.origins.items()
            if name not in source.origins
            or not origin.accepts(source.origins[name])
            or ours.of(name) != theirs.of(name)
        ]
        stale = [prefix for name in changed for prefix in (f"standardise.{name}.", f"encoders.{name}.", f"{name}.")]
        return (*stale, "fusion.") if self.options.fusion != source.options.fusion else tuple(stale)

    def _other_networks(self, adapter: bool) -> dict[str, nn.Module]:
        from_media = "video" in self.origins and self.origins["video"].extractor not in (ARRAYS, IMPORTED)
        return {_VIDEO_WEIGHTS: self.store.frame_encoder.network} if from_media else {}


def _shapes(module: nn.Module) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in module.state_dict().items()}
