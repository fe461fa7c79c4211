"""The starters, on the networks that they were trained on."""

import pytest
import transformers

import helpers
import sarcasm_suite as ss

pytestmark = pytest.mark.real


def test_the_readme_s_first_example_gets_every_answer():
    text = "Mia: The plumber has cancelled again.\nJo: Great, I love this plumber. So reliable."
    (result,) = ss.analyse(text, device="cpu")
    assert result.models["explanations"] == "explain-large" and result.explanation.startswith("Jo ")
    assert set(result.labels) == {"sarcasm", "humour", "emotion", "sentiment"} and "plumber" in result.targets[0].text
    assert result.sarcastic and result.labels["sentiment"] == "negative"


def test_the_small_explainer_opens_on_its_base():
    assert ss.load("explain-en", engine="torch").explain("Oh good. Rain again.").explanation


def test_on_its_engine_a_starter_gives_the_probabilities_that_its_card_scores(real_data):
    stored = helpers.read_lines(helpers.ROOT / "benchmarks/results/sarcasm-en/predictions.jsonl")
    chances = {row["id"]: row["scores"]["sarcasm"]["1"] for row in stored}
    classifier, tweets = ss.load("sarcasm-en", device="cpu"), ss.read(real_data("isarcasm"), "test")[:50]
    classifier.languages = None
    gaps = [abs(each.sarcasm_probability - chances[f"isarcasm/{each.id}"]) for each in classifier.predict(tweets)]
    assert classifier.engine == "onnx" and sum(gaps) / len(gaps) < 0.03


def test_an_export_pads_a_batch_with_its_network_s_own_token(cli):
    cli("export", "emotion-en", "--format", "transformers", "--out", "plain")
    classify = transformers.pipeline("text-classification", "plain", trust_remote_code=True, device="cpu")
    texts = ["Wow!", "I am so sorry that he has gone."]
    together, alone = ([each["score"] for each in classify(texts, batch_size=size)] for size in (2, 1))
    assert classify.tokenizer.pad_token_id == 1 and together == pytest.approx(alone, abs=1e-4)
