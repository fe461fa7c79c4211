"""MOSES as a LightningModule."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import torch
import torch.nn.functional as F
from torch import nn

from sarcasm_suite._notices import count, log
from sarcasm_suite.data.datamodules import DialogueDataModule, RecordDataModule
from sarcasm_suite.data.problems import refuse
from sarcasm_suite.data.records import Dialogue, with_explanation
from sarcasm_suite.errors import SarcasmError, require_dropout, require_positive, unknown
from sarcasm_suite.features.settings import MODALITIES, FeatureSettings, ModalityName
from sarcasm_suite.features.store import ARRAYS, PUBLISHED, FeatureStore, Origin
from sarcasm_suite.features.survey import Moments, survey
from sarcasm_suite.metrics import ExplanationScores, RecordMetric, Scores
from sarcasm_suite.moses import decoding
from sarcasm_suite.moses.batches import NO_LABEL, DialogueBatch, DialogueCollator
from sarcasm_suite.moses.blocks import ModalityEncoder
from sarcasm_suite.moses.consensus import most_agreed
from sarcasm_suite.moses.decoder_step import FAMILIES, DecoderStep
from sarcasm_suite.moses.fusion import fusion_class, fusion_name, require_trust
from sarcasm_suite.moses.modalities import find_modalities
from sarcasm_suite.moses.network import MOSESNetwork
from sarcasm_suite.training import pretrained as transformer
from sarcasm_suite.training.dialogue_text import count_cuts
from sarcasm_suite.training.linear import FastLinears
from sarcasm_suite.training.module import TaskModule
from sarcasm_suite.training.predictor import report

if TYPE_CHECKING:
    from sarcasm_suite.moses.predictor import Explainer

_VIDEO_WEIGHTS = "video_encoder.safetensors"
_HEADS = {"audio": 2, "video": 8}


class MOSES(TaskModule):
    """Writes what the last turn of a sarcastic dialogue means.

    Example:
        >>> model = ss.MOSES()
        >>> pl.Trainer(max_epochs=3).fit(model, datamodule=ss.DialogueDataModule("data/wits"))
        >>> model.predictor().explain("Asha: I cooked.\\nRavi: Wonderful, call the fire brigade.")
    """

    KIND = "moses"
    DATA = DialogueDataModule
    TEXT_OPTIONS = ("backbone", "architecture")
    network: MOSESNetwork

    def __init__(
        self,
        backbone: str = "facebook/bart-base",
        *,
        pretrained: bool = True,
        freeze_text: float = 0.0,
        lora_rank: int = 0,
        architecture: dict[str, Any] | None = None,
        fusion: str | nn.Module = "spotlight",
        fusion_options: dict[str, Any] | None = None,
        fusion_layer: int = -2,
        modalities: Sequence[ModalityName] = MODALITIES,
        require: Sequence[ModalityName] = (),
        features: FeatureSettings = FeatureSettings(),  # noqa: B008 (it is frozen)
        modality_width: int | None = 128,
        modality_layers: int = 4,
        modality_dropout: float = 0.1,
        explanation: Literal["original", "english"] = "original",
        max_source_tokens: int = 256,
        max_target_tokens: int = 64,
        beams: int = 5,
        no_repeat_ngram: int = 3,
        length_penalty: float = 1.0,
        consensus: int = 0,
        lr: float = 3e-4,
        pretrained_lr: float = 1e-4,
        lora_lr: float = 5e-4,
        weight_decay: float = 0.01,
        warmup: float = 0.08,
        schedule: Literal["linear", "constant"] = "linear",
        spec: dict[str, Any] | None = None,
    ) -> None:
        """The network is built in ``setup()``, for the modalities that the data has.

        Args:
            backbone: A BART or mBART checkpoint: a name on the Hugging Face hub, or a folder.
            pretrained: Start from the backbone's weights. Otherwise only its shape and tokenizer are used.
            freeze_text: The share of BART's encoder and decoder layers, from the embeddings up, that isn't trained.
            lora_rank: Above 0, the layers that aren't frozen learn LoRA adapters of this rank, not their own weights.
            architecture: Changes to the backbone's config, as in {dropout: 0.2}.
            fusion: concat, dot-product, mca2, maf, spotlight, or your own: a module or its import path.
            fusion_options: Further arguments for your own fusion's constructor.
            fusion_layer: The encoder layer on whose input fusion happens. Negative numbers count from the end.
            modalities: What to use beside the text, where the data has it.
            require: Modalities without which training fails.
            features: How features are made from words and media.
            modality_width: The width of the audio and video Transformers. null keeps the features' own.
            modality_layers: Their depth.
            modality_dropout: Their dropout.
            explanation: Learn to write the records' explanation, or their english_explanation.
            max_source_tokens: A longer dialogue loses its oldest turns.
            max_target_tokens: The longest explanation.
            beams: Beams in the search for an explanation.
            no_repeat_ngram: No run of this many tokens is written twice. 0 allows any.
            length_penalty: Higher values favour longer explanations.
            consensus: In place of beam search, draw this many samples and write the one most like the rest. 0 is off.
            lr: The learning rate of new weights.
            pretrained_lr: The learning rate of pretrained weights.
            lora_lr: The learning rate of the adapters.
            weight_decay: AdamW's weight decay.
            warmup: The share of steps over which the learning rate rises.
            schedule: After the warm-up, the rate falls to zero or stays.
            spec: What a trained model learned of its data. Filled in by setup().
        """
        options = {name: value for name, value in locals().items() if name not in ("self", "__class__")}
        require_positive(beams=beams, max_target_tokens=max_target_tokens, modality_width=modality_width)
        require_dropout(modality_dropout=modality_dropout)
        if isinstance(consensus, bool) or consensus < 0:
            raise SarcasmError(f"consensus is a number of samples, such as 24, not {consensus}.")
        if max_source_tokens < 8:
            raise SarcasmError(f"max_source_tokens must be at least 8, not {max_source_tokens}.")
        for name in (*modalities, *require):
            if name not in MODALITIES:
                raise unknown("modality", name, MODALITIES)
        settings = FeatureSettings(**features) if isinstance(features, dict) else features
        wanted = [name for name in MODALITIES if name in (*modalities, *require)]
        stored = {"fusion": fusion_name(fusion), "features": asdict(settings), "require": list(require)}
        super().__init__(**options | stored | {"modalities": wanted})
        self.store = FeatureStore(settings)
        self._given_fusion = [fusion] if isinstance(fusion, nn.Module) else []  # a list, so it isn't registered twice
        self._moments: dict[str, Moments] = {}
        if not self._given_fusion:
            fusion_class(self.options.fusion)
        if self.spec:
            self.network = self._build(pretrained=False)

    @classmethod
    def restore(cls, options: dict[str, Any], spec: dict[str, Any], folder: Path | None, **permissions: Any) -> Self:
        require_trust(options["fusion"], permissions.get("trust_code", False))
        model = super().restore(options, spec, folder)
        weights = folder / _VIDEO_WEIGHTS if folder and (folder / _VIDEO_WEIGHTS).is_file() else None
        cache, allow_gtts = permissions.get("features"), permissions.get("allow_gtts", False)
        model.store = FeatureStore(model.store.settings, cache, weights, allow_gtts)
        return model

    @property
    def text_network(self) -> Any:
        return self.network.bart

    @property
    def origins(self) -> dict[str, Origin]:
        """The modalities that the model has weights for, and what must make their features."""
        return {name: Origin(found["extractor"], found["width"]) for name, found in self.spec["modalities"].items()}

    def collator(self, training: bool = False) -> DialogueCollator:
        text = self.spec["text"]
        source, target = (transformer.window(text, self.options[f"max_{side}_tokens"]) for side in ("source", "target"))
        end = text["config"]["eos_token_id"]
        return DialogueCollator(self.tokenizer, self.store, self.origins, source, target, end, training)

    def loss(self, batch: DialogueBatch) -> torch.Tensor:
        assert batch.labels is not None
        labels = batch.labels[batch.labels != NO_LABEL]
        return F.cross_entropy(self.network(batch).float(), labels)

    @torch.no_grad()
    def infer(self, batch: DialogueBatch, linears: FastLinears | None = None) -> list[str]:
        options, network, collator = self.options, self.network, self.collator()
        if linears is None:
            mixed = torch.is_autocast_enabled(self.device.type)
            linears = FastLinears(
                "bf16" if mixed and torch.get_autocast_dtype(self.device.type) == torch.bfloat16 else "32"
            )
        with linears.applied_to(network.bart.get_encoder()):
            encoded = network.encode(batch)
        step, decode = DecoderStep(network.bart, encoded, batch.mask, linears), collator.tokenizer.decode
        if options.consensus:
            samples = decoding.sample(step, network.prompt, options.consensus, collator.target_tokens)
            return [most_agreed(list(map(decode, own))) for own in samples]
        search = decoding.Search(options.beams, collator.target_tokens, options.no_repeat_ngram, options.length_penalty)
        return [decode(own[0]) for own in decoding.beam_search(step, network.prompt, search)]

    def annotate(self, records: Sequence[Dialogue], outputs: Sequence[str]) -> list[Dialogue]:
        return [replace(each.unannotated(), explanation=text) for each, text in zip(records, outputs, strict=True)]

    def metrics(self, gold: Sequence[Dialogue]) -> list[RecordMetric]:
        return [ExplanationScores(sync_on_compute=False)]

    def headline(self, scores: Scores) -> float:
        return scores["rouge2"]

    def predictor(self, **options: Any) -> "Explainer":
        from sarcasm_suite.moses.predictor import Explainer

        return Explainer(self, **options)

    def _attach(self, data: RecordDataModule) -> None:
        if data is not self._data and data.features is not None:
            store = self.store
            self.store = FeatureStore(store.settings, data.features, store.frame_encoder.weights, store.allow_gtts)
        super()._attach(data)

    def _inspect(self, data: RecordDataModule) -> dict[str, Any]:
        train = self.gold(data.splits["train"]) or self.gold([], "train")
        modalities, self._moments = find_modalities(self.store, train, self.options.modalities, self.options.require)
        text = self._describe_text()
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
        return {"text": text, "modalities": modalities}

    def _annotation(self) -> str:
        return "an english_explanation" if self.options.explanation == "english" else "an explanation"

    def _annotated(self, records: Sequence[Dialogue]) -> list[Dialogue]:
        chosen = (with_explanation(record, self.options.explanation) for record in records)
        return [record for record in chosen if record.explanation is not None]

    def _ready(self, records: list[Dialogue], split: str) -> list[Dialogue]:
        broken = survey(self.store, records, self.origins, self.origins).broken
        refuse(broken, self._data is not None and self._data.reader.skip_invalid)
        skipped, collator = {each.id for each in broken}, self.collator()
        kept = [record for record in records if record.id not in skipped]
        if not kept:
            raise SarcasmError(f"No record in the {split} split has media that can be used.")
        if split == "train":
            report(count_cuts(map(collator.fit, kept), collator.source_tokens))
            lengths = (len(collator.tokenizer.pieces(record.explanation or "").ids) for record in kept)
            if long := sum(length >= collator.target_tokens for length in lengths):
                log.warning(f"Explanations cut to {collator.target_tokens} tokens for training: {long:,}.")
        return kept

    def _build(self, pretrained: bool) -> MOSESNetwork:
        from transformers import AutoModelForSeq2SeqLM

        options, text = self.options, self.spec["text"]
        start = text["config"].get("decoder_start_token_id")
        network = MOSESNetwork(
            self._tuned(transformer.build(AutoModelForSeq2SeqLM, text, self._text_weights(pretrained))),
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
            statistics = {"mean": torch.tensor(moments.mean), "std": torch.tensor(moments.std)}
            network.standardise[name].load_state_dict(statistics)
        return network

    def _make_fusion(self, width: int, modality_widths: dict[str, int]) -> nn.Module:
        given = self._given_fusion
        kind = type(given[0]) if given else fusion_class(self.options.fusion)
        advice = f"Saved models rebuild it as {kind.__name__}({width}, {modality_widths}, **fusion_options)"
        try:
            built = kind(width, modality_widths, **self.options.fusion_options or {})
        except TypeError as error:
            raise SarcasmError(f"The fusion can't be built: {error}. {advice}.") from error
        if given and _shapes(given[0]) != _shapes(built):
            raise SarcasmError(f"The fusion that was passed has other weights than its class gives. {advice}.")
        return given[0] if given else built

    def _pretrained_rates(self) -> list[tuple[nn.Module | None, float]]:
        return [(self.network.bart, self.options.pretrained_lr)]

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

    def _other_networks(self) -> dict[str, nn.Module]:
        from_media = "video" in self.origins and self.origins["video"].extractor not in (ARRAYS, PUBLISHED)
        return {_VIDEO_WEIGHTS: self.store.frame_encoder.network} if from_media else {}


def _shapes(module: nn.Module) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in module.state_dict().items()}
