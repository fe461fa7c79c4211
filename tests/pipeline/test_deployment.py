"""What is downloaded and loaded, and when: for a row that needs it, or ahead of time for an offline machine."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
import transformers

import helpers
import sarcasm_suite as ss
from sarcasm_suite._utils.hub import COMMITS
from sarcasm_suite.engines import memory
from sarcasm_suite.features import whisper
from sarcasm_suite.pipeline import building, first_use, themes
from sarcasm_suite.pipeline.jobs.plans import PipelinePlan
from sarcasm_suite.pipeline.jobs.starting import start_job
from sarcasm_suite.pipeline.jobs.workers import Workers

COMMIT = COMMITS[themes.ENCODER]  # the hub below has this one commit for every repository

# The hub's client reads its address when it is imported, so these run in processes of their own.
WITH_TINY_STARTERS = """
import sys
from pathlib import Path
from sarcasm_suite import starters
starters.FOLDER = Path("starters").absolute()
"""
DOWNLOAD = """
from sarcasm_suite.cli.main import main
sys.exit(main(["models", "--download", "--small"]))
"""
ANALYSE = """
import sarcasm_suite as ss
(result,) = ss.analyse("Al: red train", small=True, threshold=0)
assert result.explanation is not None and result.targets is not None
assert ss.analyse("El paquete ha llegado roto otra vez.", small=True)[0].sarcastic is not None
assert not {"timm", "opensmile", "librosa.core"} & sys.modules.keys()  # torchmetrics imports librosa's empty shell

from PIL import Image
from sarcasm_suite.features import whisper
from sarcasm_suite.pipeline.themes import SentenceEncoder
assert ss.load("targets-en").running.proposer.find_objects(Image.new("RGB", (64, 64))).size
SentenceEncoder()

whisper.Whisper(whisper.DEFAULT_MODEL, "cpu")
"""


@pytest.fixture
def hub(backbones):
    """Serve tiny networks under the names that the defaults use. Yields the address, and the requests so far."""
    speech = shutil.copytree(backbones["whisper"], "speech", ignore=shutil.ignore_patterns("tokenizer*"))
    config = Path(speech, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"bos_token_id": 0}))  # within its vocabulary
    tokenizer = transformers.WhisperTokenizer(vocab={"red": 0, "<|endoftext|>": 1}, merges=[])
    transformers.WhisperProcessor(transformers.WhisperFeatureExtractor(), tokenizer).save_pretrained(speech)
    folders = {f"me/{name}": backbones[name] for name in ("roberta", "bart", "detr")}
    folders |= {themes.ENCODER: backbones["bert"], whisper.DEFAULT_MODEL: speech}
    requests = []

    def answer(path, _body):
        requests.append(path)
        if found := re.fullmatch(r"/(.+)/resolve/\w+/(.+)", path):
            file = Path(folders[found[1]], found[2])
            headers["ETag"] = helpers.sha256(file) if file.is_file() else "none"
            headers["X-Error-Code"] = "" if file.is_file() else "EntryNotFound"
            return (200, file.read_bytes()) if file.is_file() else (404, b"{}")
        name, rest = re.fullmatch(r"/api/models/([^/]+/[^/?]+)(.*)", path).groups()
        files = list(Path(folders[name]).iterdir())
        if rest.startswith("/tree"):
            listed = [{"type": "file", "path": f.name, "size": f.stat().st_size, "oid": "0"} for f in files]
            return 200, json.dumps([] if "chat_templates" in rest else listed).encode()
        return 200, json.dumps({"id": name, "sha": COMMIT, "siblings": [{"rfilename": f.name} for f in files]}).encode()

    headers = {"X-Repo-Commit": COMMIT}
    with helpers.loopback(answer, headers) as address:
        yield address, requests


@pytest.fixture
def starters_on_the_hub(backbones, dialogues, posts):
    """Tiny adapters under the starters' names, whose bases are on that hub."""

    def save(name, model, data):
        model.prepare(data)
        model.save(f"starters/{name}", adapter=True)
        manifest = json.loads((path := Path("starters", name, "model.json")).read_text())
        base = manifest["spec"]["base"]
        base |= {"name": f"me/{Path(base['name']).name}", "commit": COMMIT}
        if name == "targets-en":
            manifest["options"]["proposer"], manifest["spec"]["proposer"]["commit"] = "me/detr", COMMIT
        path.write_text(json.dumps(manifest))

    Path("starters").mkdir()
    for task in ("sarcasm", "humour", "emotion", "sentiment"):
        model = ss.AffectClassifier(backbones["roberta"], task=task, lora_rank=2)
        save(f"{task}-en", model, ss.DialogueDataModule(dialogues))
    shutil.copytree("starters/sarcasm-en", "starters/sarcasm-multi")
    save("explain-en", ss.MOSES(backbones["bart"], modalities=[], lora_rank=2), ss.DialogueDataModule(dialogues))
    options = helpers.tiny_options("msti", backbones) | {"detector": "regions", "ocr": False, "lora_rank": 2}
    save("targets-en", ss.MSTI(**options), ss.PostDataModule(posts, features="features"))


def test_after_a_download_the_defaults_need_no_hub_and_say_nothing(hub, starters_on_the_hub):
    address, requests = hub
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_VERBOSITY")}
    environment = {name: value for name, value in environment.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": address, "HF_HOME": "hf", "HF_HUB_DISABLE_XET": "1", "SARCASM_CACHE": "cache"}

    def run(script):
        command = [sys.executable, "-c", WITH_TINY_STARTERS + script]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    told = run(DOWNLOAD)
    assert "The first use downloads" in told and "Converting explain-en" in told and requests
    requests.clear()
    shutil.rmtree("hf/hub/models--me--bart")  # a converted model opens without its base
    told = run(ANALYSE)
    assert told == "Texts in other languages than English, which get only some of the answers: 1.\n" and requests == []


def test_the_explainer_and_the_finder_wait_for_a_sarcastic_row(as_starters, judge, monkeypatch):
    loaded = []
    monkeypatch.setattr(building, "load", lambda name, **options: loaded.append(name) or ss.load(name, **options))
    pipeline = building.build_pipeline(building.Choices(classifiers=[ss.load(judge)]), {"engine": "torch"})
    (sincere,) = pipeline(["green train 2"])
    assert loaded == [] and (sincere.explanation, sincere.targets) == ("", [])
    assert sincere.models["explanations"] == "explain-large"
    for _ in range(2):
        (sarcastic,) = pipeline(["red train 3"])
    assert loaded == ["explain-large", "targets-en"]
    assert sarcastic.explanation == ss.load("explain-large", engine="torch").explain("red train 3").explanation


def test_a_waiting_explainer_s_options_are_checked_at_once(as_starters):
    with pytest.raises(ss.SarcasmError, match="beams"):
        building.build_pipeline(building.Choices(), {"engine": "torch", "decoding": {"beams": 0}})


def test_a_program_hears_of_the_downloads_once(as_starters, judge, monkeypatch, caplog):
    monkeypatch.setattr(first_use, "_missing_bases", lambda starters: {each.stored.source: 10**9 for each in starters})
    for _ in range(2):
        ss.analyse("green train 2", classifiers=[judge])
    assert caplog.text.count("The first sarcastic row downloads") == 1


def test_memory_is_needed_for_each_local_worker_and_for_none_of_a_scheduler_s(cli, as_starters, judge, monkeypatch):
    monkeypatch.setattr(memory, "_count_weights", lambda stored: 4 * 10**8 if stored.source == "explain-large" else 0)
    monkeypatch.setattr(memory, "container_memory", lambda: 2 * 10**9)
    for command in (["explain-and-classify"], ["predict", "explain-large"]):
        told = cli(*command, "--text", "hi", "--engine", "torch", "--devices", 2, status=2).err
        assert "Each of 2 workers needs about 1.6 GB of memory" in told and "Give fewer --devices." in told

    monkeypatch.setattr(memory, "container_memory", lambda: 10**9)
    plan = PipelinePlan(choices=building.Choices(classifiers=[judge]), loading={"engine": "torch"})
    with pytest.raises(memory.NotEnoughMemory):
        plan.open()
    monkeypatch.setattr("sarcasm_suite.pipeline.jobs.cluster.open_cluster", lambda *_: nullcontext())
    with start_job(plan, Workers(scheduler="elsewhere")) as job:
        assert job.models["explanations"] == "explain-large"


def test_the_options_of_models_go_together(cli):
    assert "--small goes with --download" in cli("models", "--small", status=2).err
    assert "doesn't go with --download" in cli("models", "--download", "--json", status=2).err
