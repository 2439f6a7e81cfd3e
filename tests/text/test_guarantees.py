"""What holds for every text and every engine."""

import re
from collections import Counter

import pytest
from fake_engines import echo, unruly
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from sobita.core.errors import LimitError
from sobita.core.records import MAX_SEGMENT_CHARACTERS, Pair
from sobita.core.slots import SLOT, slot_number
from sobita.text.checks import problems
from sobita.text.icu import parse
from sobita.text.segment import Segment, bare_pair
from sobita.text.shape import refill, shape
from sobita.text.spans import scan

thorough = settings(max_examples=300)
randoms = st.randoms(use_true_random=True)
WORDS = ["the", "file", "Open", "was", "saved.", "Then", "now,", "why?", "12", "größer", "猫", "(see", "it)"]
CODES = [
    "%1$s", "%(name)s", "%1", "{name}", "{0}", "{{user}}", "${home}", "$PATH", "[X12X]", "https://example.org/a?b=1",
    "me@example.org", "/etc/hosts", "`ls -l`", "👩‍👩‍👧", "user_id",
]  # fmt: skip
ENTITIES = ["&amp;", "&lt;", "&gt;", "&quot;", "&#160;", "&#169;"]


def phrases(*vocabularies):
    words = st.sampled_from([word for vocabulary in vocabularies for word in vocabulary])
    return st.lists(words, min_size=1, max_size=12).map(" ".join)


def wrapped(inner):
    parts = st.lists(st.tuples(inner, st.sampled_from(["", " ", " "])), max_size=4)
    content = parts.map(lambda pairs: "".join(part + gap for part, gap in pairs))
    names = st.sampled_from(["b", "i", "g1", "p", 'a href="x"'])
    return content | st.builds(lambda name, text: f"<{name}>{text}</{name.split()[0]}>", names, content)


fragments = st.recursive(phrases(WORDS, ENTITIES, ["<x1/>", "<br/>", "{name}"]), wrapped, max_leaves=8)
SCRAPS = [
    *"%{}<>&_#'`\\/$*[]().!\n\t -1sA猫\r\x00\ud800\U00100000",
    "<b>",
    "</b>",
    "<i>",
    "</i>",
    "<x/>",
    "word",
    "&amp;",
]
SCRAPS += ["{n, plural, one {", "} other {", "}}", "&shy;", "&eacute;", "**", "](u)", "<code>", "</code>", "LOUD WORDS"]
soups = st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join) | st.text(max_size=60)


def mangled(text, random, target="de"):
    segment = Segment(text, "en", target)
    return segment.restore([unruly(sentence, random) for sentence in segment.sentences])


@thorough
@given(phrases(WORDS, CODES), randoms)
def test_each_code_comes_back_as_often_as_in_the_source(text, random):
    translation = mangled(text, random)
    assert Counter(code for code in CODES for _ in range(translation.count(code))) == Counter(
        code for code in CODES for _ in range(text.count(code))
    )
    assert [problem for problem in problems(text, translation) if problem.kind == "placeholder"] == []
    assert not SLOT.search(translation)


@thorough
@given(phrases(WORDS, ["%s", "%d", "%.1f%%", "(%s)", '<a href="%s">link</a>', "%s/%d"]), randoms)
def test_a_format_string_takes_the_same_arguments(text, random):
    directives = re.findall(r"%%|(%\.1f|%[sd])", text)
    arguments = tuple("text" if directive == "%s" else 1 for directive in directives if directive)
    translation = mangled(text, random)
    assert [*filter(None, re.findall(r"%%|(%\.1f|%[sd])", translation))] == [*filter(None, directives)]
    if arguments:
        assert (translation % arguments).count("text") == arguments.count("text")


@thorough
@given(fragments, randoms)
def test_markup_stays_well_formed(text, random):
    translation = mangled(f"<p>{text}</p>", random)
    assert Counter(re.findall("<[^>]*>", translation)) == Counter(re.findall("<[^>]*>", f"<p>{text}</p>"))
    assert Counter(re.findall(r"&[#\w]+;", translation)) >= Counter(re.findall(r"&[#\w]+;", text))
    assert etree.fromstring(translation).tag == "p"


@thorough
@given(phrases(WORDS, ["{name}"]), phrases(WORDS, ["#", "{name}", "<b>it</b>"]), st.sampled_from(["fr", "pl"]), randoms)
def test_an_icu_message_stays_valid_in_each_branch(around, branch, target, random):
    translation = mangled(f"{around} {{n, plural, one {{{branch}}} other {{{branch}}}}} {around}", random, target)
    (span,) = [span for span in scan(translation, icu=True) if span.kind == "choice"]
    for wording in parse(span.raw).branches.values():
        whole = translation[: span.start] + wording + translation[span.end :]
        codes = Counter(code.raw for code in scan(whole, icu=True))
        assert codes["#"] == branch.count("#")
        assert codes["{name}"] == branch.count("{name}") + 2 * around.count("{name}")
        assert codes["<b>"] == codes["</b>"] == branch.count("<b>")


@thorough
@given(
    st.lists(st.tuples(phrases(WORDS, CODES), st.sampled_from(["\n", "\r\n", "  ", "\t", "\n\n  ", " "])), max_size=5)
)
def test_an_engine_that_copies_gives_the_text_back(lines):
    text = "".join(line + space for line, space in lines)
    assert echo(text) == text


@thorough
@given(soups, soups, randoms)
def test_any_text_is_accepted(text, other, random):
    for sentence in Segment(text, "en", "de").sentences:
        assert sentence == sentence.strip(" ") and "\n" not in sentence
        assert [slot_number(found) for found in SLOT.findall(sentence)] == list(range(len(SLOT.findall(sentence))))
    assert set(SLOT.findall(mangled(text, random))) <= set(text)
    assert all("\n" not in side for side in bare_pair(Pair(text, other)))
    assert refill(Pair(text, other), text) == other
    assert shape(f" {text}\n") == shape(text)
    assert all(problem.message for problem in problems(text, other))


def test_an_oversized_segment_is_refused():
    with pytest.raises(LimitError, match="1,000,000"):
        Segment("a" * (MAX_SEGMENT_CHARACTERS + 1), "en", "de")
