"""Stand-ins for a translation engine, for tests of protected text."""

import re

from sobita.core.engine import Link, Rendering
from sobita.core.slots import SLOT, slot, slot_number
from sobita.text.segment import Segment


def shown(sentence):
    """The sentence with `§0` for slot 0."""
    return SLOT.sub(lambda found: f"§{slot_number(found[0])}", sentence)


def scripted(sentence, script):
    """Render `script`, in which `§0` is a slot and `rotes=red` is a word linked to the source word `red`."""
    text, links = "", []
    script = re.sub(r"§(\d)", lambda found: slot(int(found[1])), script)
    for word, origin, other in re.findall(r"(\w+)=(\w+)|(.)", script, re.S):
        if word:
            links.append(Link(len(text), len(text) + len(word), *re.search(rf"\b{origin}\b", sentence).span(), 0.8))
        text += word or other
    return Rendering(text, tuple(links))


def translate(text, *scripts, source="en", target="de"):
    segment = Segment(text, source, target)
    return segment.restore([scripted(*pair) for pair in zip(segment.sentences, scripts, strict=True)])


def echo(text, source="en", target="de"):
    segment = Segment(text, source, target)
    return segment.restore([Rendering(sentence) for sentence in segment.sentences])


def sentences(text, source="en", target="de"):
    return [shown(sentence) for sentence in Segment(text, source, target).sentences]


INVENTIONS = ["%s", "{made_up}", "<b>", "</i>", "&", "<", "%", "&amp;", "&#160;", "\n", "{", "'", "7", "x", slot(9)]


def unruly(sentence, random):
    """Reorder, drop, repeat, glue and invent words and slots, and give links of any quality."""
    words = [*re.findall(r"\w+|\S", sentence), *random.choices(INVENTIONS, k=random.randrange(4))]
    words = [word for word in words for _ in range(random.choice((0, 1, 1, 1, 2)))]
    random.shuffle(words)
    text = "".join(word + random.choice(("", " ", " ")) for word in words)
    links = []
    for word in re.finditer(r"\S{1,4}", text) if random.random() < 0.7 else ():
        start = random.randrange(len(sentence) + 2)
        links.append(Link(*word.span(), start, start + random.randrange(6), random.random()))
    return Rendering(text, tuple(links))
