"""Who may use the server. One that other machines could reach is played by one on loopback."""

import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
import uvicorn

import helpers
from sarcasm_suite.serve import guards
from sarcasm_suite.serve.app import make_app
from sarcasm_suite.serve.guards import Admission
from sarcasm_suite.serve.tables import Tables


@pytest.fixture
def results():
    rows = [{"id": str(n), "text": f"Lovely {n}", "labels": {"sarcasm": 1}} for n in range(2)]
    return helpers.write_lines(Path("results.jsonl"), rows)


@contextmanager
def serving(app):
    """Yield a client of the app, which listens on 127.0.0.1."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def app_for(admission, review=None):
    return make_app(lambda: None, {}, Tables(Path("tables"), review), admission)


@pytest.mark.parametrize(
    ("host", "bound_address", "url"),
    [
        ("127.0.0.2", "127.0.0.2", "http://127.0.0.2:80"),
        ("::1", "::1", "http://[::1]:80"),
        ("Laptop", "127.0.1.1", "http://laptop:80"),
        ("laptop", "192.0.2.1", "http://laptop:80/?token=TOKEN"),
        ("0.0.0.0", "0.0.0.0", "http://127.0.0.1:80/?token=TOKEN"),
        ("", "0.0.0.0", "http://127.0.0.1:80/?token=TOKEN"),
        ("::", "::", "http://[::1]:80/?token=TOKEN"),
    ],
)
def test_the_address_has_a_token_unless_the_socket_is_on_loopback(host, bound_address, url):
    admission = Admission.for_listener(host, bound_address)
    assert admission.url(80) == url.replace("TOKEN", str(admission.token))


def test_each_start_has_its_own_token():
    assert Admission.for_listener("", "0.0.0.0").token != Admission.for_listener("", "0.0.0.0").token


@pytest.mark.parametrize("host", ["127.0.0.2", "laptop"])
def test_the_host_is_checked_on_every_loopback_address(host):
    with serving(app_for(Admission.for_listener(host, "127.0.0.2"))) as client:
        names = [f"{host}:8000", "localhost", "[::1]:8000", "elsewhere.test", "127.0.0.1.elsewhere.test"]
        statuses = [client.get("/v1/tables", headers={"Host": name}).status_code for name in names]
    assert statuses == [200, 200, 200, 403, 403]


def test_every_route_needs_the_token(results):
    admission = Admission.for_listener("0.0.0.0", "0.0.0.0")
    app = app_for(admission, results)
    routes = [(method, path) for path, methods in app.openapi()["paths"].items() for method in methods]
    with serving(app) as client:
        for method, path in [*routes, ("get", "/"), ("get", "/docs"), ("get", "/openapi.json")]:
            refused = client.request(method, path)
            assert refused.status_code == 401 and admission.token not in refused.text, path
        for wrong in ("", "é", admission.token[:-1]):
            assert client.get("/health", params={"token": wrong}).status_code == 401
        assert client.get("/health", headers={"Authorization": "Bearer wrong"}).status_code == 401
        bearer = {"Authorization": f"Bearer {admission.token}", "Host": "any-name.test"}
        assert client.get("/v1/tables", headers=bearer).json()[0]["name"] == "results.jsonl"
        assert client.get("/health", headers=bearer | {"Origin": "http://elsewhere.test"}).status_code == 403
        assert not client.cookies


def test_the_printed_address_lets_a_browser_review_and_download(browser, results):
    admission = Admission.for_listener("0.0.0.0", "0.0.0.0")
    with serving(app_for(admission, results)) as client, browser() as page:
        page.goto(admission.url(client.base_url.port))
        page.wait_for_selector("#progress:has-text('0 of 2 reviewed')")
        page.click("#start-review")
        page.keyboard.press("n")
        page.wait_for_selector("#progress:has-text('1 of 2 reviewed')")
        page.click("#controls .opens-download")
        with page.expect_download() as download:
            page.click("#download .primary")
        assert "Lovely 1" in Path(download.value.path()).read_text(encoding="utf-8")


def test_the_command_prints_the_token_that_its_server_asks_for(cli, results, monkeypatch):
    apps = []
    with monkeypatch.context() as patch:
        patch.setattr(guards, "is_loopback", lambda _: False)
        patch.setattr(uvicorn.Server, "run", lambda server, _: apps.append(server.config.app))
        printed = httpx2.URL(cli("serve", "--port", "0", "--review", results).out.strip())
    with serving(apps[0]) as client:
        assert client.get("/health").status_code == 401
        assert client.get("/health", params=printed.params).status_code == 200
