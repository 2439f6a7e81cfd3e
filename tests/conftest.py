import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test gets an empty store and cache of its own."""
    monkeypatch.setenv("SOBITA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    """The folder of evaluation data, which is not part of the project."""
    folder = Path(os.environ.get("SOBITA_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("needs the evaluation data")
    return folder


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    """t5-small, downloaded if need be, and converted once."""
    from sobita.neural.model import Model

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOBITA_HOME", str(tmp_path_factory.mktemp("t5")))
        model = Model.load("google-t5/t5-small")
        model.cache = Path(os.environ["SOBITA_HOME"], "cache", "models")
    return model


@pytest.fixture
def german(t5):
    """Makes a translator from English to German, with `pairs` as its memory and `terms` as its glossary."""
    from sobita import Translator
    from sobita.core.records import Pair, Term
    from sobita.store import Store

    def german(pairs=(), terms=(), **settings):
        store = Store.in_memory()
        if pairs:
            settings["memory"] = store.memory("memory", "en", "de", create=True)
            settings["memory"].add_all(Pair(*pair) for pair in pairs)
        if terms:
            settings["glossary"] = store.glossary("glossary", "en", "de", create=True)
            settings["glossary"].add_all(Term(*term) for term in terms)
        return Translator("en", "de", **{"model": t5, "threads": 1} | settings)

    return german
