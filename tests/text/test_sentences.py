import pytest
from fake_engines import echo, sentences, translate

from sobita.text.sentences import MAX_CHARACTERS, MAX_UNSPACED_CHARACTERS, MAX_WORDS


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The shop opens on Monday.| Thank you.| Is it free?| Yes!"),
        ("en", "Dr. Green arrives at approx. 9 a.m. on Tuesday.| Is room 214 free?"),
        ("en", "Use a tool, e.g. a hammer, nails etc. and see Fig. 3 first."),
        ("en", "thanks.| see you at noon"),
        ("en", "Call System.Exit to stop."),
        ("en", "Well... maybe not."),
        ("en", "Settings|\nChoose a folder"),
        ("en", "apples|\npears"),
        ("en", "Name|\tSize"),
        ("et", "Ta sündis 24. veebruaril 1918. aastal.| Vt. lk. 5 ja nt. seda.| See oli 1920.| Siis tuli rahu."),
        ("de", "Am 3. Oktober kam z. B. Dr. Müller.| Der 2. Weltkrieg war vorbei."),
        ("de", "3. Oktober ist frei."),
        ("zh", "你好。|世界很大！|是吗"),
    ],
)
def test_boundaries(language, text):
    assert sentences(text.replace("|", ""), language) == [part.strip() for part in text.split("|")]


def test_white_space_and_list_markers_come_back_exactly():
    text = "  1. One.  Two.\r\n\r\n\t- Three\n(a) Four\\n• Five \n"
    assert translate(text, "A.", "B.", "C", "D", "E") == "  1. A.  B.\r\n\r\n\t- C\n(a) D\\n• E \n"


def test_hard_wrapping_is_joined_and_restored():
    text = "This sentence was wrapped by an editor\n  in the middle of a clause."
    assert sentences(text) == [" ".join(text.split())]
    assert translate(text, "eins zwei drei vier fünf") == "eins zwei drei\n  vier fünf"


def test_a_repeated_sentence_is_translated_once():
    assert translate("Go home. Go home.", "Geh.") == "Geh. Geh."


def test_sentences_from_chinese_get_a_space():
    assert translate("你好。再见。", "Hello.", "Bye.", source="zh", target="en") == "Hello. Bye."


def test_a_long_quotation_is_split():
    text = '"The shop opens on Monday morning. The library closes on Friday evening. '
    text += 'The museum is free on every Sunday of the year."'
    assert len(sentences(text)) == 3


@pytest.mark.parametrize("text", ["one more word, " * 200, "word " * 500, "ä" * 2000, "猫" * 1000])
def test_long_sentences_are_cut_and_nothing_is_lost(text):
    for piece in sentences(text):
        assert len(piece) <= (MAX_UNSPACED_CHARACTERS if "猫" in text else MAX_CHARACTERS)
        assert len(piece.split()) <= MAX_WORDS
    assert echo(text) == text


def test_a_long_sentence_is_cut_at_its_strongest_boundary():
    first, second = "red, green " * 30 + "end;", "blue, white " * 20 + "end."
    assert sentences(f"{first} {second}") == [first, second]
