"""Models read HTML entities decoded, and results keep the text as it was written."""

from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import helpers
import sarcasm_suite as ss
from sarcasm_suite.core.streaming import Streaming
from sarcasm_suite.records import entities


class Finder(Streaming):
    """Marks the words "B&B" and "van", and remembers what it read."""

    def __init__(self, kind):
        self._kind, self.read = kind, []

    @property
    def kind(self):
        return self._kind

    def predict_window(self, window, skip_invalid, remarks):
        self.read += [turn.text for record in window for turn in record.spoken()]
        return [replace(record.unannotated(), targets=self.find(record.text)) for record in window]

    @staticmethod
    def find(text):
        return [ss.Span(text.index(word), text.index(word) + 3, word) for word in ("B&B", "van")]


@pytest.mark.parametrize("kind", ["posts", "dialogues"])
def test_a_model_reads_the_characters_and_the_result_has_the_user_s_text(kind):
    written = "&quot;Lovely&amp;#34; B&amp;B &#x1F644; van at x.org?a&copy=1 &nonsense;"
    finder = Finder(kind)
    results = finder.predict(pd.DataFrame({"text": [written], "targets": ["van"]}))
    assert finder.read == ['"Lovely" B&B 🙄 van at x.org?a&copy=1 &nonsense;']
    assert results[0].text == results.to_dataframe()["text"][0] == written
    assert [written[span.start : span.end] for span in results[0].targets] == ["B&amp;B", "van"]
    assert results[0].gold["targets"][0]["start"] == written.index("van")


def test_training_reads_what_prediction_reads(backbones):
    said = [
        ss.Dialogue([("", "red &amp; green")], labels={"sarcasm": n % 2}, split=split)
        for split in ("train", "val")
        for n in range(2)
    ]
    model = ss.AffectClassifier(**helpers.tiny_options("affect", backbones))
    model.prepare(data := ss.DialogueDataModule.from_records(said))
    assert {record.text for record in model.records(data, "train")} == {"red & green"}


@given(
    st.lists(st.sampled_from(["a", " ", "&", "&amp;", "&lt;", "&#39;", "&fjlig;", "&#1;", "🙄"]), min_size=1), st.data()
)
def test_a_target_keeps_its_words_in_training_and_back(pieces, data):
    first = data.draw(st.integers(0, len(pieces) - 1))
    before, words = "".join(pieces[:first]), "".join(pieces[first : data.draw(st.integers(first + 1, len(pieces)))])
    post = ss.Post("".join(pieces), targets=[ss.Span(len(before), len(before + words), words)])
    decoded = entities.for_training(post)
    assert decoded.targets[0].text == entities.decode(words)
    assert entities.as_written(decoded, post) == post
