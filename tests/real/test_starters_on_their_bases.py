"""The starters, on the networks that they were trained on."""

import pytest
import transformers

import helpers
import sarcasm_suite as ss

pytestmark = pytest.mark.real


def test_the_readme_s_first_example_gets_every_answer():
    """The encoders run on torch here, since converting them takes minutes."""
    classifiers = [ss.load(f"{task}-en", engine="torch") for task in ("sarcasm", "humour", "emotion", "sentiment")]
    text = "Mia: I fixed the tap.\nJo: Great, a free pool."
    models = {"explainer": ss.load("explain-large", device="cpu"), "targets": ss.load("targets-en", engine="torch")}
    (result,) = ss.analyse(text, classifiers=classifiers, explain="all", **models)
    assert models["explainer"].engine == "ctranslate2" and result.explanation.startswith("Jo ")
    assert set(result.labels) == {"sarcasm", "humour", "emotion", "sentiment"} and result.targets is not None


def test_the_small_explainer_opens_on_its_base():
    assert ss.load("explain-en", engine="torch").explain("Oh good. Rain again.").explanation


def test_on_its_engine_a_starter_gives_the_probabilities_that_its_card_scores(real_data):
    stored = helpers.read_lines(helpers.ROOT / "benchmarks/results/emotion-en/predictions.jsonl")
    scores = {row["id"].removeprefix("meld/"): row["scores"]["emotion"] for row in stored}
    meld = ss.read(real_data("meld"), "test")
    classifier, turns = ss.load("emotion-en", device="cpu"), [each for each in meld if each.id in scores][:50]
    classifier.english_only = False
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
