"""Measure the service: its speed against the Python API, a long mixed load, or being killed while it learns.

    python benchmarks/server.py DATA speed|load|kill [--model google-t5/t5-small] [--threads N]

Each runs `sobita serve` on loopback, with the GNOME memory from DATA in a scratch store.
"""

import argparse
import http.client
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

import psutil
from timing import seconds

from sobita.memory.files import import_pairs
from sobita.store import Store

EN_DE = {"source": "en", "target": "de"}
CLIENTS = 16


class Server:
    def __init__(self, options: argparse.Namespace) -> None:
        command = [sys.executable, "-m", "sobita", "serve", "--port", "0", "--model", options.model]
        self.process = subprocess.Popen(
            [*command, "--threads", str(options.threads)], stderr=subprocess.PIPE, text=True
        )
        self.port = next(int(found[1]) for line in self.process.stderr if (found := re.search(r"0\.1:(\d+)", line)))
        threading.Thread(target=sys.stderr.writelines, args=[self.process.stderr], daemon=True).start()
        self.statuses: Counter[int] = Counter()
        self._local = threading.local()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.terminate()
        self.process.wait()

    def ask(self, method: str, path: str, body: dict | bytes | None = None, kind: str = "application/json"):
        """Each thread keeps its connection, unless the server may have closed it."""
        if time.monotonic() - getattr(self._local, "used", -9) > 2:
            self._local.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        self._local.connection.request(method, path, body, {"Content-Type": kind})
        reply = self._local.connection.getresponse()
        data = reply.read()
        self._local.used = time.monotonic()
        self.statuses[reply.status] += 1
        return json.loads(data) if data and "json" in reply.getheader("Content-Type", "") else data

    def translate(self, text: str) -> str:
        return self.ask("POST", "/api/translate", {"text": text, **EN_DE})["translations"][0]["text"]

    def learn(self, text: str, translation: str) -> int:
        return self.ask("POST", "/api/learn", {"text": text, "translation": translation, **EN_DE})["id"]

    def start_file(self, lines: list[str]) -> str:
        parts = [f'name="{name}"\r\n\r\n{code}' for name, code in EN_DE.items()]
        parts.append('name="file"; filename="lines.txt"\r\n\r\n' + "\n\n".join(lines))
        body = "".join(f"--PART\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--PART--\r\n"
        return "/api/jobs/" + self.ask("POST", "/api/files", body.encode(), "multipart/form-data; boundary=PART")["id"]


def pairs_of(options: argparse.Namespace, *names: str) -> list[list[str]]:
    files = [options.data / name / "dev.tsv" for name in names]
    return [line.split("\t")[:2] for file in files for line in file.read_text(encoding="utf-8").splitlines()]


def speed(options: argparse.Namespace) -> None:
    from sobita import Translator

    texts = [source for source, _ in pairs_of(options, "gnome.en-de")]
    translator = Translator("en", "de", model=options.model, memory="gnome", threads=options.threads)
    with Server(options) as server, ThreadPoolExecutor(CLIENTS) as clients:

        def concurrently() -> list[str]:
            return list(clients.map(server.translate, texts))

        # This round also fills the caches of both sides.
        same = sum(a.text == b for a, b in zip(translator.translate(texts), concurrently(), strict=True))
        ways = (
            lambda: translator.translate(texts),
            lambda: list(clients.map(translator.translate, texts)),
            concurrently,
        )
        rounds = [list(map(seconds, ways)) for _ in range(options.rounds)]
        batch, threaded, served = (len(texts) / median(side) for side in zip(*rounds, strict=True))
        print(f"{same} of {len(texts)} translations are the same")
        print(f"sentences/s: Python batch {batch:.1f}")
        for name, rate in (("Python threads", threaded), ("clients", served)):
            print(f"sentences/s: {CLIENTS} {name} {rate:.1f} ({rate / batch:.0%})")

        lines = texts[:60]
        alone, idle = zip(
            *[(seconds(translator.translate, t), seconds(server.translate, t)) for t in lines], strict=True
        )
        extra = median(b - a for a, b in zip(alone, idle, strict=True))
        print(f"one client, median ms: Python {median(alone) * 1e3:.1f}, service {extra * 1e3:+.1f}")

        others = [source for source, _ in pairs_of(options, "kde.en-de", "news.en-de")]
        job = server.start_file([f"{text} ({number})" for number in range(20) for text in others])
        while not server.ask("GET", job)["done"]:
            time.sleep(0.05)
        busy = [seconds(server.translate, line) for line in lines]
        assert server.ask("GET", job)["state"] == "running"
        server.ask("DELETE", job)
        idle_p95, busy_p95 = (quantiles(times, n=20)[-1] * 1e3 for times in (idle, busy))
        print(f"one line, p95 ms: idle {idle_p95:.0f}, during a file job {busy_p95:.0f} ({busy_p95 / idle_p95:.1f}x)")
        print(f"one line, median ms: idle {median(idle) * 1e3:.0f}, during a file job {median(busy) * 1e3:.0f}")


def burst(server: Server, clients: ThreadPoolExecutor, pairs: list[list[str]], number: int) -> None:
    """Forty requests at once: new and repeated texts in three dialects, corrections, a search and a file."""
    chosen = random.Random(number).sample(pairs, 40)

    def one(index: int) -> None:
        text, translation = chosen[index]
        if index < 8:
            server.learn(text := f"{text} {chosen[-index][0].split()[0]}", translation)
            server.translate(text)
        elif index < 12:
            server.ask("POST", "/deepl/v2/translate", {"text": [text], "source_lang": "EN", "target_lang": "DE"})
        elif index < 16:
            server.ask("GET", "/modernmt/translate?" + urlencode({"q": text, **EN_DE}))
        elif index == 16:
            server.ask("GET", server.start_file([source for source, _ in chosen[:8]]) + "/result")
        elif index == 17:
            server.ask("GET", "/api/memories/1/entries?" + urlencode({"q": text.split()[0]}))
        else:
            server.translate(f"{text} {number}")

    list(clients.map(one, range(len(chosen))))


def load(options: argparse.Namespace) -> None:
    pairs = pairs_of(options, "gnome.en-de", "kde.en-de", "news.en-de")
    with Server(options) as server, ThreadPoolExecutor(8) as clients:
        process, start, numbers = psutil.Process(server.process.pid), time.monotonic(), count()
        for minute in range(1, options.minutes + 1):
            while time.monotonic() < start + 60 * minute:
                burst(server, clients, pairs, next(numbers))
                time.sleep(options.pause)
            resident = process.memory_info().rss / 2**20
            print(f"minute {minute}: {resident:.0f} MB, replies by status {dict(server.statuses)}", flush=True)


def live_and_die(options: argparse.Namespace, pairs: list[list[str]], acknowledged: dict[str, str], life: int) -> None:
    """Start, check that the last pair of the last life is in use, and be killed while three clients learn."""
    chance = random.Random(life)

    def learn(client: int) -> None:
        with suppress(OSError, http.client.HTTPException):
            for number in count():
                text, translation = (f"{side} {life}-{client}-{number}" for side in chance.choice(pairs))
                server.learn(text, translation)
                acknowledged[text] = translation
                if client == 0:  # so that indexes and caches are being written too
                    server.translate(chance.choice(pairs)[0])

    with Server(options) as server, ThreadPoolExecutor(3) as clients:
        for text in list(acknowledged)[-1:]:
            assert server.translate(text) == acknowledged[text]
        learning = clients.map(learn, range(3))
        time.sleep(chance.uniform(0.01, 0.5))
        server.process.kill()
        list(learning)


def kill(options: argparse.Namespace) -> None:
    pairs, acknowledged = pairs_of(options, "kde.en-de"), {}
    for life in range(options.kills):
        live_and_die(options, pairs, acknowledged, life)
        time.sleep(options.pause)
    stored = {pair.source: pair.target for pair in Store().memory("corrections", "en", "de")}
    lost = sum(stored.get(text) != translation for text, translation in acknowledged.items())
    print(f"{options.kills} kills: {len(acknowledged):,} pairs acknowledged, {lost} lost")


def main() -> None:
    measures = {"speed": speed, "load": load, "kill": kill}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--pause", type=float, default=1, help="seconds of rest after each burst or kill")
    parser.add_argument("--home", help="a folder for the scratch store, so that its caches outlast the run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SOBITA_HOME"] = options.home or home
        if "gnome" not in Store().memories:
            import_pairs(Store(), "gnome", [options.data / "gnome.en-de/memory.tsv.gz"], "en", "de")
        measures[options.measure](options)


if __name__ == "__main__":
    main()
