import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import helpers
from sarcasm_suite import starters
from sarcasm_suite.starters import STARTERS

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("quick")


def pytest_configure(config):
    os.environ |= {"no_proxy": "127.0.0.1"}
    if config.option.markexpr != "real":
        os.environ |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
        os.environ |= {} if config.option.markexpr == "gpu" else {"CUDA_VISIBLE_DEVICES": ""}
        os.environ["HF_HUB_CACHE"] = str(config.rootpath / "no-such-cache")  # whatever this machine has downloaded


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    os.environ["SARCASM_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    return helpers.make_backbones(tmp_path_factory.mktemp("backbones"))


@pytest.fixture(scope="session")
def dialogues(tmp_path_factory):
    return helpers.make_dialogues(tmp_path_factory.mktemp("dialogues"))


@pytest.fixture(scope="session")
def posts(tmp_path_factory):
    return helpers.make_posts(tmp_path_factory.mktemp("posts"))


@pytest.fixture(scope="session")
def tiny(backbones, dialogues, posts):
    """Flags for a quick ``sarcasm fit`` of a kind of model."""

    def flags(kind, **changes):
        options = {f"model.{name}": value for name, value in helpers.tiny_options(kind, backbones).items()}
        options |= {"data.root": posts if kind == "msti" else dialogues, "data.batch_size": 4}
        options |= {"trainer.max_epochs": 1, "trainer.precision": 32}
        if kind == "moses":
            options["model.modalities"] = "[audio, video]"
        options |= {name.replace("__", "."): value for name, value in changes.items()}
        return helpers.as_flags({name: value for name, value in options.items() if value is not None})

    return flags


@pytest.fixture(scope="session")
def trained(tiny, tmp_path_factory):
    """The folder of a trained tiny run, made on first use: moses, msti, or a classifier's task."""
    from sarcasm_suite.cli.main import main

    folder = tmp_path_factory.mktemp("runs")

    def run(task):
        if not (folder / task).exists():
            kind = task if task in ("moses", "msti") else "affect"
            extra = ["--model.task", task] * (kind == "affect")
            assert main(["fit", kind, *tiny(kind), *extra, "--out", str(folder / task), "--debug"]) == 0
        return folder / task

    return run


@pytest.fixture
def as_starters(trained, monkeypatch, tmp_path):
    """Tiny models in the place of the package's own."""
    for task, name in [*STARTERS.items(), ("moses", starters.SMALL_EXPLAINER), ("sarcasm", starters.MULTILINGUAL)]:
        shutil.copytree(trained(task) / "model", tmp_path / "starters" / name)
    monkeypatch.setattr(starters, "FOLDER", tmp_path / "starters")
    yield tmp_path / "starters"
    from sarcasm_suite.pipeline.building import _kept

    _kept.cache_clear()


@pytest.fixture(scope="session")
def judge(tiny, tmp_path_factory):
    """A classifier that has learnt that "red" is sarcastic and "green" isn't."""
    from sarcasm_suite.cli.main import main

    folder = tmp_path_factory.mktemp("judge")
    rows = [
        {"text": f"{'Al: ' * (n % 3 == 0)}{['green', 'red'][n % 2]} {'train ' * (n % 5 < 2)}{n}", "sarcasm": n % 2}
        for n in range(80)
    ]
    options = {"model__pretrained_lr": 3e-3, "model__lr": 1e-2, "trainer__max_epochs": 4}
    flags = tiny("affect", data__root=helpers.write_lines(folder / "d.jsonl", rows), **options)
    assert main(["fit", "affect", *flags, "--out", str(folder / "run"), "--debug"]) == 0
    return folder / "run"


@pytest.fixture(scope="module")
def browser():
    """Opens pages in one Chromium, which ends with the module since Playwright holds the thread's event loop."""
    from playwright.sync_api import expect, sync_playwright

    found = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not found:
        pytest.skip("needs Chromium")
    expect.set_options(timeout=60_000)

    @contextmanager
    def page(width=1100):
        """A page that can reach only this machine, and whose scripts may not fail."""
        with chromium.new_context(viewport={"width": width, "height": 900}) as context:
            tab, errors = context.new_page(), []
            tab.on("pageerror", lambda error: errors.append(error))
            tab.set_default_timeout(60_000)
            yield tab
            assert not errors

    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=found, args=[rules, "--no-proxy-server", "--disable-quic"])
        yield page


@pytest.fixture
def grammar(monkeypatch):
    """A few words' parts of speech and sentiment, in the place of NLTK's data."""
    from types import SimpleNamespace

    from nltk import Tree

    tags = {"i": "PRP", "my": "PRP$", "love": "VBP", "is": "VBZ", "waiting": "VBG", "lovely": "JJ", "again": "RB"}
    tags |= {"this": "DT", "a": "DT", "like": "IN", "why": "WRB"}
    tagger = SimpleNamespace(tag=lambda words: [(word, tags.get(word.lower(), "NN")) for word in words])
    chunker = SimpleNamespace(parse=lambda words: Tree("S", [Tree("ORG", [w]) if w[0] == "Acme" else w for w in words]))
    tools = (tagger, chunker, {"love": 3.2, "lovely": 2.8, "pain": -2.3})
    monkeypatch.setattr("sarcasm_suite.evaluation.extractors.linguistics._tools", lambda: tools)


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process, and check its exit status."""
    from sarcasm_suite.cli.main import main

    def run(*words, status=0):
        capsys.readouterr()
        code = main([*map(str, words), *["--debug"] * (status == 0)])
        result = Result(code, *capsys.readouterr())
        assert code == status, result.err
        return result

    return run


@pytest.fixture(scope="session")
def real_data():
    """The folder of a public data set, or a skip."""
    root = helpers.ROOT / Path(os.environ.get("SARCASM_TEST_DATA", "data"))

    def find(name):
        if not (root / name).exists():
            pytest.skip(f"{root / name} isn't there")
        return root / name

    return find
