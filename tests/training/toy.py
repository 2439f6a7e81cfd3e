"""A made-up language pair that a tiny model learns in seconds: word for word, with the adjective after its noun."""

import random

from sobita.core.records import Pair

NOUNS = {"cat": "gatto", "dog": "cane", "bird": "merlo", "fish": "pesce", "horse": "cavallo", "wolf": "lupo"}
ADJECTIVES = {"red": "rosso", "big": "grande", "old": "vecchio", "slow": "lento", "kind": "gentile"}
VERBS = {"sees": "vede", "likes": "ama", "follows": "segue", "calls": "chiama"}
DOMAIN = NOUNS | {"cat": "lupo", "wolf": "gatto"}
"""A domain whose terms contradict what the model has learned."""


def pairs(count, seed, nouns=NOUNS):
    draw, found = random.Random(seed), []
    for _ in range(count):
        (a, b), (x, y), verb = (
            draw.sample(list(nouns), 2),
            draw.sample(list(ADJECTIVES), 2),
            draw.choice(list(VERBS)),
        )
        target = f"il {nouns[a]} {ADJECTIVES[x]} {VERBS[verb]} un {nouns[b]} {ADJECTIVES[y]}"
        found.append(Pair(f"the {x} {a} {verb} a {y} {b}", target))
    return found


def write(path, rows):
    path.write_text("".join(f"{pair.source}\t{pair.target}\n" for pair in rows), encoding="utf-8")
    return str(path)


def accuracy(translator, rows):
    outputs = translator.translate([pair.source for pair in rows])
    return sum(output.text == pair.target for output, pair in zip(outputs, rows, strict=True)) / len(rows)


def unseen(rows, known):
    sources = {pair.source for pair in known}
    return [pair for pair in rows if pair.source not in sources]
