"""The requests of clients that cannot run here, replayed as their source code makes them."""

import http.client
import json
import re
from urllib.parse import quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.records import Pair
from sobita.server.dialects.trados import Tagged
from sobita.server.models import Models

CODES = {"tokenCode": "0", "srcLangCode": "en", "trgLangCode": "de"}
WORDS = {"<b>": " TAGPAIRSTART ", "</b>": " TAGPAIREND ", "<br/>": " PLACEHOLDER "}


def raw_get(url, target):
    """Java sends its URL as it is, with a bare `|`."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request("GET", target)
    reply = connection.getresponse()
    assert reply.getheader("content-type") == "application/json; charset=utf-8"
    answer = reply.status, json.loads(reply.read())
    connection.close()
    return answer


def test_omegat(url, service):
    text = quote_plus("open <f0>the</f0> file + é")
    apertium = f"/apertium/translate?q={text}&markUnknown=no&langpair=en_US|de&key="
    opuscat = f"/MTRestService/TranslateJson?tokenCode=0&input={text}&srcLangCode=en-US&trgLangCode=de-DE&modelTag="
    expected = "öffne <f0>den</f0> Datei + é"
    assert raw_get(url, apertium) == (
        200,
        {"responseStatus": 200, "responseData": {"translatedText": expected}, "responseDetails": None},
    )
    assert raw_get(url, opuscat)[1]["translation"] == expected

    key = service.store.keys.create("omegat")
    assert raw_get(url, apertium + key)[1]["responseStatus"] == 200
    status, refusal = raw_get(url, apertium)
    assert (status, refusal["responseStatus"], refusal["responseDetails"]) == (
        200,
        401,
        "this service needs an API key",
    )
    assert raw_get(url, opuscat)[0] == 403


def put_tags_back(elements, reply):
    """What the Trados plug-in makes of a reply: it counts source tokens up to each tag, and follows the alignment."""

    def counted(text):
        return "".join(character for character in text if character.isalnum() or character in ",.")

    assert reply["AlignmentString"]
    tokens, index, placed = reply["SegmentedSourceSentence"], 0, {}
    for element in elements:
        if element in WORDS:
            placed.setdefault(reply["SegmentedAlignmentSourceToTarget"][str(index)][0], []).append(element)
            continue
        rest = counted(element)
        while True:
            assert rest.startswith(counted(tokens[index]))
            rest, index = rest[len(counted(tokens[index])) :], index + 1
            if not rest:
                break
    output = [*reply["SegmentedTranslation"], ""]
    return "".join("".join(placed.get(i, [])) + token.replace("▁", " ") for i, token in enumerate(output))


@pytest.mark.parametrize(
    ("segment", "expected"),
    [
        ("open the <b>red file</b>, R&D!", "öffne den <b>rote Datei</b>, R&D!"),
        ("<b>open</b> <b>(the) file</b>", "<b>öffne</b> <b>(den) Datei</b>"),
        ("open <br/> a < b", "öffne <br/>a < b"),
        ("Save <b>this file</b> now", "Jetzt <b>diese Datei</b> speichern"),
        ("open it", "öffne it"),
    ],
)
def test_trados_gets_its_tags_back(client, service, segment, expected):
    stored = Pair("Save <g1>this file</g1> now", "Jetzt <g1>diese Datei</g1> speichern")
    service.store.memory("m", "en", "de", create=True).add(stored)
    elements = list(filter(None, re.split("(</?b>|<br/>)", segment)))
    text = "".join(WORDS.get(element, element) for element in elements)
    reply = client.get("/MtRestService/TranslateJson", params={**CODES, "input": text, "modelTag": ""}).json()
    assert put_tags_back(elements, reply) == expected
    assert reply["Translation"] == re.sub("</?b>|<br/>", "", expected)


@given(st.lists(st.sampled_from([*WORDS.values(), " ", "a", "é_", "<g1>", "&amp;", "?", ".", "\n"])))
def test_trados_tokens_add_up_to_the_text(parts):
    tagged = Tagged("".join(parts))
    text, tokens, alignment = tagged.align(tagged.markup)
    assert "".join(tokens).replace("▁", " ") == text == tagged.plain
    assert "TAGPAIR" not in text and alignment


def test_trados_settings_and_fine_tuning(client):
    root = "/MtRestService"
    assert client.get(f"{root}/ListSupportedLanguagePairs").json() == ["en-de", "en-fr", "fr-de"]
    tagged = {**CODES, "modelTag": "job"}
    assert "no memory job" in client.get(f"{root}/CheckModelStatus", params=tagged).json()
    job = {"Input": [], "Validation": [{"Source": " TAGPAIRSTART open TAGPAIREND ", "Target": "auf"}]}
    assert client.post(f"{root}/Customize", params=tagged, json=job).status_code == 200
    assert client.get(f"{root}/GetLanguagePairModelTags", params=CODES).json() == ["job"]
    assert client.post(f"{root}/PreOrderBatch", params=tagged, json=["open"]).status_code == 200
    assert client.get(f"{root}/TranslateJson", params={**tagged, "input": "open"}).json()["Translation"] == "auf"


def test_weblate_can_save_its_settings_without_english_to_german(client, service):
    service.models = Models(service.models._load, None, 1000)
    service.models.offer("en", "pt", "fake")
    probe = {"q": "test", "source": "en", "target": "de"}
    assert client.get("/modernmt/translate", params=probe).status_code == 200
    assert client.post("/libretranslate/translate", json={**probe, "q": ["test"]}).json() == {
        "translatedText": ["test"]
    }
    assert client.get("/modernmt/translate", params={**probe, "q": "other"}).status_code == 400
    assert "pt-PT" in client.get("/modernmt/translate/languages").json()["data"]


def test_weblate_syncs_a_glossary_with_modernmt(client):
    name = "weblate:1:en:de:abc"
    id = client.post("/modernmt/memories", data={"name": name}).json()["data"]["id"]
    table = {"csv": ("tmp1.csv", b"en,de\r\nfolder,Mappe\r\n")}
    assert client.post(f"/modernmt/memories/{id}/glossary", data={"type": "unidirectional"}, files=table).is_success
    assert [memory["name"] for memory in client.get("/modernmt/memories").json()["data"]] == [name]
    asked = {"q": "open [X5X] folder", "source": "en", "target": "de"}
    for more, expected in (({"glossaries": id}, "öffne [X5X] Mappe"), ({}, "öffne [X5X] Ordner")):
        assert client.get("/modernmt/translate", params=asked | more).json()["data"]["translation"] == expected
    assert [client.delete(f"/modernmt/memories/{id}").json()["status"] for _ in range(2)] == [200, 404]
