import pytest

from sobita.core.errors import InputError
from sobita.text.languages import base, english_name, normal, plural_categories, serves


@pytest.mark.parametrize(
    ("code", "expected"),
    [("EN-us", "en-US"), ("pt_BR.UTF-8", "pt-BR"), ("sr@latin", "sr-Latn"), ("deu_Latn", "de"), ("iw", "he")],
)
def test_normal(code, expected):
    assert normal(code) == expected


@pytest.mark.parametrize("code", ["", "xx", "German", "auto", "und", "*all*", "en-", "../de"])
def test_what_is_no_language_is_refused(code):
    with pytest.raises(InputError, match="not a language code"):
        normal(code)


def test_serves():
    assert serves("EN-US", "en") and serves("en", "en-US") and serves("zh-Hant", "zh-TW") and serves("no", "nb")
    assert not (serves("zh-TW", "zh-CN") or serves("pt-BR", "pt-PT") or serves("nl", "de") or serves("*all*", "en"))


def test_names_and_plurals():
    assert (base("de_AT"), english_name("de_AT")) == ("de", "German")
    assert plural_categories("ru") == ("one", "few", "many", "other")
    assert plural_categories("ja") == ("other",)
