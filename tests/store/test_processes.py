"""Durability, and work side by side."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from sobita.core.records import Pair
from sobita.store import Store

START = """
import sys
from sobita.core.records import Pair
from sobita.store import Store
memory = Store().memory("app", "en", "de", create=True)
"""


@contextmanager
def running(code):
    """A process that runs `code` and is killed, with no chance to clean up, when the block ends."""
    command = [sys.executable, "-u", "-c", START + code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def app():
    return Store().memory("app", "en", "de", create=True)


def test_an_added_pair_survives_a_kill():
    with running("for n in range(10**6): print(memory.add(Pair(str(n), 'x')))") as writer:
        ids = [int(writer.stdout.readline()) for _ in range(20)]
    assert list(app().get(ids).values()) == [Pair(str(n), "x") for n in range(20)]


def test_learning_goes_on_during_an_import():
    code = """
def rows():
    yield Pair("first", "x")
    print("reading")
    input()
    yield Pair("second", "x")
memory.add_all(rows())
print("done")
"""
    with running(code) as importer:
        assert importer.stdout.readline() == "reading\n"
        memory = app()
        learned = memory.add(Pair("learned", "x"))
        assert len(memory) == 1
        print(file=importer.stdin, flush=True)
        assert importer.stdout.readline() == "done\n"
    assert [pair.source for _, pair in memory.after(learned, 10)] == ["first", "second"]


def test_an_import_killed_before_its_commit_adds_nothing_and_holds_up_no_reader():
    code = """
with memory.staging(memory._database, (Pair(str(n), "x") for n in range(5000))) as report, memory._writing():
    memory.publish(report)
    print("written")
    input()
"""
    with ThreadPoolExecutor(1) as thread:
        with running(code) as importer:
            assert importer.stdout.readline() == "written\n"
            memory = app()
            waiting = thread.submit(memory.add, Pair("learned", "x"))
            assert len(memory) == 0
            with pytest.raises(TimeoutError):
                waiting.result(0.2)
        waiting.result()
    assert list(memory) == [Pair("learned", "x")]


def test_processes_can_create_one_store_at_once():
    code = START + "for n in range(10): memory.add(Pair(sys.argv[1], str(n)))"
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(app()) == 30


@pytest.mark.parametrize("make", [Store, Store.in_memory])
def test_threads_share_a_memory(make):
    memory = make().memory("app", "en", "de", create=True)

    def work(n):
        pair = Pair(str(n), "x")
        memory.add_all([pair._replace(target="y")])
        return list(memory.get([memory.add(pair)]).values()) == [pair]

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(40)))
    assert len(memory) == memory.last_id() == 80
