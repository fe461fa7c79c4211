"""Jobs on Dask: on a scheduler and workers that these tests start on loopback, and on a local cluster."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import dask
import pandas as pd
import psutil
import pytest
from distributed import Client

import helpers
import sarcasm_suite as ss
from sarcasm_suite.pipeline import themes
from sarcasm_suite.pipeline.jobs import tasks
from sarcasm_suite.pipeline.jobs.job import RESUMED

# Each process finds its own working folder here, so a worker sees other files than the command, as on another machine.
OWN_FOLDER = Path("/proc/self/cwd")
pytestmark = pytest.mark.skipif(not OWN_FOLDER.exists(), reason="needs Linux")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, each a process of its own, in another folder than the command's."""
    folder = tmp_path_factory.mktemp("cluster")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", "at"]
    with ExitStack() as stack:

        def start(role, *options):
            words = [sys.executable, "-m", f"distributed.cli.dask_{role}", *shared, *options]
            process = stack.enter_context(subprocess.Popen(words, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return psutil.Process(process.pid)

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--memory-limit", "0") for _ in range(2)]
        client = stack.enter_context(Client(scheduler_file=str(folder / "at"), set_as_default=False, timeout=120))
        client.wait_for_workers(2, timeout=120)
        processes = {"scheduler": scheduler, "workers": workers}
        yield SimpleNamespace(address=client.scheduler.address, client=client, folder=folder, **processes)


def test_python_gets_the_same_frame_and_each_worker_loads_once(cluster, judge, trained, chats):
    def count_loads():
        original, tasks.loads = tasks._load, []
        tasks._load = lambda *given: tasks.loads.append(1) or original(*given)

    cluster.client.run(count_loads)
    frame = pd.read_csv(chats).set_index(pd.RangeIndex(1000, 1300))
    models = {"classifiers": [os.path.relpath(judge)], "explainer": trained("moses"), "targets": trained("msti")}
    found = ss.analyse(frame, **models, scheduler=cluster.address).to_dataframe()
    expected = ss.analyse(frame, **models).to_dataframe()
    helpers.assert_holds(*(json.loads(each.to_json()) for each in (found, expected)))
    assert found["explanation_applies"].sum() > 32
    loads_and_models_left = cluster.client.run(lambda: (len(tasks.loads), len(tasks._loaded)))
    assert list(loads_and_models_left.values()) == [(1, 0), (1, 0)]


def test_themes_the_report_and_notices_are_as_on_one_process(cli, cluster, judge, backbones):
    shutil.copytree(backbones["roberta"], themes.ENCODER)
    pd.DataFrame({"text": ["red 1", "green 2", "red 1", "red 1", "red " * 400]}).to_csv("in.csv", index=False)
    words = [
        "explain-and-classify",
        "in.csv",
        "--classifier",
        judge,
        "--themes",
        "--only-sarcastic",
        "--report",
        "r.html",
    ]
    expected, page = cli(*words), Path("r.html").read_text()
    found = cli(*words, "--scheduler", cluster.address)
    assert found.out == expected.out and '"theme": "Red"' in found.out and Path("r.html").read_text() == page
    assert "for sarcasm: 1." in found.err
    assert found.err.replace(f"Joined the cluster at {cluster.address}, of 2 workers.\n", "") == expected.err


def test_a_worker_that_sees_other_files_says_which(cli, cluster, judge, trained, posts):
    def refusal(model, source):
        return cli("predict", model, source, "--scheduler", cluster.address, status=2).err

    shutil.copytree(posts.parent, "posts")
    assert f"can't read {OWN_FOLDER}/posts/0.jpg" in refusal(trained("msti"), OWN_FOLDER / "posts/posts.jsonl")
    shutil.copytree("posts", cluster.folder / "posts")
    shutil.copy("posts/0.jpg", cluster.folder / "posts/1.jpg")
    assert f"another file at {OWN_FOLDER}/posts/1.jpg" in refusal(trained("msti"), OWN_FOLDER / "posts/posts.jsonl")

    shutil.copytree(judge / "model", "model")
    told = refusal(OWN_FOLDER / "model", posts)
    assert "The worker at tcp://127.0.0.1" in told and f"{OWN_FOLDER}/model doesn't exist" in told
    shutil.copytree(trained("sarcasm") / "model", cluster.folder / "model")
    assert "other files than this machine for the model of sarcasm" in refusal(OWN_FOLDER / "model", posts)


def test_another_release_or_other_extras_are_refused(cli, cluster, judge, chats, monkeypatch):
    words = ["predict", judge, chats, "--scheduler", cluster.address]
    monkeypatch.setattr("sarcasm_suite.pipeline.jobs.plans.find_spec", lambda name: name != "ctranslate2")
    assert "only one of them has sarcasm-suite[engines]" in cli(*words, status=2).err
    monkeypatch.setattr("sarcasm_suite.pipeline.jobs.cluster.__version__", "9.0")
    mismatch = f"has sarcasm-suite {ss.__version__}, and this machine has 9.0"
    assert mismatch in cli(*words, status=2).err
    monkeypatch.setattr("sarcasm_suite.pipeline.jobs.cluster._check_versions", lambda *_: None)  # it joined later
    assert mismatch in cli(*words, status=2).err


def test_the_job_outlives_a_killed_worker(cli, cluster, judge, chats, llm):
    """This test and the next use the cluster up."""

    def kill_the_one_that_is_asking():
        try:
            assert llm.is_holding.wait(120)
            ports = {each: [own.raddr.port for own in each.net_connections() if own.raddr] for each in cluster.workers}
            next(worker for worker in cluster.workers if llm.port in ports[worker]).kill()
        finally:
            llm.go.set()

    words = ["explain-and-classify", chats, "--classifier", judge, *llm.flags]
    llm.limit = 10
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(kill_the_one_that_is_asking)
        cli(*words, "--scheduler", cluster.address, "--out", "out.jsonl")
        killed.result()
    assert len(cluster.client.nthreads()) == 1
    assert helpers.read_lines(Path("out.jsonl")) == helpers.read_lines(cli(*words).out)


def test_the_answers_outlive_a_killed_scheduler(cli, cluster, judge, llm):
    def kill_it():
        try:
            assert llm.is_holding.wait(120)
            cluster.client.close()
            cluster.scheduler.kill()
        finally:
            llm.go.set()

    Path("in.csv").write_text("text\ngreen 0\nred 1\ngreen 2\n")
    words = ["explain-and-classify", "in.csv", "--classifier", judge, *llm.flags, "--out", "out.jsonl"]
    llm.limit = 1
    with ThreadPoolExecutor() as pool, dask.config.set({"distributed.comm.timeouts.connect": "5s"}):
        killed = pool.submit(kill_it)
        told = cli(*words, "--scheduler", cluster.address, status=2).err
        killed.result()
    assert told.endswith(f"error: The connection to the scheduler at {cluster.address} was lost.\n")
    assert f"{RESUMED}: 2." in cli(*words).err


def test_a_local_cluster_is_private_and_quiet_and_ends_at_ctrl_c(cli, judge, chats, llm):
    words = ["explain-and-classify", chats, "--classifier", judge, *llm.flags, "--out", "out.jsonl"]
    llm.limit = 66  # by when a worker has finished a batch of 32
    command = [*helpers.COMMAND, *map(str, words), "--devices", "2"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # tests in a shell's background ignore it
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen(command, **options) as job:
        try:
            assert llm.is_holding.wait(180)
            family = [psutil.Process(job.pid), *psutil.Process(job.pid).children(recursive=True)]
            listening = [own.laddr for each in family for own in each.net_connections() if own.status == "LISTEN"]
            os.killpg(job.pid, signal.SIGINT)  # as a terminal does
            told = job.communicate(timeout=60)[1]  # which ends only when every process that has this pipe has
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
    assert {address.ip for address in listening} == {"127.0.0.1"} and job.returncode == 130
    lines = [line for line in told.splitlines() if not line.startswith(("Predicting", "Explaining"))]
    assert [line.split()[0] for line in lines] == ["Using", "Started", "299", "Stopped."], told
    llm.go.set()
    assert RESUMED in cli(*words).err
    assert helpers.read_lines(Path("out.jsonl")) == helpers.read_lines(cli(*words[:-2]).out)


def test_mistaken_options_are_named(cli, judge, chats, monkeypatch):
    def refusal(*options, model=judge):
        return cli("predict", model, chats, *options, status=2).err

    assert "Give one" in refusal("--devices", 2, "--scheduler", "tcp://127.0.0.1:1")
    assert "must be above 0" in refusal("--devices", 0)
    assert "An LLM has --llm-concurrency" in refusal("--devices", 2, model="llm:echo")
    with pytest.raises(ss.SarcasmError, match="name them by their path"):
        ss.analyse("red", classifiers=[ss.load(judge)], explainer=None, targets=None, devices=2)
    monkeypatch.setattr("sarcasm_suite._utils.extras.find_spec", lambda name: None)
    assert "pip install 'sarcasm-suite[cluster]'" in refusal("--devices", 2)
