"""A Ray cluster of two nodes on loopback. Each node has a home of its own, as if it were another machine."""
# ruff: noqa: E402

import ipaddress
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

ray = pytest.importorskip("ray")

import psutil  # Ray brings it
from ray import cluster_utils

from sobita import Translator
from sobita.bulk.cluster import translator as sharding
from sobita.bulk.cluster.connection import Cluster, private_start
from sobita.cli import main
from sobita.core.errors import SobitaError
from sobita.core.records import Pair, Term
from sobita.neural.network import Network
from sobita.store import Store

MODEL = "google-t5/t5-small"
THINGS = {"folder": "Mappe", "printer": "Drucker", "window": "Fenster", "picture": "Bild", "list": "Liste"}
TEXTS = [f"{verb} the {thing} now." for verb in ("Close", "Show", "Delete", "Rename") for thing in THINGS]


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, private_start():
        nodes = cluster_utils.Cluster()
        for _ in range(2):
            patch.setenv("SOBITA_HOME", str(tmp_path_factory.mktemp("node")))
            nodes.add_node(num_cpus=1, include_dashboard=False)
    nodes.connect()
    yield nodes
    ray.shutdown()
    nodes.shutdown()


@pytest.fixture
def settings(monkeypatch):
    monkeypatch.setattr(sharding, "_SMALLEST_SHARD", 60)
    store = Store()
    pairs = [Pair(f"Open the {thing} now.", f"{word} sofort öffnen.") for thing, word in THINGS.items()]
    store.memory("app", "en", "de", create=True).add_all(pairs)
    store.glossary("terms", "en", "de", create=True).add(Term("picture", "Abbildung"))
    return {"model": MODEL, "memory": "app", "glossary": "terms"}


def sobita(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "-s", "en", "-t", "de", "--model", MODEL])


def test_the_nodes_listen_on_loopback_and_run_nothing_that_reports(nodes):
    processes = psutil.Process().children(recursive=True)
    listening = [one.laddr.ip for process in processes for one in process.net_connections() if one.status == "LISTEN"]
    assert listening and all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening)
    assert not [process for process in processes if any(part.endswith("dashboard.py") for part in process.cmdline())]


def test_a_file_comes_out_as_from_one_process(nodes, settings, tmp_path):
    entries = [
        ("Show the folder now.", "Mappe bitte zeigen."),
        *((text, "") for text in [*TEXTS[6:], "Open the list now."]),
    ]
    catalogue = tmp_path / "a.po"
    catalogue.write_text("".join(f'msgid "{source}"\nmsgstr "{target}"\n\n' for source, target in entries))
    command = ["translate", catalogue, "--memory", "app", "--glossary", "terms"]
    alone, together = sobita(*command), sobita(*command, "--ray", nodes.address)
    assert "Liste sofort öffnen." in alone.stdout
    assert together.stdout == alone.stdout


def test_warming_fills_this_machines_cache(nodes, settings, monkeypatch):
    Translator("en", "de", model=MODEL)
    monkeypatch.setattr(Network, "force", None)  # this process can no longer compute a key
    assert "5 pairs are warm" in sobita("memory", "warm", "app", "--ray", nodes.address).stdout
    assert Translator("en", "de", **settings).translate(TEXTS[0]).origin == "adapted"


def test_a_workers_error_is_a_plain_message(nodes):
    def fail():
        raise OSError("No space left on device")

    with pytest.raises(SobitaError, match=r"^a Ray worker failed: No space left on device$"):
        Cluster(nodes.address).call(fail)


def test_a_lost_node_loses_nothing(nodes, settings):
    expected = Translator("en", "de", **settings).translate(TEXTS)
    stream = sharding.ClusterTranslator(Cluster(nodes.address), "en", "de", **settings).stream(TEXTS * 4)
    first = next(stream)
    nodes.remove_node(next(iter(nodes.worker_nodes)), allow_graceful=False)
    assert [first, *stream] == expected * 4


def run_alone(*arguments, text=""):
    command = [sys.executable, "-m", "sobita", "translate", "-s", "en", "-t", "de", "--model", MODEL, *arguments]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)


def test_a_local_cluster_translates_lines_with_a_memory_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.tsv").write_text("Open\tAufmachen\n")
    done = run_alone("--ray", "local", "--threads", "1", "--memory", "m.tsv", text="Open\n\nThank you.\n")
    assert (done.stdout.splitlines()[:2], done.stderr) == (["Aufmachen", ""], "")
    assert "ank" in done.stdout.splitlines()[2]


def test_a_wrong_address_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))  # the port is ours, and nothing listens on it
        with pytest.raises(SobitaError, match="cannot use the Ray cluster"):
            Cluster("127.0.0.1:{1}".format(*server.getsockname())).cores()
    with pytest.raises(SobitaError, match="HOST:PORT"):
        Cluster("head").cores()


@given(st.lists(st.integers(0, 50_000), max_size=30), st.integers(1, 4))
def test_shards_hold_every_segment_once_and_in_order(lengths, cores):
    segments = [("x" * length, str(number)) for number, length in enumerate(lengths)]
    shards = list(sharding._shards(iter(segments), cores))
    assert all(shards) and [segment for shard in shards for segment in shard] == segments
