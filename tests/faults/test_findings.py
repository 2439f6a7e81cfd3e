"""Inputs on which fuzzing once made a parser fail."""

from pathlib import Path

import pytest
from faults.parsers import PARSERS


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("findings").glob("*-*")), ids=lambda path: path.name)
def test_finding(path):
    PARSERS[path.name.partition("-")[2]].check(path.read_bytes())


@pytest.mark.parametrize("name", PARSERS)
def test_the_fuzzers_seeds_pass(name):
    for seed in PARSERS[name].seeds:
        PARSERS[name].check(seed)
