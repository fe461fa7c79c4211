"""One text's answer in a terminal."""

from dataclasses import replace

from page_helpers import Keywords
from sarcasm_suite.cli._output import emit


def test_one_answer_is_a_few_lines_and_several_are_a_table(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    first, second = Keywords().stream(["Mia: Here.\nJo: It came. Great battery!", "Hmm"])
    emit([replace(first, sarcastic_sentence="Great battery!")], None, as_table=True)
    assert capsys.readouterr().out.splitlines() == [
        "Jo: It came. Great battery!",
        "→ Sarcastic (90 % chance of sarcasm)",
        "  Sentence   Great battery!",
        "  Means      The writer is annoyed that the battery is bad.",
        "  Mocks      battery",
        "  Sentiment  negative (90 %), though it sounds positive",
        "  Emotion    anger (80 %)",
    ]
    emit([second], None, as_table=True)
    assert "Sarcastic, but the model is unsure" in capsys.readouterr().out
    emit([first, second], None, as_table=True)
    assert capsys.readouterr().out.split()[:2] == ["id", "dialogue"]
