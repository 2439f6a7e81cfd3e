"""Fuzz the parsers with atheris.

    PYTHONPATH=tests python -m faults.fuzz CORPUS [libFuzzer's options, such as -max_total_time=600]

CORPUS is a folder that keeps the inputs worth mutating, from one run to the next. An input's first byte chooses the
parser. Each new kind of failure is shrunk and saved in `findings/`, where the tests replay it.
"""

import hashlib
import logging
import random
import re
import sys
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sobita"]):
    from faults.parsers import PARSERS

FINDINGS = Path(__file__).with_name("findings")
NAMES = list(PARSERS)
PIECES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"<([\w:-]+)[^<>]*(?<!/)>.*?</\1>|<[^<>]*/>",
        rb' [\w:-]+="[^"]*"|"[^"]*": (?:"[^"]*"|\{[^{}]*\})',
        rb'(?<=[>"])[^<>"]*(?=[<"])',
        rb"(?<=\n)[^\n]*\n",
        rb"\w+|\W",
    )
]
AWKWARD = [
    *(text.encode() for text in "\r\n\t \0\x0c\x85\u2028\ufeff\xa0😀İ²"),
    *(b"<!--c-->", b"<![CDATA[<]]>", b"&#13;", b"&lt;g1>", b"<g1>", b"<x1/>", b"\\", b"\\ud800", b"{}", b"[]", b"null"),
    *(b"utf-16", b"latin-1", b"hex", b"idna", b"9" * 20, b' translate="no"', b' xmlns="urn:a"', b"_one", b"_other"),
]
seen = set()


def failure(name, data):
    """The kind of error and the last lines that led to it, or None."""
    try:
        PARSERS[name].check(data)
    except Exception as error:
        return (
            name,
            type(error),
            *((frame.name, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)[-2:]),
        )
    return None


def shrunk(name, data, kind):
    size = len(data) // 2
    while size:
        for start in reversed(range(0, len(data), size)):
            if failure(name, shorter := data[:start] + data[start + size :]) == kind:
                data = shorter
        size //= 2
    return data


def try_input(data):
    name, data = NAMES[sum(data[:1]) % len(NAMES)], data[1:]
    if (kind := failure(name, data)) and kind not in seen:
        seen.add(kind)
        data = shrunk(name, data, kind)
        path = FINDINGS / f"{hashlib.sha256(data).hexdigest()[:8]}-{name}"
        path.write_bytes(data)
        print("Found", path, *kind[1:], file=sys.stderr)


def mutated(data, most, seed):
    """Changing bytes seldom leaves a file well-formed, so most of the time whole pieces are moved instead."""
    choose = random.Random(seed)
    if choose.random() < 0.25 or len(data) < 2:
        return atheris.Mutate(data, most)
    text = data[1:]
    start, end = piece(text, choose)
    other = choose.choice([text, *PARSERS[NAMES[data[0] % len(NAMES)]].seeds])
    new = choose.choice([b"", other[slice(*piece(other, choose))], choose.choice(AWKWARD)])
    return (data[:1] + text[:start] + new + text[choose.choice([start, end]) :])[:most]


def piece(text, choose):
    found = choose.choice(PIECES).search(text, choose.randrange(len(text)))
    return found.span() if found else (len(text), len(text))


def main():
    logging.disable()
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, name in enumerate(NAMES):
        for index, seed in enumerate(PARSERS[name].seeds):
            (corpus / f"{name}-{index}").write_bytes(bytes([number]) + seed)
    atheris.Setup([*sys.argv[:2], "-max_len=2500", "-timeout=60", *sys.argv[2:]], try_input, custom_mutator=mutated)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
