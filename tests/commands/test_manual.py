"""The README's commands and examples, and the notebooks, on tiny networks under the real ones' names."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
import timm
from nbclient import NotebookClient
from PIL import Image

import helpers
import sarcasm_suite as ss
from sarcasm_suite.datasets import DATA_SETS, DataSet
from sarcasm_suite.training import settings

PAGES = [helpers.ROOT / "README.md", helpers.ROOT / "CONTRIBUTING.md", *sorted(helpers.ROOT.glob("docs/*.md"))]


def stand_ins(folder, backbones):
    """transformers looks for a folder of a model's name before it asks the hub."""
    for name in ("facebook/bart-base", "FacebookAI/roberta-base", "distilbert/distilroberta-base"):
        shutil.copytree(backbones["bart" if "bart" in name else "roberta"], folder / name)


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


def test_the_readme_s_commands_and_examples(cli, backbones, dialogues, monkeypatch, as_starters):
    stand_ins(Path(), backbones)
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda _, pretrained, **options: create("test_resnet", **options))
    short = {"limit_train_batches": 1, "limit_val_batches": 1}
    monkeypatch.setattr(settings, "TRAINER_DEFAULTS", settings.TRAINER_DEFAULTS | short)
    monkeypatch.setattr("sarcasm_suite.features.survey.has_espeak", lambda: False)
    monkeypatch.setitem(DATA_SETS, "wits", DataSet("", {}, "Already here."))
    shutil.copytree(dialogues.parent, "data/wits")
    Path("reviews.csv").write_text("review,stars\n" + "".join(f"Lovely {n},{n % 5}\n" for n in range(9)))
    Image.new("RGB", (90, 60), "gray").save("photo.jpg")

    commands = [line for block in blocks(PAGES[0], "bash") for line in block.splitlines() if line.startswith("sarcasm")]
    assert commands[0].startswith("sarcasm explain-and-classify --text") and len(commands) > 3
    for command in commands:
        if command.startswith("sarcasm serve"):  # which has its own tests; this is the reviewer's part
            results = ss.read("results.csv")
            decided = [{"labels": {"sarcasm": n % 2}, "reviewed": True} for n in range(len(results))]
            ss.write([replace(each, **own) for each, own in zip(results, decided, strict=True)], "results.csv")
        else:
            assert cli(*shlex.split(command, comments=True)[1:]).out or "--out" in command
    for example in blocks(PAGES[0], "python"):
        exec(example, {})
    assert "Training" not in cli("demo").err and not list(Path("runs").glob("demo-*/*.ckpt"))


@pytest.mark.parametrize("notebook", sorted(helpers.ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(notebook, as_starters, backbones):
    text = notebook.read_text(encoding="utf-8")
    shutil.copytree(as_starters, "notebooks")  # for the notebook's own process, where a folder wins over a name
    stand_ins(Path("notebooks"), backbones)
    done = NotebookClient(nbformat.reads(text, 4), resources={"metadata": {"path": "notebooks"}}).execute()
    shown = "".join(str(output.get("data")) for cell in done.cells for output in cell.get("outputs", ()))
    assert ('class="sarcasm"' if "the starter" in text else "difference") in shown


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_public_names_are_importable_and_documented():
    reference = (helpers.ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in ss.__all__ if not getattr(ss, name).__doc__ or f"ss.{name}" not in reference] == []
