"""Getting a model when the network fails, or when another process is at it too. The hub is a server on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "c" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests += 1
        path, files = self.path.partition("?")[0], self.server.files
        if "/tree/" in path:
            listing = [{"type": "file", "path": n, "size": len(data), "oid": _etag(data)} for n, data in files.items()]
            body = json.dumps(listing).encode()
        elif path.startswith("/api/"):
            body = json.dumps(
                {"id": "some/model", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            ).encode()
        else:
            body = files[path.rpartition("/")[2]]
        self.send_response(200)
        for header in {"ETag": _etag(body), "X-Repo-Commit": COMMIT, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(body[:1000] if self.server.failing and self.path.endswith(".safetensors") else body)

    def log_message(self, *details):
        pass


def _etag(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {path.name: path.read_bytes() for path in model.iterdir()}
        server.failing, server.requests = False, 0
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def start(model):
    command = [sys.executable, "-m", "sobita", "translate", "input.txt", "-s", "en", "-t", "de", "--model", model]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


def test_an_interrupted_download_is_done_again_and_then_no_network_is_needed(sobita, hub):
    expected = sobita("translate input.txt").stdout
    hub.failing = True
    output, message = start("some/model").communicate()
    assert not output and "Error: cannot download some/model" in message and "Traceback" not in message
    hub.failing = False
    assert start("some/model").communicate()[0] == expected
    hub.requests = 0
    assert start("some/model").communicate() == (expected, "")
    assert hub.requests == 0


def test_a_timeout_of_years_does_not_stop_a_download(sobita, hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", str(10**9))
    assert start("some/model").communicate()[0] == sobita("translate input.txt").stdout


def test_two_processes_convert_one_model(sobita, model, home):
    results = [process.communicate() for process in [start(model), start(model)]]
    assert results == [(sobita("translate input.txt").stdout, "")] * 2
    assert len(list(home.glob("cache/models/*"))) == 1


def test_the_slower_of_two_conversions_gives_way(sobita, home, monkeypatch):
    """The other process finishes just as this one is about to save."""
    from sobita.neural import model

    def save_twice(folder, arrays, save=model.save_arrays):
        save(folder, arrays)
        save(folder, arrays)

    monkeypatch.setattr(model, "save_arrays", save_twice)
    assert sobita("translate input.txt").exit_code == 0
    assert len(list(home.glob("cache/models/*"))) == 1
