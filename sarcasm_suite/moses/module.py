"""MOSES as a LightningModule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self, Unpack

import torch
import torch.nn.functional as F
from torch import nn
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, PreTrainedModel

from sarcasm_suite._utils.notices import log, log_counts
from sarcasm_suite.core import PredictorOptions, Spec, takes
from sarcasm_suite.core.multimodal import MultimodalModule
from sarcasm_suite.data.datamodules import RecordDataModule
from sarcasm_suite.errors import SarcasmError
from sarcasm_suite.moses.batches import NO_LABEL, DialogueBatch, DialogueCollator, PromptCollator
from sarcasm_suite.moses.decoding import Search, most_agreed
from sarcasm_suite.moses.generators.decoder_only import DecoderOnlyNetwork
from sarcasm_suite.moses.generators.recurrent import RecurrentNetwork
from sarcasm_suite.moses.generators.stock import check_backbone, is_decoder_only
from sarcasm_suite.moses.network import MOSESNetwork
from sarcasm_suite.moses.options import MOSESOptions
from sarcasm_suite.moses.predictor import Explainer
from sarcasm_suite.nn import count_cuts, window
from sarcasm_suite.nn.pretrained import is_untied
from sarcasm_suite.records import Dialogue, with_explanation


class MOSES(MultimodalModule[MOSESOptions, Spec, DialogueBatch, str]):
    """Writes what the last turn of a sarcastic dialogue means.

    Its arguments are the ``--model.*`` options, which ``help()`` lists.

    Raises:
        SarcasmError: An option has a value that can't be used.

    Example:
        >>> model = ss.MOSES()
        >>> pl.Trainer(max_epochs=3).fit(model, datamodule=ss.DialogueDataModule("data/wits"))
        >>> model.predictor().explain("Asha: I cooked.\\nRavi: Wonderful, call the fire brigade.")
    """

    FAMILY, ROLE, ENGINE = "moses", "explainer", "ctranslate2"
    OPTIONS, BASELINES = MOSESOptions, ("template", "lookup", "copy")
    TEXT_OPTION, SIZE_OPTION = "backbone", "max_source_tokens"
    network: MOSESNetwork | DecoderOnlyNetwork | RecurrentNetwork

    @takes(MOSESOptions)
    def __init__(self, *args: object, **options: object) -> None:
        super().__init__(*args, **options)

    @property
    def text_network(self) -> PreTrainedModel | None:
        return getattr(self.network, "language_model" if self.is_decoder_only else "bart", None)

    @property
    def is_decoder_only(self) -> bool:
        """Whether the generator is a language model that continues a prompt."""
        return self.hparams["generator"] == "backbone" and is_decoder_only(self.text["config"])

    @property
    def search(self) -> Search:
        """How it searches, unless a predictor is told otherwise."""
        own = self.options
        most = window(self.text, own.max_target_tokens)
        return Search(own.beams, most, own.no_repeat_ngram, own.length_penalty, own.consensus)

    def collator(self, training: bool = False) -> DialogueCollator:
        source, end = window(self.text, self.options.max_source_tokens), self.text["config"]["eos_token_id"]
        collator = PromptCollator if self.is_decoder_only else DialogueCollator
        return collator(self.tokenizer, self.signals, source, self.search.max_tokens, end, training)

    def loss(self, batch: DialogueBatch) -> torch.Tensor:
        assert batch.labels is not None
        labels = batch.labels[batch.labels != NO_LABEL]
        return F.cross_entropy(self(batch).float(), labels)

    @torch.no_grad()
    def infer(self, batch: DialogueBatch, search: Search | None = None) -> list[str]:
        written = self.network.write(batch, search or self.search)
        return [most_agreed(list(map(self.tokenizer.decode, own))) for own in written]

    def annotate(self, records: Sequence[Dialogue], outputs: Sequence[str]) -> list[Dialogue]:
        return [replace(each.unannotated(), explanation=text) for each, text in zip(records, outputs, strict=True)]

    def predictor(
        self, *, decoding: Mapping[str, float] | None = None, **options: Unpack[PredictorOptions]
    ) -> Explainer[Self]:
        explainer = Explainer(self, **options)
        explainer.decoding = decoding or {}
        return explainer

    def inspect(self, data: RecordDataModule) -> Spec:
        if not (train := self.gold(data.splits["train"])):
            raise SarcasmError(f"No record in the train split has {self.annotation}.")
        text = self.describe_text()
        check_backbone(self.options.backbone, text["config"])
        if is_decoder_only(text["config"]) and self.options.modalities:
            raise SarcasmError(f"{self.options.backbone} is a decoder, which reads text alone: it needs modalities=[].")
        if "encoder_layerdrop" in text["config"]:
            text["config"]["encoder_layerdrop"] = 0.0  # a skipped layer would skip the fusion with it
        return Spec(text=text, modalities=self.describe_modalities(train, text))

    @property
    def annotation(self) -> str:
        return "an english_explanation" if self.options.explanation == "english" else "an explanation"

    def annotated(self, records: Sequence[Dialogue]) -> list[Dialogue]:
        return super().annotated([with_explanation(record, self.hparams["explanation"]) for record in records])

    def check_split(self, records: list[Dialogue], split: str) -> list[Dialogue]:
        kept, collator = super().check_split(records, split), self.collator()
        if split == "train":
            log_counts(count_cuts(map(collator.fit, kept), collator.source_tokens))
            pieces = [collator.tokenizer.pieces(record.explanation or "").ids for record in kept]
            if long := sum(len(own) >= collator.target_tokens for own in pieces):
                log.warning(f"Explanations cut to {collator.target_tokens} tokens for training: {long:,}.")
            if lacking := sum(collator.tokenizer.unknown in own for own in pieces):
                log.warning(f"Explanations with letters that this backbone can't write: {lacking:,}.")
        return kept

    def build(self, pretrained: bool) -> nn.Module:
        options, text, config = self.options, self.text, self.text["config"]
        if options.generator != "backbone":
            copies = options.generator == "pgn"
            return RecurrentNetwork(config["vocab_size"], options.rnn_width, config["eos_token_id"], copies)
        auto_class = AutoModelForCausalLM if self.is_decoder_only else AutoModelForSeq2SeqLM
        backbone = self.build_text_network(pretrained, auto_class)
        if pretrained and is_untied(backbone):
            text["untied"] = True  # so that it is rebuilt in this shape
        network: nn.Module
        if self.is_decoder_only:
            network = DecoderOnlyNetwork(backbone)
        else:
            start = config.get("decoder_start_token_id")
            prompt = [text["suffix"][-1] if start is None else start, *text["prefix"]]  # mBART's has its language code
            network = MOSESNetwork(backbone, prompt, self.fusion_plan())
        if not any(weight.requires_grad for weight in network.parameters()):
            raise SarcasmError(f"With text alone, freeze_text={options.freeze_text} leaves nothing to train. Lower it.")
        self.set_statistics(network)
        return network
