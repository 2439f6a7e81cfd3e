import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.errors import InputError, LimitError, NotFoundError, StoreError
from sobita.core.paths import cache_folder
from sobita.core.records import MAX_SEGMENT_CHARACTERS, Pair, Skipped, Term
from sobita.store import Store

OPEN, CLOSE = Pair("Open", "Öffnen"), Pair("Close", "Schließen")


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def memory(store):
    return store.memory("app", "en", "de", create=True)


def test_ids_are_never_reused_and_confirming_renews(memory):
    first, second = memory.add(OPEN), memory.add(CLOSE)
    memory.remove([second])
    third = memory.add(OPEN)
    assert first < second < third == memory.last_id()
    assert memory.get([first, second, third]) == {third: OPEN}
    assert len(memory) == 1


def test_revision_follows_changes_made_through_another_connection(memory):
    other = Store().memory("app", "en", "de")
    before = memory.revision()
    other.add(OPEN)
    changed = memory.revision()
    other.add_all([OPEN])
    assert before < changed == memory.revision()


def test_import_reports_and_keeps_existing_ids(memory):
    id = memory.add(OPEN)
    report = memory.add_all([CLOSE, OPEN, CLOSE, Pair("Save", " "), Skipped("a.tsv, line 7", "fuzzy")])
    assert (report.added, report.duplicates, report.skipped) == (1, 2, 2)
    assert report.details() == ["1 skipped: no target text (entry 4)", "1 skipped: fuzzy (a.tsv, line 7)"]
    assert memory.after(0, 10) == [(id, OPEN), (id + 1, CLOSE)]


def test_failed_import_leaves_no_trace(store, memory):
    def rows():
        yield OPEN
        raise InputError("broken")

    for name in "app", "new":
        with pytest.raises(InputError, match="broken"):
            store.memories.fill(name, "en", "de", rows())
    with pytest.raises(InputError, match="found nothing for en to de"):
        store.memories.fill("new", "en", "de", [Skipped("here", "fuzzy")])
    assert len(memory) == 0
    assert [title.name for title in store.memories.titles()] == ["app"]


@pytest.mark.parametrize(
    ("pair", "error"),
    [
        (Pair("", "x"), InputError),
        (Pair("x", "\ud800"), InputError),
        (Pair("x" * (MAX_SEGMENT_CHARACTERS + 1), "x"), LimitError),
    ],
)
def test_a_bad_replacement_keeps_the_old_pair(memory, pair, error):
    id = memory.add(OPEN)
    with pytest.raises(error):
        memory.replace(id, pair)
    assert memory.get([id]) == {id: OPEN}


def test_correct_replaces_only_in_its_context(memory):
    memory.add_all([OPEN, Pair("Open", "Offen", "state")])
    memory.correct(Pair("Open", "Aufmachen"))
    assert list(memory) == [Pair("Open", "Offen", "state"), Pair("Open", "Aufmachen")]


def test_same_shape_is_bounded_but_never_loses_the_exact_source(memory):
    memory.add_all([OPEN, *(Pair(f"Figure {n}", f"Abbildung {n}") for n in range(500))])
    found = memory.same_shape("Figure 3")
    assert len(found) < 100
    assert (found[0].target, found[-1].target) == ("Abbildung 499", "Abbildung 3")


def test_work_on_one_pair_does_not_grow_with_the_memory(store):
    def steps(size):
        memory = store.memory(str(size), "en", "de", create=True)
        memory.add_all(Pair(f"Figure {n}", "Abbildung") for n in range(size))
        counted = []
        memory._database.connection.set_progress_handler(lambda: counted.append(1), 1)
        memory.correct(OPEN)
        memory.add_all([CLOSE])
        assert memory.same_shape("Open") == [OPEN]
        assert memory.same_shape("Figure 1")
        assert len(memory.get([1, 2])) == 2
        memory._database.connection.set_progress_handler(None, 1)
        return len(counted)

    assert steps(5000) < 1.2 * steps(100)


def test_shapes_are_hashed_again_when_their_definition_changes(memory, monkeypatch):
    memory.add(OPEN)
    monkeypatch.setattr("sobita.store.memory.SHAPE_VERSION", -1)
    monkeypatch.setattr("sobita.store.memory.shape", str.lower)
    assert Store().memory("app", "en", "de").same_shape("OPEN") == [OPEN]


def test_search_ignores_case_and_takes_no_wildcards(memory):
    memory.add_all([OPEN, CLOSE, Pair("100%", "100 %")])
    assert memory.search("ÖFFN") == [(1, OPEN)]
    assert [id for id, _ in memory.search("%")] == [3]
    assert memory.search(limit=1, offset=1) == [(2, CLOSE)]


def test_titles_can_be_renamed_and_deleted_with_their_caches(store):
    title = store.memories.create("weblate:P:en:de:123 '/..", "from Weblate")
    memory = store.memory(title.id, "en", "de", create=True)
    memory.add(OPEN)
    keys = cache_folder() / "memories" / memory.uid
    keys.mkdir(parents=True)
    assert store.memories.update(title.id, name="short") == title._replace(name="short")
    with pytest.raises(InputError, match="already"):
        store.memories.create("short")
    store.memories.delete("short")
    assert not keys.exists()
    assert store.memories.create("short").id > title.id
    with pytest.raises(NotFoundError, match="deleted"):
        memory.add(CLOSE)


def test_a_name_holds_several_language_pairs(store):
    for target in "pt", "pt-BR", "pt-PT", "de-DE", "de":
        store.memories.fill("app", "EN-us", target, [Pair("Open", target)])
    assert [pair.target for pair in store.memory("app", "en", "pt_BR")] == ["pt-BR"]
    assert [pair.target for pair in store.memory("app", "en", "de", create=True)] == ["de-DE", "de"]
    store.memory("app", "en", "pt").delete()
    with pytest.raises(InputError, match="pt-BR, en-US to pt-PT"):
        store.memory("app", "en", "pt")
    with pytest.raises(NotFoundError, match="it has en-US to de-DE"):
        store.memory("app", "en", "fr")
    with pytest.raises(NotFoundError, match="there are: app"):
        store.memory("ap", "en", "de")


def test_glossary_keeps_order_and_takes_the_latest_rule(store):
    glossary = store.glossary("app", "en", "de", create=True)
    glossary.add_all([Term("folder", "Ordner"), Term(" folder", "Mappe"), Term("folder", "Ordner"), Term("a", "b")])
    glossary.add(Term("folder", "Ordner"))
    glossary.add(Term("GNOME", "", "keep"))
    glossary.add(Term("folder", "Mappe", "forbid"))
    glossary.add_all([Term("a", "b", "forbid")])
    assert glossary.terms() == [
        Term("folder", "Ordner"),
        Term("GNOME", "GNOME", "keep"),
        Term("folder", "Mappe", "forbid"),
        Term("a", "b", "forbid"),
    ]


@pytest.mark.parametrize(("pragma", "message"), [("user_version = 99", "upgrade"), ("application_id = 1", "another")])
def test_unknown_databases_are_refused(tmp_path, pragma, message):
    path = tmp_path / "a #1?.sqlite"
    Store(path)
    connection = sqlite3.connect(path)
    connection.execute(f"PRAGMA {pragma}")
    connection.close()
    with pytest.raises(StoreError, match=message):
        Store(path)


def test_a_damaged_store_is_named_and_left_alone(tmp_path):
    path = tmp_path / "store.sqlite"
    path.write_text("not a database " * 100)
    with pytest.raises(StoreError, match=r"store\.sqlite"):
        Store(path)
    assert path.read_text() == "not a database " * 100


PAIRS = st.builds(Pair, st.sampled_from(["a", "b 1", "b 2"]), st.sampled_from(["x", "y\0"]), st.sampled_from(["", "k"]))


@given(st.lists(st.tuples(st.sampled_from(["add", "import", "remove"]), st.lists(PAIRS, min_size=1, max_size=5))))
def test_a_memory_behaves_like_a_list(steps):
    memory = Store.in_memory().memory("app", "en", "de", create=True)
    expected = []
    for action, pairs in steps:
        if action == "add":
            memory.add(pairs[0])
            expected = [pair for pair in expected if pair != pairs[0]] + pairs[:1]
        elif action == "import":
            memory.add_all(pairs)
            expected += [pair for i, pair in enumerate(pairs) if pair not in expected + pairs[i + 1 :]]
        else:
            memory.remove(id for id, _ in memory.find(pairs[0].source))
            expected = [pair for pair in expected if pair.source != pairs[0].source]
    assert list(memory) == expected
    assert len(memory) == len(expected)


@given(st.lists(PAIRS), st.lists(PAIRS))
def test_a_mirror_does_not_depend_on_what_it_held_before(before, after):
    edited, fresh = Store.in_memory().memories, Store.in_memory().memories
    edited.mirror("file", "en", "de", before, "1")
    copies = [catalogue.mirror("file", "en", "de", after, "2")[0] for catalogue in (edited, fresh)]
    for source in "a", "b 3":
        assert copies[0].same_shape(source) == copies[1].same_shape(source)
