"""What the starters do together: feelings as they are meant, other languages, and the choice of explainer."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import sarcasm_suite as ss
from sarcasm_suite.core.language import is_clearly_not_english
from sarcasm_suite.engines import memory


@pytest.mark.parametrize("explain", ["sarcastic", "all"])
def test_only_a_sarcastic_turn_s_sentiment_is_read_with_its_explanation(judge, trained, explain):
    feelings = ss.load(trained("sentiment"))
    feelings.module.hparams["explanations"] = "optional"
    records = [ss.Dialogue([("Al", "red train 3")]), ss.Dialogue([("Al", "green train 3")])]
    models = {"classifiers": [feelings, judge], "explainer": trained("moses"), "targets": None}
    sarcastic, sincere = ss.analyse(records, explain=explain, **models)
    as_worded = feelings.predict(records)
    (as_meant,) = feelings.predict([replace(records[0], hint=sarcastic.explanation)])
    assert sarcastic.scores["sentiment"] == as_meant.scores["sentiment"] != as_worded[0].scores["sentiment"]
    assert sincere.scores["sentiment"] == as_worded[1].scores["sentiment"]
    assert [sarcastic.surface_sentiment, sincere.surface_sentiment] == [each.labels["sentiment"] for each in as_worded]


@pytest.mark.parametrize(
    ("turns", "is_foreign"),
    [
        (["Qué maravilla, el paquete ha llegado roto otra vez."], True),
        (["Der Akku hält ganze zehn Minuten, vielen Dank auch."], True),
        (["质量真好，一天就坏了"], True),
        (["¿Ha llegado ya el paquete que pedimos?", "Sí, claro."], True),
        (["¿Ha llegado ya el paquete que pedimos?", "Sorry, I only speak English."], False),
        (["Nooo!"], False),
        (["@tienda_ayuda ok thx https://example.org/pedido/paquete"], False),
        (["The paella was fine."], False),
        (["👍👍 10/10"], False),
    ],
)
def test_which_texts_are_clearly_not_english(turns, is_foreign):
    assert is_clearly_not_english([ss.Turn("", text) for text in turns]) == is_foreign


def test_a_row_in_another_language_gets_a_note_and_no_answer(cli, as_starters):
    texts = ["The parcel came on time.", "Qué maravilla, el paquete ha llegado roto otra vez."]
    pd.DataFrame({"stars": [5, 1], "text": texts}).to_csv("in.csv", index=False)
    told = cli("explain-and-classify", "in.csv", "--engine", "torch", "--explain", "all", "--out", "out.csv").err
    english, spanish = (row.dropna() for _, row in pd.read_csv("out.csv").iterrows())
    answers = {"labels.sarcasm", "labels.sentiment", "labels.emotion", "labels.humour", "explanation"}
    assert answers <= set(english.index) and "analysis_note" not in english
    assert not answers & set(spanish.index) and spanish["analysis_note"].count("Not in English") == 1
    assert told.count("aren't in English: 1") == 1
    assert ss.load("sarcasm-en", engine="torch").classify(texts[1]).labels is None
    assert ss.load(as_starters / "sarcasm-en").classify(texts[1]).labels, "a user's own model may know any language"


def test_small_takes_the_other_explainer(cli, as_starters):
    ask = ("explain-and-classify", "--text", "hi", "--engine", "torch")
    used = [json.loads(cli(*ask, *flags).out)["models"]["explanations"] for flags in ([], ["--small"])]
    assert used == ["explain-large", "explain-en"]
    assert "--small has nothing to choose" in cli(*ask, "--small", "--explainer", "explain-en", status=2).err


def test_where_the_large_explainer_can_t_fit_nothing_is_downloaded(cli, monkeypatch):
    monkeypatch.setattr(memory, "container_memory", lambda: 4 * 10**9)
    told = cli("explain-and-classify", "--text", "hi", status=2).err
    assert "The first use downloads 1.9 GB" in told and "Downloading" not in told
    assert "The first sarcastic row downloads HuggingFaceTB/SmolLM3-3B (6.2 GB). --small needs less." in told
    assert "limited to 4.0 GB. --small takes a smaller explainer." in told


def test_an_llm_s_options_are_refused_without_an_llm(cli):
    told = cli("explain-and-classify", "--text", "hi", "--llm-max-tokens", "9", status=2).err
    assert "go with --explainer llm:MODEL" in told
