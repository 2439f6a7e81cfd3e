import random

import pytest

from sobita.core.records import Pair
from sobita.phrase.training import train

NOUNS = {"maison": "house", "voiture": "car", "porte": "door", "table": "desk", "fleur": "flower", "lampe": "lamp"}
COLOURS = {"rouge": "red", "verte": "green", "bleue": "blue", "noire": "black"}
VERBS = {"voit": "sees", "ouvre": "opens", "vend": "sells", "cherche": "seeks"}
FRAMES = [
    ("Marie {} la {} {}.", "Marie {0} the {2} {1}."),
    ("Elle {} une {} {}.", "She {0} a {2} {1}."),
    ("Il {} la {}.", "He {0} the {1}."),
    ("Il {} %s dans la {}.", "He {0} %s in the {1}."),
    ("Il {0} la {1} et la {3}.", "He {0} the {1} and the {3}."),
]


def made_up(count, seed=0, nouns=NOUNS):
    rng = random.Random(seed)
    pairs = []
    for _ in range(count):
        words = zip(*(rng.choice(list(kind.items())) for kind in (VERBS, nouns, COLOURS, nouns)), strict=True)
        pairs.append(Pair(*(frame.format(*own) for frame, own in zip(rng.choice(FRAMES), words, strict=True))))
    return pairs


@pytest.fixture(scope="session")
def corpus():
    """Makes French-English pairs in which adjectives change sides. A noun can be given another translation."""
    return lambda count, seed=0, **nouns: made_up(count, seed, NOUNS | nouns)


@pytest.fixture(scope="session")
def model():
    return train({"made up": made_up(300)}, "fr", "en")[0]
