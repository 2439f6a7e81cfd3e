"""A Ray cluster of two nodes on loopback. Each node has a home of its own, as if it were another machine."""
# ruff: noqa: E402

import ipaddress
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from faults.checkpoint import write_checkpoint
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


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(write_checkpoint(tmp_path_factory.mktemp("model")))


@pytest.fixture
def settings(model, monkeypatch):
    monkeypatch.setattr(sharding, "_SMALLEST_SHARD", 60)
    store = Store()
    pairs = [Pair(f"Open the {thing} now.", f"{word} sofort öffnen.") for thing, word in THINGS.items()]
    store.memory("app", "en", "de", create=True).add_all(pairs)
    store.glossary("terms", "en", "de", create=True).add(Term("picture", "Abbildung"))
    return {"model": model, "memory": "app", "glossary": "terms"}


def sobita(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "-s", "en", "-t", "de"])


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
    command = ["translate", catalogue, *(f"--{name}={value}" for name, value in settings.items())]
    alone, together = sobita(*command), sobita(*command, "--ray", nodes.address)
    assert "Liste sofort öffnen." in alone.stdout
    assert together.stdout == alone.stdout


def test_warming_fills_this_machines_cache(nodes, settings, monkeypatch):
    Translator("en", "de", model=settings["model"])
    monkeypatch.setattr(Network, "force", None)  # this process can no longer compute a key
    done = sobita("memory", "warm", "app", "--model", settings["model"], "--ray", nodes.address)
    assert "5 pairs are warm" in done.stdout
    assert Translator("en", "de", **settings).translate(TEXTS[0]).origin == "adapted"


def test_a_phrase_based_model_is_sent_to_the_nodes(nodes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pairs.tsv").write_text("en\tde\n" + "".join(f"a {a}\tein {b}\nno {a}\tkein {b}\n" for a, b in THINGS.items()))
    languages = "-s", "en", "-t", "de"
    assert CliRunner().invoke(main, ["phrase", "train", "pairs.tsv", "-o", "small", *languages]).exit_code == 0
    command = ["translate", "--model", "small", "--ray", nodes.address, *languages]
    assert CliRunner().invoke(main, command, input="no window\n").stdout == "kein Fenster\n"


def test_a_workers_error_is_a_plain_message(nodes):
    def fail():
        raise OSError("No space left on device")

    with pytest.raises(SobitaError, match=r"^a Ray worker failed: No space left on device$"):
        Cluster(nodes.address).call(fail)


def test_the_task_of_a_worker_that_dies_runs_again(nodes, tmp_path):
    def double(mark, number):
        if number == 2 and not mark.exists():
            mark.touch()
            os._exit(1)
        return 2 * number

    assert list(Cluster(nodes.address).map(double, (tmp_path / "died",), range(9))) == list(range(0, 18, 2))
    assert (tmp_path / "died").exists()


def test_a_lost_node_loses_nothing(nodes, settings):
    expected = Translator("en", "de", **settings).translate(TEXTS)
    stream = sharding.ClusterTranslator(Cluster(nodes.address), "en", "de", **settings).stream(TEXTS * 4)
    first = next(stream)
    nodes.remove_node(next(iter(nodes.worker_nodes)), allow_graceful=False)
    assert [first, *stream] == expected * 4


def test_a_local_cluster_translates_lines_with_a_memory_file(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.tsv").write_text("Open\tAufmachen\n")
    Path("a.txt").write_text("Open\n\nOpen the list.\n")
    command = ["translate", "a.txt", "--jsonl", "--model", model, "--memory", "m.tsv", "--threads", "1"]
    apart = [sys.executable, "-m", "sobita", *command, "-s", "en", "-t", "de", "--ray", "local"]
    done = subprocess.run(apart, capture_output=True, encoding="utf-8", check=False)
    assert "Aufmachen" in done.stdout
    assert (done.stdout, done.stderr) == (sobita(*command).stdout, "")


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
