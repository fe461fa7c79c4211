"""A long text is judged in parts, and its sarcastic sentence is the one explained and searched."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sarcasm_suite as ss
from sarcasm_suite.affect import long_texts

PLAIN, SARCASTIC = "Green green green green green green train.", "Red red red red red red train."
BY_THE_HIGHEST_SENTENCE = {"weights": [0.0, 1.0, 0.0], "bias": 0.0}


def review(middle):
    return " ".join([*[PLAIN] * 20, middle, *[PLAIN] * 20])


@pytest.fixture
def in_parts(judge):
    classifier = ss.load(judge)
    classifier.spec.in_parts, classifier.spec.sentence_rule = True, BY_THE_HIGHEST_SENTENCE
    return classifier


class Echo:
    """An explainer that repeats what it is given."""

    kind, identity = "dialogues", None

    def predict_window(self, window, skip_invalid, remarks):
        return [ss.Dialogue(record.turns, explanation=record.text) for record in window]


def test_a_sentence_in_the_middle_is_found_quoted_explained_and_searched(in_parts, trained):
    finder = ss.load(trained("msti"))
    finder.module.network.target_bias.fill_(100)  # so that it marks every word
    texts = [review(SARCASTIC), review(PLAIN), SARCASTIC]
    found, plain, short = ss.analyse(texts, classifiers=[in_parts], explainer=Echo(), targets=finder)
    assert (found.sarcastic, found.sarcastic_sentence, found.analysis_note) == (True, SARCASTIC, None)
    assert SARCASTIC in found.explanation and len(found.explanation) <= len(f"{PLAIN} {SARCASTIC} {PLAIN}")
    start = found.text.index(SARCASTIC)
    assert found.targets and all(found.text[span.start : span.end] == span.text for span in found.targets)
    assert all(start <= span.start < span.end <= start + len(SARCASTIC) for span in found.targets)
    assert (plain.sarcastic, plain.sarcastic_sentence, short.sarcastic_sentence) == (False, None, None)
    assert in_parts.classify(texts[0]).scores == found.scores


def test_a_model_that_cuts_a_text_marks_the_row(judge):
    cut, whole = ss.analyse([review(SARCASTIC), PLAIN], classifiers=[judge], explainer=None, targets=None)
    assert "skipped its middle" in cut.analysis_note and whole.analysis_note is None


def test_the_rule_is_stored_and_outlives_fine_tuning(cli, in_parts, dialogues):
    in_parts.save("start")
    cli("fit", "affect", "--init", "start", "--data.root", dialogues, "--trainer.max_steps", "1", "--out", "tuned")
    spec = ss.load("tuned").spec
    assert (spec.in_parts, spec.sentence_rule) == (True, BY_THE_HIGHEST_SENTENCE)


def test_passages_count_by_their_length():
    passages = [long_texts.Part(0, 1, 30), long_texts.Part(1, 2, 10)]
    judged = long_texts.Judged(passages, [{"joy": 1.0, "fear": 0.0}, {"joy": 0.2, "fear": 0.8}], [])
    assert long_texts.combine(judged, None) == pytest.approx({"joy": 0.8, "fear": 0.2})


def test_no_character_is_left_out_and_no_passage_is_too_long(judge):
    tokenizer = ss.load(judge).module.tokenizer
    pieces = ["Red train", ". ", "!", "\n", "\r\n\r\n", " ", "é😀", '"', "Mr. ", "x" * 300, "\u00a0", "</s>"]

    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(pieces), max_size=25).map("".join).filter(str.strip))
    def check(text):
        passages = long_texts.passages(long_texts.sentences(text, tokenizer))
        covered = {place for part in passages for place in range(part.start, part.end)}
        assert all(place in covered or character.isspace() for place, character in enumerate(text))
        assert max(part.tokens for part in passages) <= long_texts.PASSAGE_TOKENS

    check()
