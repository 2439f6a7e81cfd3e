import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import FakeModel

from sobita.core.errors import InputError, ModelError
from sobita.server.models import Models


@pytest.fixture
def loads():
    return []


@pytest.fixture
def models(loads):
    def load(name):
        loads.append(name)
        time.sleep(0.01)
        return FakeModel(name)

    models = Models(load, lambda source, target: f"default-{target}", 2 * FakeModel.nbytes)
    for target in ("de", "pt-BR", "zh"):
        models.offer("en", target)
    return models


def test_a_model_is_loaded_once_on_first_need(models, loads):
    assert loads == []
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: models.get("EN-us", "de-AT"), range(8)))) == 1
    assert loads == ["default-de"]


def test_the_least_recently_used_model_makes_room_unless_it_is_in_use(models, loads):
    in_use = models.get("en", "de")
    for target in ("pt", "zh", "de", "pt"):
        models.get("en", target)
    assert loads == ["default-de", "default-pt-BR", "default-zh", "default-pt-BR"]
    assert models.get("en", "de") is in_use
    assert models.loaded_bytes == 2 * FakeModel.nbytes


@pytest.mark.parametrize("target", ["fr", "pt-PT", "zh-TW"])
def test_a_pair_that_is_not_on_offer_loads_nothing(models, loads, target):
    with pytest.raises(InputError, match="it has en to de, en to pt-BR, en to zh"):
        models.get("en", target)
    assert loads == []


def test_a_model_offers_the_wanted_pairs_that_it_has(models):
    models.offer_model("multi", [("en", "fr"), ("en", "et")])
    assert (models.get("en", "fr").name, models.find("fr", "de"), models.find("en", "et")) == ("multi", None, None)
    with pytest.raises(ModelError, match="serves none"):
        models.offer_model("multi", [("en", "et")])
