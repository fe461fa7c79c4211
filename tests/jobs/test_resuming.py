"""A job with ``--out`` carries on after it is stopped."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from tqdm import tqdm

import helpers
import sarcasm_suite as ss
from sarcasm_suite._utils import notices
from sarcasm_suite.affect import Classifier
from sarcasm_suite.moses import Explainer
from sarcasm_suite.msti import Identifier
from sarcasm_suite.pipeline.jobs.job import RESUMED

KEPT = Path("out.jsonl.resume.sqlite")


def watch(monkeypatch, predictor, stop_at=None):
    """Return a list that gains each batch which this kind of predictor is given. Ctrl-C comes at batch ``stop_at``."""
    batches, original = [], ss.core.Predictor.predict_window

    def predict_window(self, window, *others):
        if len(batches) + 1 == stop_at:
            raise KeyboardInterrupt
        batches.append(window)
        return original(self, window, *others)

    monkeypatch.setattr(predictor, "predict_window", predict_window)
    return batches


def stop_before_the_end(cli, monkeypatch, *words):
    """Run a command whose answers are all kept, and whose output never gets its name."""

    def interrupt(_path):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("sarcasm_suite.io.writing.keep_review", interrupt)
        cli(*words, "--out", "out.jsonl", status=130)


def test_ctrl_c_loses_one_batch_of_explanations_and_no_labels(cli, judge, trained, chats, monkeypatch):
    words = ["explain-and-classify", chats, "--classifier", judge, "--explainer", trained("moses"), "--explain", "all"]
    expected = cli(*words)
    explained = watch(monkeypatch, Explainer, stop_at=3)
    told = cli(*words, "--out", "out.jsonl", status=130).err
    assert (
        told.splitlines()[-1] == f"Stopped. To carry on, run the same command again: the answers so far are in {KEPT}."
    )
    assert list(map(len, explained)) == [32, 32] and not Path("out.jsonl").exists()
    assert KEPT.stat().st_mode & 0o077 == 0

    explained, classified = watch(monkeypatch, Explainer), watch(monkeypatch, Classifier)
    told = cli(*words, "--out", "out.jsonl").err
    assert sum(map(len, explained)) == 299 - 64 and sum(map(len, classified)) == 300 - 256
    helpers.assert_holds(helpers.read_lines(Path("out.jsonl")), helpers.read_lines(expected.out))
    assert set(told.splitlines()) == {*expected.err.splitlines(), f"{RESUMED}: 64.", "Wrote out.jsonl."}
    assert not list(Path().glob("*resume*"))


def test_a_job_shows_how_far_its_explanations_are(cli, judge, trained, monkeypatch):
    Path("in.csv").write_text("text\n" + "".join(f"red {n}\ngreen {n}\n" for n in range(40)))
    monkeypatch.setattr(
        notices, "tqdm", lambda *given, **style: tqdm(*given, **style | {"mininterval": 0, "delay": 1e-6})
    )
    words = [
        "explain-and-classify",
        "in.csv",
        "--classifier",
        judge,
        "--explainer",
        trained("moses"),
        "--explain",
        "all",
    ]
    for output in (["--out", "out.jsonl"], []):
        told = cli(*words, *output).err
        assert [line for line in told.splitlines() if "Explaining" in line] == [
            f"Explaining: {n} of 80" for n in (32, 64, 80)
        ]


def test_a_killed_job_carries_on_and_no_second_one_can_take_its_output(cli, judge, chats, llm):
    words = ["explain-and-classify", chats, "--classifier", judge, *llm.flags, "--out", "out.jsonl"]
    llm.limit = 40
    with subprocess.Popen([*helpers.COMMAND, *map(str, words)], stderr=subprocess.DEVNULL) as job:
        try:
            assert llm.is_holding.wait(120)
            assert "Another job is writing out.jsonl" in cli(*words, status=2).err
        finally:
            job.kill()
    llm.go.set()
    told, expected = cli(*words).err, helpers.read_lines(cli(*words[:-2]).out)
    sincere = sum(row.get("explanation") == "" for row in expected[:256])
    assert f"{RESUMED}: {sincere + 32}." in told and helpers.read_lines(Path("out.jsonl")) == expected
    assert {path.name for path in Path().iterdir()} == {"cache", "chats.csv", "out.jsonl"}


@pytest.mark.parametrize("model", ["moses", "msti", "emotion"])
def test_kept_answers_are_whole(cli, trained, dialogues, posts, monkeypatch, model):
    options = {"moses": ["--details"], "msti": ["--details", "--min-score", 0], "emotion": []}[model]
    words = ["predict", trained(model), posts if model == "msti" else dialogues, *options]
    stop_before_the_end(cli, monkeypatch, *words)
    predictor = ss.load(trained(model))
    predictor.details, predictor.min_score = bool(options), 0
    ss.write(predictor.predict(words[2]), "expected.jsonl")
    watch(monkeypatch, type(predictor), stop_at=1)
    cli(*words, "--out", "out.jsonl")
    found, expected = (helpers.read_lines(Path(name)) for name in ("out.jsonl", "expected.jsonl"))
    helpers.assert_holds(found, expected)
    assert list(map(list, found)) == list(map(list, expected))


def test_a_picture_that_was_replaced_gets_a_new_answer(cli, trained, posts, monkeypatch):
    shutil.copytree(posts.parent, "posts")
    words = ["predict", trained("msti"), "posts/posts.jsonl"]
    stop_before_the_end(cli, monkeypatch, *words)
    Image.new("RGB", (122, 90), "blue").save("posts/2.jpg")
    batches = watch(monkeypatch, Identifier)
    cli(*words, "--out", "out.jsonl")
    assert [[post.id for post in batch] for batch in batches] == [["p2"]]


def test_a_row_is_known_by_its_words_and_context_and_not_by_its_place(cli, judge, chats, monkeypatch):
    stop_before_the_end(cli, monkeypatch, "predict", judge, chats)
    header, *rows = chats.read_text().replace("red &amp; 3\n", "changed\n").splitlines(keepends=True)
    chats.write_text("".join([header, "new,Cy,inserted\n", *rows]))
    batches = watch(monkeypatch, Classifier)
    cli("predict", judge, chats, "--out", "out.jsonl")
    assert [record.text for batch in batches for record in batch] == ["inserted", "changed", "green & 4"]


def test_another_model_or_threshold_answers_afresh(cli, judge, trained, monkeypatch):
    Path("in.csv").write_text("text\nred\ngreen\n")
    shutil.copytree(judge / "model", "model")
    words = ["explain-and-classify", "in.csv", "--classifier", "model"]
    stop_before_the_end(cli, monkeypatch, *words)
    shutil.copy(KEPT, "copy")
    assert RESUMED not in cli(*words, "--threshold", 0, "--out", "out.jsonl").err
    assert [result.sarcastic for result in ss.read("out.jsonl")] == [True, True]
    shutil.copy("copy", KEPT)
    assert RESUMED in cli(*words, "--batch-size", 1, "--out", "out.jsonl").err
    shutil.copy("copy", KEPT)
    shutil.copytree(trained("sarcasm") / "model", "model", dirs_exist_ok=True)
    assert RESUMED not in cli(*words, "--out", "out.jsonl").err


def test_a_job_without_answers_leaves_no_file(cli, judge, chats, monkeypatch):
    cli("predict", judge, "missing.csv", "--out", "out.jsonl", status=2)
    watch(monkeypatch, Classifier, stop_at=1)
    assert "Stopped before the first answer" in cli("predict", judge, chats, "--out", "out.jsonl", status=130).err
    assert list(Path().iterdir()) == [chats]


def test_a_newer_or_damaged_file_of_answers_is_refused_and_left_alone(cli, judge, chats):
    words = ["predict", judge, chats, "--out", "out.jsonl"]
    with closing(sqlite3.connect(KEPT)) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "has format version 2" in cli(*words, status=2).err
    KEPT.write_text("Not a database, but someone's notes.")
    assert "is damaged" in cli(*words, status=2).err
    assert KEPT.read_text() == "Not a database, but someone's notes."
