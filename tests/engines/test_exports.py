"""An export gives our answers in a process that can't import our package."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import helpers
import sarcasm_suite as ss

DIALOGUE = "Mia: I fixed the tap.\nJo: Great, a free pool."


def test_the_manual_s_examples_work_without_us(cli, judge, writer):
    cli("export", judge, "--format", "transformers", "--out", "classifier")
    cli("export", judge, "--format", "onnx", "--out", "classifier-onnx")
    cli("export", writer("bart"), "--format", "transformers", "--out", "explainer")
    section = (helpers.ROOT / "docs/engines.md").read_text().split("## Exports")[1]
    program = [
        "import json, sys; sys.modules['sarcasm_suite'] = None",
        *re.findall(r"(?s)```python\n(.*?)```", section),
        "alone = classify('Al: red train', top_k=None)",
        "red = explainer.generate(**tokenizer('Al: red train', return_tensors='pt'))[0]",
        "print(json.dumps([labels, alone, logits.tolist(), tokenizer.decode(red, skip_special_tokens=True)]))",
    ]
    environment = os.environ | {"HF_MODULES_CACHE": "modules"}
    done = subprocess.run([sys.executable, "-c", "\n".join(program)], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    labels, alone, [(no, yes)], meaning = json.loads(done.stdout.splitlines()[-1])
    ours = [each.scores["sarcasm"] for each in ss.load(judge).predict([DIALOGUE, "Al: red train"])]
    for found, wanted in zip((labels, alone), ours, strict=True):
        assert {each["label"]: each["score"] for each in found} == pytest.approx(wanted, abs=1e-4)
    assert 1 / (1 + 2.718281828 ** (no - yes)) == pytest.approx(ours[0]["1"], abs=1e-4)
    assert meaning.strip() == helpers.MEANINGS["red"]


@pytest.mark.parametrize(
    ("task", "form", "reason"),
    [("moses", "transformers", "it reads audio and video"), ("msti", "onnx", "this is the target finder msti")],
)
def test_what_a_format_cannot_hold_is_refused(cli, trained, task, form, reason):
    assert reason in cli("export", trained(task), "--format", form, "--out", "out", status=2).err
    assert not any(Path().iterdir())
