import pytest

from sobita.core.records import Pair
from sobita.text.shape import SHAPE_VERSION, refill, shape


def test_stored_shapes_change_only_with_the_version():
    text = " <b>Copy</b> 1,200 MP3 files<x/> &amp; %s to /tmp/a<br>"
    assert (SHAPE_VERSION, shape(text)) == (2, "\x04Copy\x05 \x01 MP3 files\x06 &amp; \x02 to \x03\x07")


@pytest.mark.parametrize(("one", "other"), [("MP3", "MP4"), ("1st", "2nd"), ("E_xit", "O_pen"), ("Go %s", "Go 5")])
def test_wording_is_part_of_the_shape(one, other):
    assert shape(one) != shape(other)


@pytest.mark.parametrize(
    ("source", "target", "new", "expected"),
    [
        ("After 24 months", "Nach 24 Monaten", " After 36 months\n", " Nach 36 Monaten\n"),
        ("From 2 to 3", "Bis 3 ab 2", "From 3 to 2", "Bis 2 ab 3"),
        ("Page 1", "Seite 1", "Page 2", "Seite 2"),
        ("Pay 1,000.50", "Zahle 1.000,50", "Pay 22,300.75", "Zahle 22.300,75"),
        ("{a} of {b}", "{b}: {a}", "%1 of %2", "%2: %1"),
        ("%s of %s", "%2$s: %1$s", "{a} of {b}", "{b}: {a}"),
        ("<b>a</b> <b>c</b>", "<b>x</b> <b>y</b>", "<i>a</i> <i>c</i>", "<i>x</i> <i>y</i>"),
        ("<g1>a</g1> <g2>c</g2>", "<g2>y</g2> <g1>x</g1>", "<b>a</b> <i>c</i>", "<i>y</i> <b>x</b>"),
        ("{a} of {b}", "{b}: {a}", "%s of %d", None),
        ("{a} and {a}", "{a} und {a}", "{a} and {b}", None),
        ("Open {a}", "Öffnen", "Open {b}", None),
        ("2 of 2", "2 von 2", "3 of 4", None),
        ("2 item(s)", "2 Dinge", "1 item(s)", None),
        ("Wait 2 days", "Zwei Tage warten", "Wait 3 days", None),
        ("Go 5 miles", "Geh 5 Meilen (8 km)", "Go 6 miles", None),
        ("Add 2 cups", "2 Tassen", "Add 2.5 cups", None),
        ("At 5", "5'te", "At 6", None),
        ("At 12 pm", "Um 12 Uhr", "At 3 pm", None),
        ("Open 2", "2 öffnen", "Close 2", None),
    ],
)
def test_refill_is_right_or_declines(source, target, new, expected):
    assert refill(Pair(source, target), new) == expected


def test_refill_respects_the_plural_forms_of_the_target():
    pair = Pair("2 files", "2 pliki")
    assert refill(pair, "23 files", "pl") == "23 pliki"
    assert refill(pair, "5 files", "pl") is None
