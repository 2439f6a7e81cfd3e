"""What must hold of any translation by t5-small, whatever its wording."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sobita.core.errors import ModelError
from sobita.neural import hub
from sobita.neural.convert import output_layer
from sobita.neural.network import Network, Row
from sobita.neural.pieces import read_pieces
from sobita.neural.search import Search, advance, prepare
from sobita.neural.tensors import Tensors
from sobita.neural.vocabulary import ID_MASK

EXAMPLES = Path(__file__).parents[2] / "examples"
LINES = (EXAMPLES / "input.txt").read_text(encoding="utf-8").splitlines()


def searched(engine, text, beam=1, options=()):
    search = Search(engine.setting, engine.model.vocabulary.encode_source(text, engine.prompt), (), beam, options)
    prepare(engine.model.network, [search])
    while search.live:
        advance(engine.model.network, [search])
    return search.ended


@pytest.mark.parametrize("beam", [1, 3])
def test_a_translation_does_not_depend_on_its_batch_mates(german, beam):
    files = {"memory": EXAMPLES / "memory.tsv", "glossary": EXAMPLES / "glossary.tsv", "beam": beam}
    alone = [german(**files).translate(line) for line in LINES]
    translator = german(**files, threads=2)
    assert translator.translate([*LINES, "Quite another sentence, and a much longer one than the rest."])[:-1] == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translator.translate, LINES)) == alone


def test_right_guesses_from_the_memory_spare_a_lone_sentence_steps_and_change_nothing(german, monkeypatch):
    def translated():
        steps.clear()
        return translator.translate("Do you really want to delete this board?"), len(steps)

    translator, steps, step = german(memory=EXAMPLES / "memory.tsv"), [], Network.step
    monkeypatch.setattr(Network, "step", lambda network, rows: steps.append(rows) or step(network, rows))
    guessed, few = translated()
    monkeypatch.setattr(Network, "chains_rows", False)
    stepped, many = translated()
    assert guessed == stepped and guessed.origin == "adapted"
    assert few < 0.7 * many


def test_forcing_a_beams_result_gives_its_score(german):
    engine = german().engine
    ended = searched(engine, "The committee approved the budget on Tuesday.", beam=4)
    assert len({tuple(one.tokens) for one in ended}) == 4
    for one in ended:
        [forced] = searched(engine, "The committee approved the budget on Tuesday.", options=(tuple(one.tokens),))
        assert forced.scores == pytest.approx(one.scores, abs=1e-3)


def test_steps_and_one_pass_give_the_same_states(t5):
    network, source, fed = t5.network, [37, 629, 19, 539, 1], [0, 316, 12780, 229]
    encoded, past = network.encode([source])[0], network.new_past(len(fed))
    stepped = [network.step([Row(encoded, past, token, position)]).states[0] for position, token in enumerate(fed)]
    assert np.array_equal(stepped, network.force([source, [5, 1]], [fed, [0]])[0][: len(fed)])


def test_a_folder_with_only_tokenizer_json_gives_the_same_pieces(t5, tmp_path):
    (tmp_path / "tokenizer.json").symlink_to(t5.folder / "tokenizer.json")
    text = "Open the shared folder, then print 12 pages."
    assert read_pieces(tmp_path, "t5")[0].split(text) == read_pieces(t5.folder, "t5")[0].split(text)


def test_the_screen_finds_the_best_token(t5, german):
    engine, network = german().engine, t5.network
    lines = [line for line in LINES if "{" not in line and "<" not in line]
    sources = [t5.vocabulary.encode_source(line, engine.prompt).ids for line in lines]
    x = network.outputs(sources, [[0, *(t & ID_MASK for t in searched(engine, line)[0].tokens[:-1])] for line in lines])
    weight, bias = output_layer(network.family, Tensors(t5.folder))
    assert network._screen
    assert (network.logits(x).argmax(axis=1) == (x @ weight.T + bias).argmax(axis=1)).mean() > 0.98


@given(st.text("aZ9 äÄÖßœ…™{}<猫🎂-.,\u00a0", min_size=1, max_size=20))
def test_target_tokens_spell_any_text(t5, text):
    text = re.sub(r"\s+(?=\s)", "", text).strip()
    tokens = t5.vocabulary.encode_target(text)
    if "…" not in text and "™" not in text:  # these have several pieces, and come back as "..." and "TM"
        assert "".join(t5.vocabulary.surface(token, ()) for token in tokens).strip() == text


CODES = ["%s", "%1$d", "{name}", "${x}", "<br/>", "https://example.org/a?b=1", "&amp;", "`ls -l`", "🎂", "猫"]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*CODES, "open", "the", "file", "Delete", "not", "in", "42", "."]), max_size=9))
def test_codes_come_back_as_often_as_they_went_in(german, words):
    result = german([("open the file %s", "Datei »%s« öffnen"), ("Delete 7 files", "7 Dateien löschen")]).translate(
        " ".join(words)
    )
    assert [result.text.count(code) for code in CODES] == [words.count(code) for code in CODES]
    assert not result.problems


def test_a_sentence_of_too_many_tokens_is_split_not_cut(german):
    names = [f"q{letter}x{other}zj" for letter in "bcdfg" for other in "klmnpqrst"]
    result = german().translate(f"On Monday we met {', '.join(names)} and their sister.")
    assert "Montag" in result.text
    assert "Schwester" in result.text


def test_an_unknown_pair_is_refused(t5):
    with pytest.raises(ModelError, match="but not en to ja"):
        t5.prompts.prompt("en", "ja")


def test_a_default_model_that_cannot_be_had_says_what_to_pass(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    monkeypatch.setattr(hub, "_cached", lambda name: None)
    with pytest.raises(ModelError, match=r"(?s)opus-mt-en-de.*no network.*Pass --model"):
        hub.default_model("en-GB", "de")
