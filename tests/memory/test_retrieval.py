import random

from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from sobita.core.records import Pair
from sobita.memory.retrieval import Memories
from sobita.store import Store

WORDS = [first + second + "o" for first in "bdfgklmnprst" for second in "aeiou"]


def sentences(count, seed):
    draw = random.Random(seed)
    return list(dict.fromkeys(" ".join(draw.choices(WORDS, k=draw.randint(2, 9))) for _ in range(count)))


def memory_of(texts, name="memory", store=None):
    memory = (store or Store.in_memory()).memory(name, "en", "de", create=True)
    memory.add_all(text if isinstance(text, Pair) else Pair(text, text.title()) for text in texts)
    return memory


def sources(memories, text, wanted=8):
    return [example.pair.source for example in Memories(memories).examples([text], wanted)[0]]


@given(st.integers(0, 999))
def test_the_first_example_is_the_nearest_by_word_edit_distance(seed):
    query, *texts = sentences(60, seed)
    best = max(Levenshtein.normalized_similarity(query.split(), text.split()) for text in texts)
    found = Memories([memory_of(texts)]).examples([query])[0]
    assert abs((found[0].similarity if found else 0) - best) < 1e-6


def test_later_examples_cover_the_words_that_the_nearest_lack():
    near = [f"open the big red {word}" for word in WORDS]
    assert "a quokka sleeps" in sources([memory_of([*near, "a quokka sleeps"])], "open the big red quokka", 5)


def test_pairs_compete_alike_in_one_memory_or_two():
    query, *texts = sentences(150, 0)
    assert sources([memory_of(texts[140:]), memory_of(texts[:140])], query) == sources([memory_of(texts)], query)


def test_the_index_follows_the_store():
    memory = memory_of(sentences(3000, 1), store=Store())
    assert "a quokka sleeps" not in sources([memory], "the quokka sleeps")
    id = memory.add(Pair("a quokka sleeps", "Ein Quokka schläft"))
    assert sources([Store().memory("memory", "en", "de")], "the quokka sleeps")[0] == "a quokka sleeps"
    memory.remove([id])
    assert "a quokka sleeps" not in sources([memory], "the quokka sleeps")


def test_exact_matches_rank_by_context_then_memory_then_recency():
    first = memory_of([Pair("Open", "Öffnen"), Pair("Open", "Aufmachen")], "first")
    second = memory_of([Pair("Open", "Offen", "state"), Pair("Open", "Auf")], "second")
    memories = Memories([first, second])
    assert [memories.stored("Open", context).text for context in ("state", "")] == ["Offen", "Aufmachen"]


def test_a_pair_that_differs_in_codes_and_numbers_is_a_full_match():
    memories = Memories([memory_of([Pair("Copy 3 files to %s", "3 Dateien nach %s kopieren")])])
    assert memories.stored("Copy 12 files to {folder}").text == "12 Dateien nach {folder} kopieren"
