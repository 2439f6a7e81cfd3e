"""The dialects, through the vendors' own libraries."""

import gzip
import io
import urllib.error

import pytest
from serving import modernmt_client

from sobita.core.records import Pair, Term

TMX = """<tmx version="1.4"><header srclang="en-US"/><body>
<tu tuid="7"><tuv xml:lang="en-US"><seg>open</seg></tuv><tuv xml:lang="de-DE"><seg>auf</seg></tuv></tu>
<tu tuid="8"><tuv xml:lang="en-US"><seg>open</seg></tuv><tuv xml:lang="de-DE"><seg>auf</seg></tuv></tu>
<tu><tuv xml:lang="en-US"><seg>file</seg></tuv><tuv xml:lang="fr"><seg>fichier</seg></tuv></tu>
</body></tmx>"""


@pytest.fixture
def key(service):
    return service.store.keys.create("test", writes=True)


@pytest.fixture
def deepl():
    return pytest.importorskip("deepl")


@pytest.fixture
def translator(deepl, url, key):
    return deepl.DeepLClient(key, server_url=f"{url}/deepl/")


@pytest.fixture
def mmt(url, key):
    return modernmt_client(url, key)


def test_deepl_text(deepl, translator, url):
    done = translator.translate_text(["I would open the folder", "red"], target_lang="DE", formality="more")
    assert [(one.text, one.detected_source_lang) for one in done] == [
        ("I would öffne den Ordner", "EN"),
        ("rote", "EN"),
    ]
    marked = 'open <x id="5"></x> &amp; <k>the <k>red</k></k> <b>file</b> [X1X]'
    done = translator.translate_text(marked, source_lang="en", target_lang="de", tag_handling="xml", ignore_tags="x,k")
    assert done.text == 'öffne <x id="5"></x> &amp; <k>the <k>red</k></k> <b>Datei</b> [X1X]'
    assert [language.code for language in translator.get_source_languages()] == ["EN", "FR"]
    assert {language.code for language in translator.get_target_languages()} == {"DE", "FR"}
    assert len(translator.get_glossary_languages()) == 3
    usage = translator.get_usage()
    assert usage.character.count > 26 and not usage.any_character_limit_reached
    with pytest.raises(deepl.DeepLException, match="does not translate en to it"):
        translator.translate_text("a", source_lang="en", target_lang="it")
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=f"{url}/deepl/").get_usage()


def test_deepl_glossaries_of_version_2(deepl, translator):
    first = translator.create_glossary("terms", "EN", "DE", {"folder": "Mappe", 'a "b"': "c"})
    second = translator.create_glossary_from_csv("terms", "EN", "DE", 'folder,"Akte"\r\n')
    assert [(one.name, one.entry_count) for one in translator.list_glossaries()] == [("terms", 2), ("terms", 1)]
    assert translator.get_glossary_entries(first) == {"folder": "Mappe", 'a "b"': "c"}
    for glossary, expected in ((first, "Mappe"), (second, "Akte"), (None, "Ordner")):
        assert (
            translator.translate_text("folder", source_lang="EN", target_lang="DE", glossary=glossary).text == expected
        )
    translator.delete_glossary(first)
    with pytest.raises(deepl.NotFoundException):
        translator.get_glossary(first.glossary_id)


def test_deepl_glossaries_of_version_3(deepl, translator):
    def entries():
        return translator.get_multilingual_glossary_dictionary_entries(glossary, "en", "de").entries

    dictionary = deepl.api_data.MultilingualGlossaryDictionaryEntries
    glossary = translator.create_multilingual_glossary(
        "terms", [dictionary("en", "de", {"folder": "Mappe", "red": "rot"}), dictionary("en", "fr", {"red": "rouge"})]
    )
    translator.update_multilingual_glossary_dictionary(glossary, dictionary("en", "de", {"folder": "Akte"}))
    assert entries() == {"folder": "Akte", "red": "rot"}
    translator.replace_multilingual_glossary_dictionary(glossary, dictionary("en", "de", {"file": "File"}))
    assert entries() == {"file": "File"}
    with pytest.raises(deepl.DeepLException, match="not a language code"):
        translator.update_multilingual_glossary_dictionary(glossary, dictionary("en", "klingon", {"a": "b"}))
    with pytest.raises(deepl.DeepLException, match="entry 1 has no translation"):
        translator.create_glossary_from_csv("bad", "en", "de", "lone")
    assert entries() == {"file": "File"}
    chosen = deepl.TranslationCustomizations(glossary_ids=[glossary])
    assert translator.translate_text("red", source_lang="EN", target_lang="FR", customizations=chosen).text == "rouge"
    translator.update_multilingual_glossary_name(glossary, "new")
    translator.delete_multilingual_glossary_dictionary(glossary, source_lang="en", target_lang="fr")
    assert [(one.name, len(one.dictionaries)) for one in translator.list_multilingual_glossaries()] == [("new", 1)]


def test_deepl_documents(deepl, translator):
    output = io.BytesIO()
    translator.translate_document(b"<p>I would open the <b>folder</b></p>", output, target_lang="DE", filename="a.html")
    assert output.getvalue().decode() == "<p>I would öffne den <b>Ordner</b></p>"
    with pytest.raises(deepl.DocumentTranslationException, match="damaged"):
        translator.translate_document(b"no zip", output, target_lang="DE", filename="a.docx")


def test_modernmt_text(mmt, url):
    assert {"en", "de"} <= set(mmt.list_supported_languages())
    assert mmt.translate("en", "de", "open the folder").translation == "öffne den Ordner"
    assert [one.detectedLanguage for one in mmt.translate(None, "de", ["Je voudrais ouvrir le dossier"])] == ["fr"]
    assert mmt.detect_language("Ich möchte den Ordner öffnen").detectedLanguage == "de"
    with pytest.raises(Exception, match=r"\(AuthenticationException\)"):
        modernmt_client(url, "wrong").memories.list()


def test_modernmt_memories(mmt):
    law, shop = mmt.memories.create("law", "Courts"), mmt.memories.create("shop")
    assert mmt.memories.create("law").id == law.id
    job = mmt.memories.add(law.id, "en", "de", "open the case", "Fall eröffnen", tuid="1")
    assert vars(mmt.memories.get_import_status(job.id)) == {"id": job.id, "memory": law.id, "size": 1, "progress": 1}
    mmt.memories.add(shop.id, "en", "de", "open the case", "Koffer öffnen")
    mmt.memories.replace(law.id, "1", "en", "de", "open the trial", "Prozess eröffnen")
    assert mmt.translate("en", "de", "open the case", hints=[law.id]).translation == "öffne den case"
    assert mmt.translate("en", "fr", "case", hints=[law.id]).translation == "case"
    vector = mmt.get_context_vector("en", "de", "open the case")
    assert vector == f"{shop.id}:1.0,{law.id}:0.667"
    assert mmt.get_context_vector_from_file("en", ["de"], io.BytesIO(b"open the case\n")) == {"de": vector}
    assert mmt.translate("en", "de", "open the case", context_vector=vector).translation == "Koffer öffnen"
    assert mmt.memories.edit(law.id, "courts").description == "Courts"
    mmt.memories.delete(shop.id)
    assert [memory.name for memory in mmt.memories.list()] == ["courts"]
    with pytest.raises(Exception, match=r"\(NotFoundException\)"):
        mmt.memories.get(shop.id)


def test_modernmt_replaces_a_tmx_unit_by_its_tuid(mmt, service):
    id = mmt.memories.create("m").id
    assert mmt.memories.import_tmx(id, io.BytesIO(gzip.compress(TMX.encode())), "gzip").size == 3
    assert list(service.store.memory("m", "en", "fr")) == [Pair("file", "fichier")]
    mmt.memories.replace(id, "7", "en", "de", "shut", "zu")
    assert list(service.store.memory("m", "en", "de")) == [Pair("open", "auf"), Pair("shut", "zu")]
    mmt.memories.replace(id, "8", "en", "de", "red", "rot")
    assert list(service.store.memory("m", "en", "de")) == [Pair("shut", "zu"), Pair("red", "rot")]


def test_modernmt_glossaries(mmt, service):
    def terms(**texts):
        return [{"language": language, "term": text} for language, text in texts.items()]

    id = mmt.memories.create("m").id
    mmt.memories.import_glossary(id, io.BytesIO(b"tuid,en,de,fr\n1,folder,Mappe,dossier\n2,Git,Git,\n"), "equivalent")
    assert mmt.translate("fr", "de", "dossier", options={"glossaries": [id]}).translation == "Mappe"
    mmt.memories.replace_in_glossary(id, terms(en="folder", de="Akte"), "equivalent", "1")
    mmt.memories.add_to_glossary(id, terms(en="red", de="rot"), "unidirectional", None)
    mmt.memories.replace_in_glossary(id, terms(en="red", de="knallrot"), "unidirectional", None)
    mmt.memories.edit(id, "n")
    expected = [Term("Git", "Git", "keep"), Term("folder", "Akte"), Term("red", "knallrot")]
    assert service.store.glossary("n", "en", "de").terms() == expected
    assert service.store.glossary("n", "fr", "de").terms() == []
    mmt.memories.delete(id)
    assert service.store.glossaries.titles() == []


def test_libretranslate(url, key):
    make = pytest.importorskip("libretranslatepy").LibreTranslateAPI
    client = make(f"{url}/libretranslate", key)
    assert client.translate("open the folder", "en", "de") == "öffne den Ordner"
    assert client.translate("I would open it", "auto", "de") == "I would öffne it"
    assert client.detect("Ich möchte den Ordner öffnen")[0]["language"] == "de"
    assert client.languages()[0] == {"code": "en", "name": "English", "targets": ["de", "fr"]}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        make(f"{url}/libretranslate").translate("open", "en", "de")
