"""JSON, Android resources and Java properties."""

import json

import pytest
from documents.samples import SAMPLES, sources, translated
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.errors import InputError, LimitError

words = st.text("abc", min_size=1, max_size=2)
messages = st.recursive(
    words | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=8
)


def mapped(value, function):
    if isinstance(value, dict):
        return {key: mapped(item, function) for key, item in value.items()}
    if isinstance(value, list):
        return [mapped(item, function) for item in value]
    return function(value) if isinstance(value, str) else value


@given(st.dictionaries(words, messages), st.sampled_from([None, 2, "\t"]), st.data())
def test_json_merge_keeps_what_is_there_learns_from_it_and_adds_the_rest(original, indent, data):
    kept = {key: value for key, value in original.items() if isinstance(value, str) and data.draw(st.booleans())}
    earlier = {key: "x" + value for key, value in kept.items()} | {"own": "own"}
    output = translated("a.json", json.dumps(original, indent=indent), earlier=json.dumps(earlier, indent=indent))
    expected = mapped(original, lambda text: "x" + text if text in kept.values() else text.upper())
    assert json.loads(output) == expected | earlier


def test_json_merge_is_laid_out_like_its_files():
    original = '{\n  "a": "one",\n  "b": {\n    "c": "two",\n    "d": "one"\n  },\n  "e": "four"\n}\n'
    earlier = '{\r\n  "b": {\r\n    "c": ""\r\n  },\r\n  "a": "eins"\r\n}'
    expected = '{\r\n  "b": {\r\n    "c": "TWO",\r\n    "d": "eins"\r\n  },\r\n  "a": "eins",\r\n  "e": "FOUR"\r\n}'
    assert translated("en.json", original, earlier=earlier) == expected
    assert json.loads(translated("en.json", original, earlier="{}"))["b"] == {"c": "TWO", "d": "ONE"}
    assert translated("en.json", original, earlier=original) == translated("en.json", original)
    with pytest.raises(InputError, match="'b' is a string in one file and a group in the other"):
        translated("en.json", original, earlier='{"b": "x"}')


def test_i18next_gets_the_targets_plural_keys():
    text = '{"n_one": "A file", "n_other": "{{count}} files", "kind_other": "Other"}'
    forms = {"2 files": "2 pliki", "5 files": "5 plików"}
    assert json.loads(translated("a.json", text, lambda text: forms.get(text, text), target="pl")) == {
        "n_one": "A file",
        "n_few": "{{count}} pliki",
        "n_many": "{{count}} plików",
        "n_other": "{{count}} files",
        "kind_other": "Other",
    }
    assert json.loads(translated("a.json", text, target="ru"))["n_one"] == "{{count}} FILES"


def test_notes_for_translators_are_not_translated():
    described = '{"a": {"message": "Hi $USER$", "description": "Greets"}}'
    assert sources("messages.json", described) == ["Hi <x1/>"]
    assert sources("en.json", described) == ["Hi <x1/>", "Greets"]
    assert sources("en.json", '{"a": {"defaultMessage": "Hi", "description": "Greets"}}') == ["Hi"]


def test_arb_names_its_language():
    assert '"@@locale": "pt_BR"' in translated("a.arb", SAMPLES["app.arb"].content, source=None, target="pt-br")


def test_json_with_comments_and_trailing_commas():
    text = '// "note"\n{"a": "see //b", /* "c": "d" */ "e": ["f",],\n}'
    assert translated("a.json", text) == text.replace("see //b", "SEE //B").replace('"f"', '"F"')


def test_bad_json():
    with pytest.raises(InputError, match=r"a\.json, line 2: malformed JSON"):
        sources("a.json", '{"a": "b"\n"c"}')
    with pytest.raises(LimitError, match="nest"):
        sources("a.json", "[" * 100_000)


def test_android_escapes():
    text = '<resources><string name="a">a</string></resources>'
    assert r">\@l\'a \"b\" &amp;\n\u0020<" in translated("a.xml", text, lambda text: '@l\'a "b" &\n ')


def test_android_merge_adds_plural_forms_and_the_namespaces_they_need():
    earlier = '<resources><plurals name="files"><item quantity="one">%d plik</item></plurals></resources>'
    output = translated("strings.xml", SAMPLES["strings.xml"].content, target="pl", earlier=earlier)
    assert "%d plik<" in output and '\n        <item quantity="few">%d FILES</item>' in output
    assert 'xmlns:xliff="' in output and "DON\\'T <b>GO</b>" in output and "Never" not in output


def test_properties_escape_as_their_file_does():
    assert translated("a.properties", "a=x\nb=x {0}", lambda text: f"l'é {text}") == (
        "a=l'\\u00e9 x\nb=l''\\u00e9 x {0}"
    )
    assert translated("a.properties", "a=é") == "a=É"
    assert sources("a.properties", "a=é".encode("latin-1")) == ["é"]


def test_properties_merge():
    output = translated("a.properties", "a=x\n# About b\nb=y\nc=z\n", earlier="# Mine\na = mein\nc =\n")
    assert output == "# Mine\na = mein\nc=Z\n# About b\nb=Y\n"
