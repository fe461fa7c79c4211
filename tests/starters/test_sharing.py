"""``sarcasm push`` and ``hf://``, against a hub on loopback."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

COMMIT = "c0ffee" + "0" * 34

# The hub's client reads its address when it is imported, so the commands run in one process of their own.
SCRIPT = """
import json, sys
from sarcasm_suite.cli.main import main
print([main(command) for command in json.loads(sys.argv[1])], file=sys.stderr)
"""


class Hub(BaseHTTPRequestHandler):
    """As much of the hub as the repository me/judge needs. There is also a public one, me/open."""

    def do_POST(self):
        body, state = self.rfile.read(int(self.headers["Content-Length"])), self.server.state
        if self.path.endswith("/repos/create") and json.loads(body)["name"] in ("judge", "open"):
            state.setdefault("created", json.loads(body))
            self.answer({"url": f"http://{self.headers['Host']}/me/judge"})
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            self.answer({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})
        elif "/commit/" in self.path:
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            state["files"] = {each["path"]: base64.b64decode(each["content"]) for each in files}
            self.answer({"commitUrl": f"http://{self.headers['Host']}/me/judge/commit/{COMMIT}", "commitOid": COMMIT})
        else:
            self.answer({}, 200 if self.path.endswith("validate-yaml") else 403)

    def do_GET(self):
        files, path = self.server.state.get("files", {}), self.path.partition("?")[0]
        if name := re.fullmatch(r"/me/judge/resolve/\w+/(.+)", path):
            self.answer(files[name[1]])
        elif path.startswith("/api/models/me/judge/tree"):
            self.answer([{"type": "file", "path": k, "size": len(v), "oid": oid(v)} for k, v in files.items()])
        elif path == "/api/models/me/open":
            self.answer({"id": "me/open", "private": False})
        elif path.startswith("/api/models/me/judge"):
            self.answer({"id": "me/judge", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]})
        else:
            self.answer({"error": "Repository not found"}, 404)

    do_HEAD = do_GET

    def answer(self, content, status=200):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), "ETag": oid(content), "X-Repo-Commit": COMMIT}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    def log_message(self, *_):
        pass


def oid(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.state = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_pushed_model_comes_back_and_predicts_the_same(hub, judge, cli):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(Path("hf").absolute())}
    environment |= {"HF_TOKEN": "hf_made_up", "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    commands = [
        ["push", str(judge), "hf://me/judge"],
        ["push", str(judge), "hf://me/forbidden"],
        ["push", str(judge), "hf://me/open"],
        ["predict", "hf://me/absent", "--text", "red 1"],
        ["predict", "hf://me/judge@main", "--text", "red 1"],
    ]
    command = [sys.executable, "-c", SCRIPT, json.dumps(commands)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.stderr.endswith("[0, 2, 2, 2, 0]\n"), done.stderr
    assert "hf://me/open exists and is public" in done.stderr
    assert "write access" in done.stderr and "Can't load 'hf://me/absent'" in done.stderr
    expected = cli("predict", judge, "--text", "red 1").out.replace(str(judge), "hf://me/judge@main")
    assert done.stdout.endswith(expected) and "hf_made_up" not in done.stderr
    assert set(hub.state["files"]) == {"model.json", "model.safetensors", "tokenizer.json", "README.md"}
    assert hub.state["created"].get("private") or hub.state["created"].get("visibility") == "private"
    card = hub.state["files"]["README.md"].decode()
    assert "library_name: sarcasm-suite" in card and "sarcasm_macro_f1" in card and str(judge.parent) not in card
