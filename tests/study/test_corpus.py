import csv
import json
import re
import urllib.request
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from serving import fake_service, serving

from sobita.cli import main
from sobita.core.errors import StoreError
from sobita.core.records import Pair
from sobita.store import ImportReport, Store
from sobita.store.requests import RequestLog
from sobita.study.collecting import collect
from sobita.study.domains import distribution
from sobita.study.entries import Entry, read_entries, write_entries

KEPT = ["Please open the red folder.", "The court has rejected the appeal.", "=1+1 is what the cell should show"]
SENT = [
    f"{KEPT[0]} {KEPT[1]}",
    "please open  the red folder",
    "Folder",
    "Folder",
    "12 345",
    "Das Gericht hat die Berufung zurückgewiesen.",
    "Суд отклонил апелляцию компании.",
    KEPT[2],
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments, code=0):
    result = CliRunner().invoke(main, ["corpus", *arguments.split(), "-s", "en", "-t", "de"], catch_exceptions=False)
    assert bool(result.exit_code) == bool(code), result.output
    return result


def read(name):
    return read_entries([Path(name)], "en", "de", ImportReport())


def fill_in(name, change, saved_as):
    """As someone would with a spreadsheet, which saves with semicolons."""
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    with Path(saved_as).open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *map(change, rows)])


def test_from_a_services_requests_to_a_test_set():
    with serving(fake_service(log=RequestLog())) as url:
        body = json.dumps({"source": "en", "target": "de", "text": SENT}).encode()
        urllib.request.urlopen(
            urllib.request.Request(f"{url}/api/translate", body, {"Content-Type": "application/json"})
        )
    counts = run("collect -o todo.csv").stderr
    assert re.findall(r"(\d+) (?:dropped: )?(.*)", counts)[:5] == [
        *[("9", "sentences"), ("2", "other languages"), ("3", "single words"), ("1", "repeats"), ("3", "kept")]
    ]
    assert "'=1+1" in Path("todo.csv").read_text("utf-8")
    fill_in("todo.csv", lambda row: [row[0], *(["eins", "zwei"] if "red" in row[0] else ["", ""]), ""], "first.csv")
    fill_in("todo.csv", lambda row: [row[0], "" if "court" in row[0] else "drei", "", ""], "second.csv")
    assert "1 sentences without a translation" in run("import first.csv second.csv --test test.tsv").stderr
    assert read("test.tsv") == [Entry(KEPT[0], ("eins", "zwei", "drei")), Entry(KEPT[2], ("drei",))]
    run("import second.csv --dev a.tsv --test b.tsv")
    assert sorted(entry.source for name in ("a.tsv", "b.tsv") for entry in read(name)) == sorted(KEPT[::2])


def test_xliff_goes_out_and_comes_back():
    RequestLog().append(KEPT, "en", "de")
    run("collect -o todo.xlf")
    Path("done.xlf").write_bytes(Path("todo.xlf").read_bytes().replace(b"</source>", b"</source><target>ja</target>"))
    run("import done.xlf --dev dev.tsv")
    assert read("dev.tsv") == [Entry(text, ("ja",)) for text in KEPT]


def test_requests_are_chosen_by_pair_key_and_day():
    assert "--log-requests" in run("collect", 1).stderr
    RequestLog().append(KEPT[:1], "en-US", "de", "shop")
    RequestLog().append(KEPT[1:2], "en", "de", "law")
    RequestLog().append(KEPT[2:], "en", "fr", "shop")
    assert [line.split("\t")[0] for line in run("collect --key shop").stdout.splitlines()[1:]] == KEPT[:1]
    assert "1 for en to fr" in run("collect --since 2999-01-01", 1).stderr
    CliRunner().invoke(main, ["corpus", "clear", "--yes"])
    assert not list(RequestLog())


def test_a_translators_file_is_not_written_over():
    RequestLog().append(KEPT, "en", "de")
    Path("todo.csv").write_text("work")
    assert "--force" in run("collect -o todo.csv", 1).stderr
    assert Path("todo.csv").read_text() == "work"


def test_a_line_cut_short_spoils_no_other_and_a_newer_format_is_refused():
    log = RequestLog()
    log.append(["one"], "en", "de")
    log.append(["two"], "en", "de")
    log.path.write_bytes(log.path.read_bytes()[:-4])
    log.append(["three\n\ud800"], "en", "de")
    assert [request.text for request in log] == ["one", "three\n\ud800"]
    assert log.path.stat().st_mode & 0o077 == 0
    log.path.write_text('{"version": 2}')
    with pytest.raises(StoreError, match="upgrade"):
        list(log)


def test_labels_come_back_as_a_table_and_a_plot():
    RequestLog().append([f"This is sentence number {number} of the log." for number in range(50)], "en", "de")
    assert "10 of 50" in run("domains --sample sample.csv").stdout
    labels = iter(["Law", "law ", "LAW", "", "", *["<b>$x$"] * 5])
    fill_in("sample.csv", lambda row: [*row[:-1], next(labels)], "labelled.csv")
    lines = run("domains labelled.csv --plot plot.svg").stdout.splitlines()
    assert [line.split()[:3] for line in lines[1:]] == [["<b>$x$", "5", "62.5"], ["Law", "3", "37.5"]]
    assert "<b>$x$" in etree.parse("plot.svg").getroot().itertext()


def test_without_labels_the_nearest_memories_are_counted():
    Store().memory("files", "en", "de", create=True).add(Pair("Please open the blue folder.", "x"))
    Store().memory("law", "en", "de", create=True).add(Pair("The court has allowed the appeal.", "y"))
    RequestLog().append([*KEPT, "Please open the green folder now."], "en", "de")
    rows = [re.split(r"\s\s+", line)[:2] for line in run("domains").stdout.splitlines()[1:]]
    assert rows == [["files", "2"], ["law", "1"], ["(near no memory)", "1"]]


def test_wilsons_interval():
    assert distribution(["a"] * 81 + ["b"] * 182)[1][2:] == pytest.approx((30.80, 25.53, 36.62), abs=0.01)


@pytest.mark.parametrize(
    ("third", "references"),
    [("Öffnen Sie den Ordner", 2), ("menu.open", 1), ("shown in the toolbar", 1)],
)
def test_a_further_column_without_a_header_counts_if_it_is_a_reference(third, references):
    Path("set.tsv").write_text(f"Open the folder\tÖffne den Ordner\t{third}\n" * 3, "utf-8")
    assert {len(entry.references) for entry in read("set.tsv")} == {references}


def test_some_rows_may_have_more_references():
    Path("set.tsv").write_text("Open the door\tÖffne die Tür\nThanks\tDanke\nHello\tHallo\tGuten Tag\n", "utf-8")
    assert read("set.tsv")[2] == Entry("Hello", ("Hallo", "Guten Tag"))


@given(st.lists(st.sampled_from(SENT) | st.text(max_size=30), max_size=6))
def test_collecting_again_changes_nothing_and_any_text_can_be_exported(tmp_path_factory, texts):
    entries = collect(texts, "en").entries
    assert collect(texts * 2, "en").entries == entries
    for suffix in ("tsv", "csv", "xlf"):
        path = tmp_path_factory.getbasetemp() / f"exported.{suffix}"
        write_entries(path, entries, "en", "de", blanks=2)
        assert suffix == "xlf" or read(path) == entries
