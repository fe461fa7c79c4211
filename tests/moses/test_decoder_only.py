"""A decoder-only language model as MOSES's generator."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

import helpers
import sarcasm_suite as ss
from sarcasm_suite.core.warm_start import warm_start

TEXTS = ["Al: red train", "Al: Is it a green one or a blue one?\nBo: high", "Lovely"]


@pytest.fixture
def adapted(backbones, dialogues):
    """A model whose adapters aren't zero, and its data."""
    torch.manual_seed(0)
    data = ss.DialogueDataModule(dialogues)
    options = {"backbone": backbones["smollm3"], "modalities": [], "lora_rank": 2, "freeze_text": 0.5}
    model = ss.MOSES(**helpers.tiny_options("moses", backbones) | options)
    model.prepare(data)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(std=0.05)
    return model.eval(), data.splits["train"][:3]


def test_the_base_stays_in_16_bits_and_is_stored_or_merged_without_loss(adapted):
    model, records = adapted
    assert {weight.dtype for weight in model.parameters() if weight.requires_grad} == {torch.float32}
    assert model.text_network.model.layers[0].mlp.up_proj.weight.dtype == torch.bfloat16
    batch = model.collator(training=True)(records)
    for adapter in (True, False):
        model.save(f"saved-{adapter}", adapter=adapter)
        torch.testing.assert_close(ss.load(f"saved-{adapter}").module(batch), model(batch), atol=1e-5, rtol=0)


def test_fine_tuning_keeps_the_base_in_16_bits(adapted, dialogues):
    source, records = adapted
    model = ss.MOSES(**source.hparams)
    warm_start(model, source, ss.DialogueDataModule(dialogues))
    assert model.text_network.model.layers[0].mlp.up_proj.weight.dtype == torch.bfloat16
    assert model.spec.base == source.spec.base
    batch = source.collator(training=True)(records)
    torch.testing.assert_close(model.eval()(batch), source(batch))


def test_the_loss_is_transformers_own_on_the_explanation_alone(adapted):
    model, records = adapted
    collator = model.collator(training=True)
    total, tokens = 0, 0
    for batch in (collator([record]) for record in records):
        ids = torch.cat([batch.ids, batch.labels], 1)
        labels = torch.cat([torch.full_like(batch.ids, -100), batch.labels], 1)
        total += model.text_network(ids, labels=labels).loss * batch.labels.numel()
        tokens += batch.labels.numel()
    torch.testing.assert_close(model.loss(collator(records)), total / tokens)


def test_a_batch_of_unequal_prompts_is_written_as_stock_generate_writes_each(backbones, dialogues):
    model = ss.MOSES(backbone=backbones["smollm3"], modalities=[], beams=1, no_repeat_ngram=0, max_target_tokens=8)
    model.prepare(data := ss.DialogueDataModule(dialogues))
    stock = AutoModelForCausalLM.from_pretrained(backbones["smollm3"], dtype=torch.float32)
    records = [*data.splits["train"][:2], ss.Dialogue([("", "Lovely")])]
    prompts = [model.collator()([record]).ids for record in records]
    wanted = [stock.generate(ids, max_new_tokens=8, min_new_tokens=1)[0, ids.shape[1] :].tolist() for ids in prompts]
    assert [each.explanation for each in model.predictor().predict(records)] == [*map(model.tokenizer.decode, wanted)]


def test_the_prompt_keeps_to_its_budget(adapted):
    collator = adapted[0].collator()
    collator.source_tokens = 40
    ids = collator([ss.Dialogue([("", "red")] * 50)]).ids[0].tolist()
    assert 36 < len(ids) <= 40 and collator.tokenizer.decode(ids).endswith("red \nMeaning:")


def test_other_signals_are_refused(backbones, dialogues):
    with pytest.raises(ss.SarcasmError, match="reads text alone"):
        ss.MOSES(backbone=backbones["smollm3"]).prepare(ss.DialogueDataModule(dialogues))


def test_ctranslate2_has_the_adapters_and_the_layers_without_positions(adapted):
    model, records = adapted
    model.save("saved", adapter=True)
    fast = ss.load("saved", engine="ctranslate2", decoding={"beams": 1, "no_repeat_ngram": 0})
    ids = model.collator()(records[:1]).ids
    found = fast.running.network.engine.forward_batch(ids.tolist())
    wanted = model.text_network(ids).logits.detach()
    assert (torch.from_numpy(np.array(found)) - wanted).norm() < 0.05 * wanted.norm()
    assert [each.explanation for each in fast.predict(TEXTS)] == [fast.explain(text).explanation for text in TEXTS]
