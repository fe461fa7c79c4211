import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers.modeling_outputs import BaseModelOutput

import helpers
import sarcasm_suite as ss
from sarcasm_suite.moses import MAF, decoding
from sarcasm_suite.moses.decoding import most_agreed
from sarcasm_suite.moses.generators.bart import DecoderStep
from sarcasm_suite.nn.fusions import FUSIONS

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")


@pytest.fixture
def built(backbones, dialogues):
    def build(**options):
        torch.manual_seed(0)
        model = ss.MOSES(**helpers.tiny_options("moses", backbones) | {"modalities": ["audio", "video"]} | options)
        data = ss.DialogueDataModule(dialogues)
        model.prepare(data)
        return model, model.records(data, "train")

    return build


def open_gates(model):
    for name, weight in model.network.named_parameters():
        if "gate" in name and name.endswith("bias"):
            torch.nn.init.zeros_(weight)
    return model.eval()


VARIANTS = [{"fusion": name, "modalities": used} for name in FUSIONS for used in (["audio", "video"], ["video"])]
VARIANTS += [{"modalities": []}, {"modality_width": None}]
VARIANTS += [
    pytest.param({"fusion": fusion, "modalities": ["pronunciation", *clips]}, marks=needs_espeak)
    for fusion, clips in (("maf", ["audio"]), ("spotlight", ["audio", "video"]), ("spotlight", []))
]


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_every_weight_gets_a_gradient(built, options):
    model, records = built(**options)
    model.loss(model.collator(training=True)(records[:6])).backward()
    assert [name for name, weight in model.named_parameters() if weight.grad is None or not weight.grad.any()] == []
    assert model.modalities == ["text", *options.get("modalities", ["audio", "video"])]
    assert all(part.training for part in model.network.modules())


@pytest.mark.parametrize(("share", "layers"), [(0.5, {"encoder.layers.1", "decoder.layers.1"}), (1, set())])
def test_the_fusion_learns_through_frozen_layers(built, share, layers):
    model, records = built(freeze_text=share)
    model.loss(model.collator(training=True)(records[:6])).backward()
    reached = [name for name, weight in model.network.bart.named_parameters() if weight.grad is not None]
    assert {".".join(name.split(".")[1:4]) for name in reached} == layers
    assert all(weight.grad.any() for weight in model.network.fusion.parameters())


def test_freezing_all_of_a_text_only_model_is_refused(built):
    with pytest.raises(ss.SarcasmError, match="nothing to train"):
        built(freeze_text=1, modalities=[])


@pytest.mark.parametrize("options", VARIANTS[::2], ids=str)
def test_an_example_is_the_same_alone_and_in_a_padded_batch(built, options):
    model, records = built(**options)
    collate, network = open_gates(model).collator(training=True), model.network
    with torch.no_grad():
        together, alone = network(collate(records[:5])), torch.cat([network(collate([each])) for each in records[:5]])
    torch.testing.assert_close(together, alone, atol=2e-5, rtol=0)
    assert model.predictor().predict(records[:5]) == model.predictor(batch_size=1).predict(records[:5])


@pytest.mark.parametrize("modality", ["audio", "video"])
def test_an_answer_that_only_the_clip_holds_is_learned_only_with_fusion(backbones, tmp_path, modality):
    rng, answers, records = np.random.default_rng(0), ["red", "green", "blue"], []
    for n in range(222):
        np.save(tmp_path / f"{n}.npy", rng.normal(2 * np.eye(3, 5)[n % 3], 0.5, size=(rng.integers(3, 12), 5)))
        split = "train" if n < 192 else "val" if n < 198 else "test"
        clip = {modality: tmp_path / f"{n}.npy"}
        records.append(ss.Dialogue([("Asha", "Lovely")], split=split, explanation=answers[n % 3], **clip))

    def accuracy(modalities):
        torch.manual_seed(0)
        options = {"modalities": modalities, "beams": 3, "lr": 3e-3, "pretrained_lr": 3e-3}
        options["modality_width"] = 32  # at 8, the clip's encoder often maps two of the three answers to one point
        model = ss.MOSES(**helpers.tiny_options("moses", backbones) | options)
        data = ss.DialogueDataModule.from_records(records, batch_size=12)
        helpers.trainer(max_epochs=12, check_val_every_n_epoch=12).fit(model, datamodule=data)
        results = model.predictor().predict(records[198:])
        return np.mean([each.explanation == each.extra["gold"]["explanation"] for each in results])

    assert accuracy([modality]) == 1
    assert accuracy([]) <= 1 / 3


def talkative(built, backbone):
    """A model whose random decoder says different things of different dialogues, with its inputs."""
    torch.manual_seed(0)
    model, records = built(backbone=backbone)
    network, batch = open_gates(model).network.requires_grad_(False), model.collator()(records)
    for weight in network.bart.get_decoder().layers.parameters():
        torch.nn.init.normal_(weight, mean=float(weight.mean()), std=0.3)
    network.bart.lm_head.weight[2] *= 6
    return network, 3 * torch.randn_like(network.encode(batch)), batch.mask


@pytest.mark.parametrize("family", ["bart", "mbart"])
@pytest.mark.parametrize(("beams", "ngram", "penalty"), [(1, 3, 1.0), (4, 3, 1.0), (3, 0, 2.0), (2, 2, 0.5)])
def test_our_search_gives_stock_generate_s_beams(built, backbones, family, beams, ngram, penalty):
    network, encoded, mask = talkative(built, backbones[family])
    bart, lengths = network.bart, set()
    options = {"num_beams": beams, "num_return_sequences": beams, "no_repeat_ngram_size": ngram}
    options |= {"length_penalty": penalty, "early_stopping": True} if beams > 1 else {}
    first = DecoderStep(bart, encoded, mask).start(network.prompt)
    for end_bias in (-1, 0, 1, 3, 6):  # so that they end at different steps
        bart.final_logits_bias[0, 2] = (first[:, 3:].amax(1) - first[:, 2]).median() + end_bias
        step = DecoderStep(bart, encoded, mask)
        found = decoding.beam_search(step, network.prompt, decoding.Search(beams, 16, ngram, penalty))
        stock = bart.generate(
            encoder_outputs=BaseModelOutput(encoded),
            attention_mask=mask,
            decoder_input_ids=torch.tensor([network.prompt] * len(mask)),
            decoder_start_token_id=network.prompt[0],
            **options | {"max_new_tokens": 16, "min_new_tokens": 1, "forced_eos_token_id": None},
        )
        for ours, theirs in zip((ids for own in found for ids in own), stock.tolist(), strict=True):
            assert ours == theirs[: len(ours)] and (ours[-1] == 2 or len(ours) == len(network.prompt) + 16)
            lengths.add(len(ours))
    assert len(lengths) > 1


def test_samples_follow_the_model_s_chances_and_don_t_depend_on_their_batch(built, backbones):
    network, encoded, mask = talkative(built, backbones["bart"])
    network.bart.lm_head.weight[2] = 0
    network.bart.final_logits_bias[0, [2, 7, 8]] = 20 + torch.tensor([1.0, 3.0, 1.0]).log()

    def step(rows):
        return DecoderStep(network.bart, encoded[rows], mask[rows])

    search = decoding.Search(1, 6, 0, 1.0, consensus=40)
    found = decoding.sample(step(slice(None)), network.prompt, search)
    assert found[2:3] == decoding.sample(step([2]), network.prompt, search)
    chances = step(slice(None)).start(network.prompt)[:, [7, 8]].softmax(1)[:, 0]
    for own, chance in zip(found, chances.tolist(), strict=True):
        assert len(own) == 40 and len(set(map(len, own))) > 1
        assert sum(ids[len(network.prompt)] == 7 for ids in own) == pytest.approx(40 * chance, abs=1)


def test_a_saved_model_moves_and_loads_without_its_backbone(built, backbones, tmp_path, monkeypatch):
    model, records = built(backbone=str(shutil.copytree(backbones["bart"], tmp_path / "hub")))
    open_gates(model).save("here")
    shutil.move("here", "there")
    shutil.rmtree("hub")
    monkeypatch.setenv("SARCASM_CACHE", str(tmp_path / "empty"))
    loaded, batch = ss.load("there"), model.collator(training=True)(records)
    assert torch.equal(loaded.module.network(batch), model.network(batch))
    assert loaded.predict(records) == model.predictor().predict(records)
    assert loaded.module.network.bart.lm_head.weight is loaded.module.network.bart.get_input_embeddings().weight


def test_a_long_dialogue_loses_its_oldest_turns_and_the_user_is_told(built, caplog):
    model, _ = built(max_source_tokens=24)
    turns = [("Asha", "first " * 30), ("Tom", "red"), ("Ravi", "blue")]
    assert model.tokenizer.decode(model.collator()([ss.Dialogue(turns)]).ids[0].tolist()) == "Tom: red Ravi: blue"
    long = ss.Dialogue([("Ravi", "red " * 50 + "blue")])
    text = model.tokenizer.decode(model.collator()([long]).ids[0].tolist())
    assert text.startswith("Ravi: red") and text.endswith("red blue") and model.collator()([long]).ids.shape[1] == 24
    caplog.clear()
    model.predictor().predict([ss.Dialogue(turns), ss.Dialogue(turns), long])
    assert "lost their oldest turns: 2" in caplog.text and "lost its middle: 1" in caplog.text


def test_odd_text_stays_text(built):
    model, _ = built()
    texts = ["", "🙄", "वाह क्या बात", "\u2060", "a </s> b <pad>"]
    batch = model.collator()([ss.Dialogue([("", text)]) for text in texts])
    assert (batch.ids == 2).sum(1).tolist() == [2] * 5
    assert [model.tokenizer.decode(row) for row in batch.ids.tolist()] == texts
    assert len(model.predictor().predict([ss.Dialogue([("", text)]) for text in texts])) == 5


@needs_espeak
def test_a_word_s_pronunciation_is_spread_over_its_sub_words(built):
    model, _ = built(modalities=["pronunciation"])
    batch = model.collator()([ss.Dialogue([("", "zindagi, red")])])
    *first, last = batch.ids[batch.spoken.mask].tolist()
    assert len(first) > 1 and (model.tokenizer.decode(first), model.tokenizer.decode([last])) == ("zindagi", "red")
    assert (batch.spoken.vectors[batch.spoken.mask][:-1].numpy() == model.store.pronouncer("zindagi")).all()


def test_absent_modalities_get_no_weights_unless_they_are_required(backbones, dialogues, caplog):
    bare = [replace(each, audio=None, video=None) for each in ss.read(dialogues)]
    options = helpers.tiny_options("moses", backbones) | {"modalities": ["audio", "video"]}
    model = ss.MOSES(**options)
    model.prepare(ss.DialogueDataModule.from_records(bare))
    assert all(name.startswith("bart.") for name in model.network.state_dict())
    assert "The data has no audio or video" in caplog.text
    with pytest.raises(ss.SarcasmError, match="requires video"):
        ss.MOSES(**options, require=["video"]).prepare(ss.DialogueDataModule.from_records(bare))


def test_statistics_come_from_the_training_split(built):
    model, records = built()
    frames = np.concatenate([np.load(each.audio) for each in records if each.audio])
    np.testing.assert_allclose(model.network.standardise["audio"].mean, frames.mean(0), atol=1e-6)
    np.testing.assert_allclose(model.network.standardise["audio"].std, frames.std(0), atol=1e-6)


def test_the_english_explanation_can_be_the_one_learned(built):
    model, records = built(explanation="english")
    assert model.tokenizer.decode(model.collator(training=True)(records[:1]).labels[0].tolist()) == "Ravi is rude"


def test_pretrained_and_new_weights_have_their_own_rates_and_warm_up(built, dialogues):
    model, _ = built(lr=1e-2, pretrained_lr=1e-5, warmup=0.5)
    trainer = helpers.trainer(limit_val_batches=0)
    trainer.fit(model, datamodule=ss.DialogueDataModule(dialogues, batch_size=2))
    rates = {id(w): group["initial_lr"] for group in trainer.optimizers[0].param_groups for w in group["params"]}
    assert all(rates[id(w)] == (1e-5 if n.startswith("bart") else 1e-2) for n, w in model.network.named_parameters())
    factor = trainer.lr_scheduler_configs[0].scheduler.lr_lambdas[0]
    assert [factor(step) for step in (0, 3, 4, 6, 8)] == [0, 0.75, 1, 0.5, 0]


class Mine(MAF):
    pass


def test_a_fusion_from_outside_needs_trust_to_load(built):
    mine = Mine(32, {"audio": 8, "video": 8})
    model, records = built(fusion=mine)
    assert model.network.fusion is mine
    model.save("model")
    with pytest.raises(ss.SarcasmError, match=r"Mine.*trust_code=True"):
        ss.load("model")
    assert ss.load("model", trust_code=True).predict(records) == model.predictor().predict(records)
    with pytest.raises(ss.SarcasmError, match="other weights"):
        built(fusion=Mine(32, {"audio": 5}))


def test_gates_are_reported_for_the_modalities_that_a_dialogue_has(built):
    model, records = built()
    explainer = model.predictor()
    explainer.details = True
    gates = [each.extra.get("gates", {}) for each in explainer.predict(records[:4])]
    assert list(map(set, gates)) == [{"audio"}, {"audio", "video"}, {"audio", "video"}, set()]
    assert gates[0]["audio"] == pytest.approx(0.018, abs=0.003)


def test_consensus_takes_the_candidate_that_the_others_agree_with():
    assert most_agreed(["x y z", "a b c", "a b c d", "b c d"]) == "a b c d"


def test_consensus_is_the_same_alone_as_in_a_batch(built):
    model, records = built(consensus=6)
    explainer = open_gates(model).predictor()
    together = [each.explanation for each in explainer.predict(records[:3])]
    assert together == [explainer.explain(each).explanation for each in records[:3]]
    model.hparams.consensus = 0
    assert together != [each.explanation for each in explainer.predict(records[:3])]
    with pytest.raises(ss.SarcasmError, match="a number of samples"):
        ss.MOSES(consensus=True)
