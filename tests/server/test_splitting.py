import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.server.splitting import split

STORED = "It failed. Try again."


def segments(text):
    pieces = split(text, "en", STORED.__eq__)
    assert "".join(pieces) == text and len(pieces) % 2
    return pieces[1::2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Open it. Then close it.\r\n\r\n- Done", ["Open it.", "Then close it.", "Done"]),
        (f"{STORED}\nIt works. Go on.", [STORED, "It works.", "Go on."]),
        ("See <b>this one. And that</b> too. Go on.", ["See <b>this one. And that</b> too.", "Go on."]),
        ("{n, plural, one {Gone. Sorry.} other {All gone. Sorry.}}", None),
        ("<p>" + "Long text. " * 200 + "</p>", None),
        (" \n", []),
    ],
)
def test_sentences_are_cut_but_never_markup_or_a_stored_line(text, expected):
    assert segments(text) == ([text] if expected is None else expected)


@given(st.lists(st.sampled_from(["Open it", ". ", "\n", "\r\n", "\t", "<b>", "</b>", "{", "}", "%s", "。", STORED])))
def test_pieces_add_up_to_the_text(parts):
    assert all(segment.strip() for segment in segments("".join(parts)))
