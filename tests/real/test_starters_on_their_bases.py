"""The starters, on the networks that they were trained on."""

import json

import pytest
import transformers

import helpers
import sarcasm_suite as ss

pytestmark = pytest.mark.real


def test_the_readme_s_first_command_uses_all_five(cli):
    text = r"Mia: I fixed the tap.\nJo: Great, a free pool."
    result = cli("explain-and-classify", "--text", text, "--explain", "all", "--engine", "torch")
    row = json.loads(result.out)
    assert set(row["labels"]) == {"sarcasm", "humour", "emotion"} and "targets" in row and row["explanation"]
    assert all(f"{name}-en" in result.err for name in ("sarcasm", "humour", "emotion", "explain", "targets"))
    assert "differs" not in result.err, "the hub's weights are those that were trained on"


def test_on_its_engine_a_starter_gives_the_probabilities_that_its_card_scores(real_data):
    stored = helpers.read_lines(helpers.ROOT / "benchmarks/results/emotion-en/predictions.jsonl")
    scores = {row["id"].removeprefix("meld/"): row["scores"]["emotion"] for row in stored}
    classifier, turns = ss.load("emotion-en", device="cpu"), ss.read(real_data("meld"), "test")[:50]
    gaps = [
        max(abs(each.scores["emotion"][name] - value) for name, value in scores[each.id].items())
        for each in classifier.predict(turns)
    ]
    assert classifier.engine == "onnx" and sum(gaps) / len(gaps) < 0.03


def test_an_export_pads_a_batch_with_its_network_s_own_token(cli):
    cli("export", "emotion-en", "--format", "transformers", "--out", "plain")
    classify = transformers.pipeline("text-classification", "plain", trust_remote_code=True, device="cpu")
    texts = ["Wow!", "I am so sorry that he has gone."]
    together, alone = ([each["score"] for each in classify(texts, batch_size=size)] for size in (2, 1))
    assert classify.tokenizer.pad_token_id == 1 and together == pytest.approx(alone, abs=1e-4)
