import json
import threading
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import helpers


@pytest.fixture
def chats():
    """A table of 300 turns in 60 conversations. Every third turn is sarcastic to the ``judge``, and one is blank."""
    texts = [f"{'green' if n % 3 else 'red'} &amp; {n}" for n in range(300)]
    texts[7] = ""
    speakers = ["Al", "Bo"] * 150
    table = pd.DataFrame({"dialogue_id": [n // 5 for n in range(300)], "speaker": speakers, "text": texts})
    table.to_csv("chats.csv", index=False)
    return Path("chats.csv")


@pytest.fixture
def llm(monkeypatch, tmp_path):
    """An explainer that repeats what it is given, and holds its answers from request ``limit`` on until ``go``."""
    monkeypatch.setenv("SARCASM_CACHE", str(tmp_path / "cache"))
    state = SimpleNamespace(asked=[], limit=10**6, is_holding=threading.Event(), go=threading.Event())

    def answer(_path, body):
        words = json.loads(body)["messages"][-1]["content"]
        state.asked.append(words)
        if len(state.asked) >= state.limit:
            state.is_holding.set()
            state.go.wait(120)
        message = {"content": f"They mean {' '.join(words.split())}."}
        return 200, json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()

    with helpers.loopback(answer) as url:
        state.port, state.flags = int(url.rpartition(":")[2]), ["--explainer", "llm:echo", "--llm-url", url]
        state.flags += ["--llm-concurrency", "1"]
        yield state
        state.go.set()
