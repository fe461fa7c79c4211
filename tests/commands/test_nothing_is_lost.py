"""No command costs the user a file."""

import json
import resource
import shutil
import signal
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss
from sarcasm_suite.training.callbacks import StepSeeds


@pytest.fixture
def run(trained):
    return shutil.copytree(trained("sarcasm"), Path("run"))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}


def test_overwrite_removes_what_the_run_wrote_and_nothing_else(cli, tiny, run, dialogues):
    cli("test", run)
    data = shutil.copytree(dialogues.parent, run / "train") / dialogues.name
    for name in ("logs/notes.txt", "model/README.md", "test/mine.csv", "val/metrics.json", "val/predictions.jsonl"):
        (run / name).parent.mkdir(exist_ok=True)
        (run / name).write_text("{}")
    before = contents(run)
    cli(
        "fit",
        "affect",
        *tiny("affect", data__root=data, seed=1, checkpoint_minutes="null"),
        "--out",
        run,
        "--overwrite",
    )
    after = contents(run)
    assert {str(path.relative_to(run)) for path in before if before[path] != after.get(path)} == {
        *("config.yaml", "run.json", "last.ckpt", "logs/version_0/metrics.csv", "model/model.safetensors"),
        *("test/metrics.json", "test/predictions.jsonl"),
    }
    assert after.keys() < before.keys() and ss.load(run)


def test_another_program_s_run_json_doesn_t_make_a_run(cli, tiny):
    helpers.write_lines(Path("theirs/run.json"), [{"format_version": 1, "name": "x"}])
    Path("theirs/config.yaml").write_text("mine")
    assert "not a run folder" in cli("fit", "affect", *tiny("affect"), "--out", "theirs", "--overwrite", status=2).err


def test_overwrite_refuses_to_remove_its_own_input(cli, tiny, run, trained):
    cli("test", run, "--split", "train")
    flags = ["--out", run, "--overwrite"]
    told = cli("fit", "affect", *tiny("affect", data__root=run / "train/predictions.jsonl"), *flags, status=2).err
    assert "would remove the data" in told
    shutil.copytree(trained("moses"), "moses")
    told = cli("fit", "affect", *tiny("affect"), "--explainer", "moses", "--out", "moses", "--overwrite", status=2).err
    assert "would remove the explainer" in told


def test_a_run_is_replaced_only_by_a_whole_one(cli, tiny, run, monkeypatch):
    before, seed, handler = contents(run), StepSeeds.on_train_batch_start, signal.getsignal(signal.SIGINT)

    def interrupting(self, trainer, *rest):
        if trainer.current_epoch == 1:
            raise KeyboardInterrupt
        seed(self, trainer, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(StepSeeds, "on_train_batch_start", interrupting)
        flags = [*tiny("affect", trainer__max_epochs=2), "--init", run, "--out", run, "--overwrite"]
        assert "--out run --resume" in cli("fit", "affect", *flags, status=130).err
    signal.signal(signal.SIGINT, handler)
    assert before.items() <= contents(run).items()
    told = cli("fit", "affect", "--out", run, "--resume").err
    assert "Epoch 2:" in told and "Epoch 1:" not in told and not (run / ".replacement").exists()
    assert (run / "model/model.safetensors").read_bytes() != before[run / "model/model.safetensors"] and ss.load(run)


def test_other_data_and_checkpoints_are_scored_beside_the_run_s_own_scores(cli, run):
    cli("test", run)
    before = contents(run / "test")
    Path("new.csv").write_text("text,sarcasm\n" + "Great,1\nFine,0\n" * 10)
    cli("test", run, "--data.root", "new.csv")
    cli("test", run / "last.ckpt")
    assert contents(run / "test") == before and (run / "test-last/metrics.json").is_file()
    assert json.loads((run / "test-new/metrics.json").read_text())["count"] == 20
    own = ["--data.root", run / "test/predictions.jsonl", "--out", run / "test"]
    assert "over or into the data" in cli("test", run, *own, status=2).err


@pytest.mark.parametrize("name", ["model/model.json", "model/tokenizer.json", "run.json"])
def test_an_output_never_replaces_part_of_a_model(cli, run, name):
    before = contents(run)
    Path("link.json").symlink_to(run / name)
    for out in (run / name, "link.json"):
        assert "part of a stored model" in cli("predict", run, "--text", "A: b", "--out", out, status=2).err
    with pytest.raises(ss.SarcasmError, match="part of a stored model"):
        ss.write([ss.Post("a")], run / name)
    assert contents(run) == before


def test_what_is_rewritten_keeps_its_mode(cli, tiny, run):
    private = [Path("out.csv"), Path("page.html"), run / "model/model.safetensors", run / "model/model.json"]
    for path in private:
        path.touch()
        path.chmod(0o600)
    cli("predict", run, "--text", "A: b", "--out", "out.csv", "--report", "page.html")
    ss.load(run).save(run / "model")
    cli("fit", "affect", *tiny("affect"), "--out", run, "--overwrite")
    assert {path.stat().st_mode & 0o777 for path in private} == {0o600}


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv", "out.xlsx", "o" * 245 + ".json"])
def test_a_write_that_fails_leaves_only_the_old_file(out):
    Path(out).write_text("old")
    helpers.write_lines(Path("in.jsonl"), [{"text": f"post {n}"} for n in range(500)])

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    result = helpers.run_command("data", "convert", "in.jsonl", "--out", out, preexec_fn=full_disk)
    assert result.returncode == 2 and "too large" in result.stderr
    assert {path.name for path in Path().iterdir()} == {"in.jsonl", out} and Path(out).read_text() == "old"


def test_the_working_folder_can_be_the_output(cli, trained, monkeypatch):
    helpers.write_lines(Path("posts.jsonl"), [{"text": f"post {n}"} for n in range(20)])
    cli("data", "split", "posts.jsonl", "--out", ".")
    assert len(ss.read(".")) == len(ss.read("posts.jsonl")) == 20
    assert "already has splits" in cli("data", "split", "posts.jsonl", "--out", ".", status=2).err
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    ss.load(trained("sarcasm")).save(".")
    assert ss.load(".")
