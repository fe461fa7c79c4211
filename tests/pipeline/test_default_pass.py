"""What the starters do together: feelings as they are meant, other languages, and the choice of explainer."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import sarcasm_suite as ss
from sarcasm_suite.core.language import may_be_in
from sarcasm_suite.engines import memory
from sarcasm_suite.pipeline import building

SPANISH, CHINESE = "Qué maravilla, el paquete ha llegado roto otra vez.", "质量真好，一天就坏了"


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
        ([SPANISH], True),
        (["Der Akku hält ganze zehn Minuten, vielen Dank auch."], True),
        ([CHINESE], True),
        (["¿Ha llegado ya el paquete que pedimos?", "Sí, claro."], True),
        (["¿Ha llegado ya el paquete que pedimos?", "Sorry, I only speak English."], False),
        (["Nooo!"], False),
        (["@tienda_ayuda ok thx https://example.org/pedido/paquete"], False),
        (["The paella was fine."], False),
        (["👍👍 10/10"], False),
    ],
)
def test_which_texts_are_clearly_not_english(turns, is_foreign):
    assert may_be_in(["en"], [ss.Turn("", text) for text in turns]) != is_foreign


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SPANISH, "es"),
        ("Batería increíble: dura casi veinte minutos.", "es"),  # which might be Portuguese, but less likely
        ("Der Akku hält ganze zehn Minuten, vielen Dank auch.", "de"),
        ("ايه الحلاوة دي، النت فاصل بقاله يومين ومحدش بيرد", "ar"),
        ("Wah kya service hai, delivery phir se late aur box bhi damaged", "hi-Latn"),
        ("I could hum along to the Thai song all day, and hai is how it greets you, or so I was told by Tom", "en"),
    ],
)
def test_a_text_may_be_in_its_own_language_alone(text, language):
    languages = ("en", "es", "pt", "de", "ar", "hi-Latn")
    assert [each for each in languages if may_be_in([each], [ss.Turn("", text)])] == [language]


def test_each_row_of_a_mixed_table_goes_to_the_models_that_read_it(cli, as_starters):
    texts = ["The parcel came on time.", SPANISH, "Der Akku hält ganze zehn Minuten, vielen Dank auch.", CHINESE]
    pd.DataFrame({"stars": [5, 1, 1, 1], "text": texts}).to_csv("in.csv", index=False)
    told = cli("explain-and-classify", "in.csv", "--engine", "torch", "--threshold", 0, "--out", "out.csv").err
    english, spanish, german, chinese = (row.dropna() for _, row in pd.read_csv("out.csv").iterrows())
    answers = {"labels.sarcasm", "labels.sentiment", "labels.emotion", "labels.humour", "explanation"}
    assert answers <= set(english.index) and "analysis_note" not in english
    assert answers & set(spanish.index) == {"labels.sarcasm"} and spanish["labels.sarcasm"] == 1
    assert answers & set(german.index) == {"labels.sarcasm", "explanation"}
    assert not answers & set(chinese.index)
    assert [row["analysis_note"].count("Not in English") for row in (spanish, chinese)] == [1, 1]
    assert told.count("unjudged for their language: 1") == told.count("only some of the answers: 2") == 1
    assert "sarcasm-multi" in chinese["analysis_note"] and "sarcasm-multi" not in spanish["analysis_note"]
    assert [each.targets is None for each in ss.read("out.csv")] == [False, True, True, True]
    assert not [name for name in pd.read_csv("out.csv") if "other_languages" in name]


def test_a_starter_that_is_named_reads_only_its_own_languages(as_starters):
    assert ss.load("sarcasm-en", engine="torch").classify(SPANISH).labels is None
    spanish, chinese = ss.load("sarcasm-multi", engine="torch").predict([SPANISH, CHINESE])
    assert spanish.labels and chinese.labels is None and "sarcasm-multi" in chinese.analysis_note
    assert ss.load(as_starters / "sarcasm-en").classify(SPANISH).labels, "a user's own model may know any language"
    assert ss.analyse(SPANISH, classifiers=["sarcasm-en"])[0].sarcastic is None


def test_a_model_is_loaded_only_for_a_row_in_its_languages(as_starters, judge, monkeypatch):
    shutil.copytree(Path(judge, "model"), as_starters / "sarcasm-multi", dirs_exist_ok=True)
    loaded = []
    monkeypatch.setattr(building, "load", lambda name, **options: loaded.append(name) or ss.load(name, **options))
    pipeline = building.build_pipeline(building.Choices(small=True, threshold=0), {"engine": "torch"})
    loaded.clear()
    pipeline([CHINESE])
    assert loaded == []
    (result,) = pipeline([f"{SPANISH} Lo pedí hace tres semanas y nadie contesta al teléfono."])
    assert loaded == ["sarcasm-multi"] and (result.explanation, result.targets) == (None, None)
    assert result.scores == ss.load(judge).classify(result.text).scores
    (reply,) = pipeline([f"Ana: {SPANISH}\nLuis: Sí, claro."])  # which alone is too short to tell from English
    assert reply.sarcastic and reply.targets is None and loaded == ["sarcasm-multi"]
    assert result.sarcastic_sentence in (SPANISH, "Lo pedí hace tres semanas y nadie contesta al teléfono.")


def test_the_starter_draws_boxes_only_when_it_is_named(cli, as_starters, posts):
    ask = ("explain-and-classify", "--text", "hi", "--image", posts.parent / "0.jpg", "--threshold", 0)
    by_default, named = (cli(*ask, "--engine", "torch", *flags) for flags in ([], ["--targets", "targets-en"]))
    assert "boxes" not in json.loads(by_default.out) and "targets" in json.loads(by_default.out)
    assert "takes --targets targets-en: 1" in by_default.err and json.loads(by_default.out)["image"]
    assert "boxes" in json.loads(named.out) and "--targets" not in named.err
    cli(*ask, "--engine", "torch", "--report", "report.html")
    assert "data:image/jpeg" in Path("report.html").read_text(encoding="utf-8")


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
    assert "The first row in another language downloads FacebookAI/xlm-roberta-base (1.1 GB)." in told
    assert "limited to 4.0 GB. --small takes a smaller explainer." in told


def test_an_llm_s_options_are_refused_without_an_llm(cli):
    told = cli("explain-and-classify", "--text", "hi", "--llm-max-tokens", "9", status=2).err
    assert "go with --explainer llm:MODEL" in told
