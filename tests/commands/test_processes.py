"""The real command in processes of its own: killed, resumed, and spread over two."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

import helpers
import sarcasm_suite as ss
from sarcasm_suite.cli.main import COMMANDS
from sarcasm_suite.storage.runs import Run
from sarcasm_suite.training.callbacks import StepSeeds


def same_weights(first, second):
    ours, theirs = (ss.load(each).module.state_dict() for each in (first, second))
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize(
    ("kind", "stop"), [("moses", signal.SIGKILL), ("msti", signal.SIGKILL), ("affect", signal.SIGTERM)]
)
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(cli, tiny, kind, stop):
    command = [
        "fit",
        kind,
        "--config",
        "cpu",
        *tiny(kind, trainer__max_epochs=8 if kind == "affect" else 4, data__batch_size=2),
    ]
    with subprocess.Popen(
        [*helpers.COMMAND, *command, "--out", "killed"], stderr=subprocess.PIPE, text=True
    ) as process:
        while not Path("killed/last.ckpt").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
        told = process.stderr.read()
    assert process.returncode == (143 if stop == signal.SIGTERM else -stop), told
    ours = ("Modalities", "This model doesn't", "Explanations cut", "Classes of", "Epoch ", "Validating", "Stopped.")
    assert [line for line in told.splitlines() if not line.startswith(ours)] == [], "no library speaks"
    assert not Run(Path("killed")).finished() and ss.load("killed")
    assert "Epoch 1:" not in cli("fit", kind, "--out", "killed", "--resume").err
    cli(*command, "--out", "whole")
    assert same_weights("killed/last.ckpt", "whole/last.ckpt") and same_weights("killed", "whole")


@pytest.mark.parametrize("workers", [0, 1])
def test_ctrl_c_within_an_epoch_resumes_at_the_next_batch(cli, tiny, monkeypatch, workers):
    command = ["fit", "affect", *tiny("affect", trainer__max_epochs=3, checkpoint_minutes=0, data__num_workers=workers)]
    steps, seed = [], StepSeeds.on_train_batch_start

    def interrupting(self, trainer, module, batch, index):
        steps.append((trainer.current_epoch, index))
        if len(steps) == 7:
            raise KeyboardInterrupt
        seed(self, trainer, module, batch, index)

    monkeypatch.setattr(StepSeeds, "on_train_batch_start", interrupting)
    handler = signal.getsignal(signal.SIGINT)
    assert "--resume" in cli(*command, "--out", "broken", status=130).err
    signal.signal(signal.SIGINT, handler)
    cli(*command, "--out", "broken", "--resume")
    assert steps[6:10] == [(1, 2), (1, 2), (1, 3), (2, 0)]
    cli(*command, "--out", "whole")
    assert same_weights("broken/last.ckpt", "whole/last.ckpt")


@pytest.mark.parametrize("kind", ["moses", "msti", "affect"])
def test_bf16_and_accumulation_train(cli, tiny, kind):
    cli("fit", kind, *tiny(kind, trainer__precision="bf16-mixed", trainer__accumulate_grad_batches=2), "--out", "run")
    assert Run(Path("run")).record()["hardware"]["precision"] == "bf16-mixed"
    assert all(weight.isfinite().all() for weight in ss.load("run").module.parameters())


@pytest.mark.parametrize("kind", ["moses", "msti", "affect"])
def test_two_processes_score_as_one_does(cli, tiny, posts, kind):
    options = {"trainer__devices": 2, "trainer__accelerator": "cpu", "data__batch_size": 1, "data__eval_batch_size": 1}
    if kind == "msti":  # five posts to validate, and only the first process's first has a box
        records = [each.to_dict() for each in ss.read(posts)]
        for number, record in enumerate(each for each in records if each["split"] == "val"):
            record |= {"text": "Lovely train", "boxes": record["boxes"] if number == 0 else []}
        options["data__root"] = helpers.write_lines(Path("posts.jsonl"), records)
    result = helpers.run_command("fit", kind, *tiny(kind, **options), timeout=240)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Run: ") == result.stderr.count("Epoch 1: validation") == 1
    (folder,) = Path("runs").iterdir()
    record = Run(folder).record()
    assert record["hardware"]["processes"] == 2 and record["records"]["val"] == 5
    alone = json.loads(cli("test", folder, "--split", "val", "--batch-size", 1, "--json").out)
    assert record["validation"].items() <= alone.items()


TEST_IN_TWO = """
import sys, pytorch_lightning as pl, sarcasm_suite as ss
trainer = pl.Trainer(accelerator="cpu", devices=2, logger=False)
for run, root in zip(sys.argv[1::2], sys.argv[2::2]):
    model = ss.load(run).module
    trainer.test(model, datamodule=model.DATA(root, eval_batch_size=1))
    ss.write(model.predictions, f"{model.FAMILY}-{trainer.global_rank}.jsonl")
"""


def test_two_processes_predict_as_one_does(trained, dialogues, posts):
    runs = {"moses": dialogues, "msti": posts, "sarcasm": dialogues}
    Path("two.py").write_text(TEST_IN_TWO)
    arguments = [each for kind, root in runs.items() for each in (trained(kind), root)]
    subprocess.run([sys.executable, "two.py", *arguments], check=True, timeout=240, capture_output=True)
    for task, root in runs.items():
        model = ss.load(trained(task)).module
        kind = model.FAMILY
        helpers.trainer().test(model, datamodule=model.DATA(root, eval_batch_size=1), verbose=False)
        ss.write(model.predictions, "one.jsonl")
        one, first, second = (helpers.read_lines(Path(f"{name}.jsonl")) for name in ("one", f"{kind}-0", f"{kind}-1"))
        assert len(one) == 3 and one == first == second


def test_help_and_light_commands_don_t_import_torch(dialogues):
    commands = [["--help"], *([name, "--help"] for name in COMMANDS), ["data", "convert", str(dialogues)]]
    script = f"""
import sys, sarcasm_suite
from sarcasm_suite.cli.main import main
assert [main(words) for words in {commands!r}] == [0] * {len(commands)}
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], stdout=subprocess.DEVNULL).returncode == 0


@pytest.mark.parametrize(
    "command", ["", *COMMANDS, *(f"data {name}" for name in ("fetch", "check", "convert", "split", "build-affect"))]
)
def test_help_opens_with_an_example_and_fits_a_screen(cli, command):
    lines = cli(*command.split(), "--help").out.splitlines()
    assert lines[0].startswith(f"example: sarcasm {command}") and len(lines) <= 40


def test_all_options_are_listed_with_their_docstrings(cli):
    assert "Beams in the search" in " ".join(cli("fit", "moses", "--help-all").out.split())
