"""What holds for every format."""

import pytest
from documents.samples import SAMPLES, FakeTranslator, shout, sources
from hypothesis import given, settings
from hypothesis import strategies as st

from sobita.bulk.job import Job, Options
from sobita.core.errors import InputError
from sobita.formats.documents import FORMATS, format_of
from sobita.formats.documents.inline import TAG

every_sample = pytest.mark.parametrize("name", SAMPLES)
TEXT_SAMPLES = [name for name, sample in SAMPLES.items() if isinstance(sample.content, str)]
AWKWARD = ["a", "Ü", "ж", "😀", "&", "&amp;", "<", ">", '"', "'", "\\", "]]>", "-->", "*", "_", "|", "#", "=", "@", "%"]


def read(name, data):
    document = format_of(name)(data, name)
    return document, {index: unit for index, unit in enumerate(document.units) if not unit.locked}


def texts(name, data):
    document, units = read(name, data)
    return [unit.target if document.bilingual else unit.source for unit in units.values()]


def rewritten(name, data, function):
    document, _ = read(name, data)
    document.aim("de")
    return document.write({i: function(unit.source) for i, unit in enumerate(document.units) if not unit.locked})


def saved_otherwise(name):
    """The sample with other line ends, with a byte order mark, and in UTF-16."""
    text = SAMPLES[name].content
    yield text.replace("\n", "\r\n").encode()
    yield text.encode("utf-8-sig")
    yield text.replace('"utf-8"?>', '"utf-16"?>').encode("utf-16")


def test_every_format_has_a_sample():
    assert {format_of(name) for name in SAMPLES} == set(FORMATS.values())


@every_sample
def test_segments(name):
    assert sources(name, SAMPLES[name].data) == SAMPLES[name].segments


@every_sample
def test_the_text_already_there_changes_no_byte(name):
    for data in [SAMPLES[name].data, *(saved_otherwise(name) if name in TEXT_SAMPLES else ())]:
        document, units = read(name, data)
        assert document.write(dict(zip(units, texts(name, data), strict=True)), marks=False) == data
        echo = FakeTranslator(lambda text: "" if format_of(name).bilingual else text)
        if document.bilingual:
            assert Job(data, name, options=Options(marks=False)).run(echo).data == data
        else:
            assert Job(data, name, "en", "pl", Options(marks=False)).run(echo).data == data


@every_sample
def test_a_translation_reads_back_and_the_rest_stays(name):
    sample = SAMPLES[name]
    data = rewritten(name, sample.data, shout)
    assert texts(name, data) == [shout(segment) for segment in sample.segments]
    assert [piece for piece in sample.kept if piece.encode() not in data] == []


@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_line_ends_and_encoding_stay(name):
    plain = rewritten(name, SAMPLES[name].data, shout).decode()
    windows, marked, wide = (rewritten(name, data, shout) for data in saved_otherwise(name))
    assert windows == plain.replace("\n", "\r\n").encode()
    assert marked == plain.encode("utf-8-sig")
    assert wide == plain.replace('"utf-8"?>', '"utf-16"?>').encode("utf-16")


@every_sample
@settings(max_examples=25)
@given(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=5).map("".join))
def test_any_text_stays_text(name, awkward):
    if name.endswith((".srt", ".md")):  # SubRip has no escapes, and Markdown's read back as codes
        awkward = awkward.translate(dict.fromkeys(map(ord, "<>\\*_|]&")))
    data = rewritten(name, SAMPLES[name].data, lambda text: f"x{awkward} x {text}")
    assert texts(name, data) == [f"x{awkward} x {segment}" for segment in SAMPLES[name].segments]


@every_sample
@pytest.mark.parametrize("damage", [lambda tags: [], lambda tags: tags[::-1], lambda tags: [*tags, *tags, "<g9>"]])
def test_codes_survive_a_translation_that_mangles_them(name, damage):
    data = rewritten(name, SAMPLES[name].data, lambda text: "word " + " word ".join([*damage(TAG.findall(text)), "x"]))
    document, units = read(name, data)
    assert len(units) == len(SAMPLES[name].segments)
    assert [piece for piece in SAMPLES[name].kept if piece.encode() not in data] == []
    if isinstance(document, FORMATS["xliff"]):
        assert all(sorted(TAG.findall(unit.source)) == sorted(TAG.findall(unit.target)) for unit in units.values())


@every_sample
@settings(max_examples=40)
@given(st.data())
def test_a_damaged_file_is_read_or_refused_by_name(name, data):
    content = SAMPLES[name].data
    start = data.draw(st.integers(0, len(content)))
    damaged = content[:start] + data.draw(st.sampled_from([b"", b'"', b"\xff", b"<", b"\\", b"\n"]))
    damaged += content[start + data.draw(st.sampled_from([0, 1, 7, 40, len(content)])) :]
    try:
        Job(damaged, name, "en", "de").run(FakeTranslator())
    except InputError as error:
        assert name in str(error)


@pytest.mark.parametrize("name", [name for name in SAMPLES if format_of(name).keyed])
def test_a_second_run_has_nothing_to_do(name):
    first = Job(SAMPLES[name].data, name, "en", "de").run(FakeTranslator())
    second = Job(SAMPLES[name].data, name, "en", "de", earlier=(name, first.data)).run(FakeTranslator())
    assert (second.translated, second.data) == (0, first.data)
