"""The public Python API and `sobita translate`, with t5-small."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from sobita import Translator
from sobita.cli import main
from sobita.core.errors import InputError, NotFoundError

ROOT = Path(__file__).parents[1]
TRANSLATE = ["translate", "-s", "en", "-t", "de", "--model", "google-t5/t5-small", "--threads", "1"]


@pytest.fixture(autouse=True)
def converted(t5, home):
    (home / "cache").mkdir(parents=True)
    (home / "cache" / "models").symlink_to(t5.cache)


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)


def test_a_correction_shapes_the_next_translation_here_and_elsewhere(german):
    translator = german(memory="mine")
    translator.learn("Open the shared folder.", "Öffne die geteilte Mappe.")
    for each in (translator, german(memory="mine")):
        same, near = each.translate(["Open the shared folder.", "Open the shared folder again."])
        assert (same.text, same.origin) == ("Öffne die geteilte Mappe.", "exact")
        assert ("geteilte Mappe" in near.text, near.origin, near.matches[0].memory) == (True, "adapted", "mine")


def test_a_stream_translates_a_repeated_sentence_once_until_the_memory_changes(german, monkeypatch):
    translator, asked = german(pairs=[("Print the page.", "Drucke die Seite.")]), []
    submit = translator.engine.submit
    monkeypatch.setattr(
        translator.engine, "submit", lambda work, urgent: asked.extend(work) or submit(work, urgent=urgent)
    )

    def lines():
        yield from ("Open the shared folder again.", None, "Good morning. Open the shared folder again.", None)
        translator.learn("Open the shared folder.", "Öffne die geteilte Mappe.")
        yield "Open the shared folder again."

    first, second, third = (one.text for one in translator.stream(lines()))
    assert second.endswith(first) and "Mappe" not in first and "Mappe" in third
    assert [sentence.text[:4] for sentence in asked] == ["Open", "Good", "Open"]


def test_a_misspelt_memory_is_an_error_not_a_generic_translation(german):
    with pytest.raises(NotFoundError, match="gnoem"):
        german(memory="gnoem").translate("Open the folder")


def test_a_file_is_never_learned_into(german):
    with pytest.raises(InputError, match="named memory"):
        german(memory=ROOT / "examples/memory.tsv").learn("One", "Eins")


@pytest.mark.parametrize("settings", [{"beam": 0}, {"threads": 0}, {"adapt": "magic"}, {"instance": {"pairs": 2}}])
def test_wrong_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Translator("en", "de", model="google-t5/t5-small", **settings)


@pytest.mark.parametrize("text", [None, b"bytes", ["fine", 3], "\ud800"])
def test_what_is_no_text_is_refused(german, text):
    with pytest.raises(InputError):
        german().translate(text)


def test_white_space_comes_back_exactly(german):
    output = german().translate("  Good morning.\t Good night.\r\n\r\nThank you. ").text
    assert output == "  Guten Morgen.\t Gute Nacht.\r\n\r\nVielen Dank. "


def test_the_readme_shows_what_its_command_prints(monkeypatch):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command, _, file = readme.partition("sobita translate")[2].partition("\n```")[0].replace("\\\n", "").partition("<")
    monkeypatch.chdir(ROOT)
    lines = run("translate", *shlex.split(command), input=Path(file.strip()).read_bytes()).stdout.splitlines()
    assert len(lines) == len(Path(file.strip()).read_bytes().splitlines())
    assert sum(line in readme.replace("`", "") for line in lines) >= 3


def test_jsonl_tells_where_each_line_came_from():
    memory = ROOT / "examples/memory.tsv"
    source, target = memory.read_text(encoding="utf-8").splitlines()[1].split("\t")
    lines = run(*TRANSLATE, "--memory", memory, "--jsonl", input=f"{source}\n\n").stdout.splitlines()
    first, empty = map(json.loads, lines)
    assert (first["text"], first["origin"], first["matches"][0]["source"]) == (target, "exact", source)
    assert empty["text"] == ""


def test_bytes_that_are_no_text_name_their_line():
    result = run(*TRANSLATE, input=b"One\nTw\xf6\n")
    assert result.exit_code == 1
    assert "line 2: not UTF-8" in result.stderr


def test_a_pipe_gets_each_answer_before_it_sends_the_next():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-m", "sobita", *TRANSLATE], **pipes) as process:
        for text, expected in (("Good morning.", "Guten Morgen.\n"), ("Thank you.", "Vielen Dank.\n")):
            print(text, file=process.stdin, flush=True)
            assert process.stdout.readline() == expected
    assert process.returncode == 0


def test_warming_leaves_no_key_to_compute(german, monkeypatch):
    memory = ROOT / "examples/memory.tsv"
    assert "pairs are warm" in run("memory", "warm", memory, *TRANSLATE[1:]).stdout
    monkeypatch.setattr("sobita.neural.keys.KeyCache.compute", None)
    assert german(memory=memory).translate("Move this card to the archive").origin == "adapted"


def test_tune_reports_and_keeps_a_gate(home):
    result = run("tune", *TRANSLATE[1:], "--memory", ROOT / "examples/memory.tsv")
    assert "5-fold cross-validation" in result.stdout
    assert len(list(home.rglob("gates/*.safetensors"))) == 1


def test_help_imports_nothing_heavy():
    script = "import sys; from sobita.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "numba", "torch", "fastapi"}.isdisjoint(output.split())
