import threading

import pytest

from sobita.core.records import Pair, Term
from sobita.server import limits
from sobita.store.requests import RequestLog

EN_DE = {"source": "en", "target": "de"}
PO = b'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "open the file"\nmsgstr ""\n'


def translate(client, text, **more):
    reply = client.post("/api/translate", json={"text": text, **EN_DE, **more})
    assert reply.status_code == 200, reply.text
    return reply.json()


def texts(client, text, **more):
    return [segment["text"] for segment in translate(client, text, **more)["translations"]]


def result(client, started):
    assert started.status_code == 202, started.text
    return client.get(f"/api/jobs/{started.json()['id']}/result")


def test_a_segment_tells_what_shaped_it(client, service):
    service.store.memory("shop", "en", "de", create=True).add(Pair("open the red folder", "roten Ordner öffnen"))
    service.store.glossary("shop", "en", "de", create=True).add(Term("folder", "Mappe"))
    reply = translate(client, "open the folder", generic=True)
    [segment] = reply["translations"]
    assert (segment["text"], segment["generic"]) == ("öffne den Mappe", "öffne den Ordner")
    assert segment["matches"][0]["target"] == "roten Ordner öffnen"
    assert segment["terms"] == [{"source": "folder", "target": "Mappe"}]
    assert reply["memories"] == reply["glossaries"] == ["shop"]
    assert texts(client, "open the folder", glossaries=[]) == ["öffne den Ordner"]


def test_a_correction_replaces_the_last_and_outranks_other_memories(client, service):
    service.store.memory("shop", "en", "de", create=True).add(Pair("open", "alt"))
    for translation in ("erste", "zweite"):
        learned = client.post("/api/learn", json={"text": "open", "translation": translation, **EN_DE}).json()
        assert texts(client, ["open", "file"]) == [translation, "Datei"]
    assert list(service.store.memory(learned["memory"], "en", "de")) == [Pair("open", "zweite")]


def test_a_refused_correction_leaves_no_memory(client):
    assert client.post("/api/learn", json={"text": "a", "translation": " ", **EN_DE}).status_code == 400
    assert client.get("/api/memories").json() == []


def test_memories_are_chosen_by_similarity_but_no_stored_translation_is_missed(client, service):
    for name, text in (("law", "the court shall rule"), ("shop", "add it to your cart"), ("menu", "Quit")):
        service.store.memory(name, "en", "de", create=True).add(Pair(text, name))
    service.store.memory("french", "en", "fr", create=True).add(Pair("the court shall rule", "cour"))
    assert translate(client, "the court may rule")["memories"] == ["law"]
    assert translate(client, "add this to your cart")["memories"] == ["shop"]
    assert texts(client, ["the court may rule"] * 9 + ["Quit"])[-1] == "menu"


def test_context_chooses_among_stored_translations(client):
    for context, translation in (("verb", "öffnen"), ("state", "offen")):
        client.post("/api/learn", json={"text": "Open", "translation": translation, "context": context, **EN_DE})
    assert texts(client, ["Open", "Open"], context=["verb", "state"]) == ["öffnen", "offen"]


def test_the_source_language_is_guessed(client):
    assert translate(client, "Je voudrais ouvrir le dossier rouge", source=None)["source"] == "fr"
    assert translate(client, "I would like to open the red folder", source=None)["source"] == "en"


def test_markup_comes_back_as_markup(client):
    assert texts(client, "file and folder") == ["Datei & Ordner"]
    marked = texts(client, ["file and folder", "<b>file</b> and folder", "1 &lt; 2"], format="html")
    assert marked[0] == "Datei &amp; Ordner"
    assert marked[1].startswith("<b>Datei</b>") and "& " not in marked[1]
    assert marked[2] == "1 &lt; 2"


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"target": "et"}, 400, "does not translate en to et; it has en to de"),
        ({"target": "klingon"}, 400, "not a language code"),
        ({"memories": ["nope"]}, 404, "no memory 'nope'"),
        ({"model": "other/model"}, 400, "model"),
        ({"context": ["a", "b"]}, 400, "1 texts but 2 contexts"),
        ({"text": [""] * (limits.MAX_TEXTS + 1)}, 413, "2,000 texts"),
        ({"text": ["a" * limits.MAX_CHARACTERS, "b"]}, 413, "1,000,000 characters"),
    ],
)
def test_refusals_name_the_cause(client, change, status, cause):
    reply = client.post("/api/translate", json={"text": "a", **EN_DE, **change})
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text


def test_a_file_is_translated_by_a_job(client):
    started = client.post("/api/files", files={"file": ("<i>ä.po", PO)})
    reply = result(client, started)
    assert 'msgstr "öffne den Datei"' in reply.text
    assert reply.headers["content-disposition"] == "attachment; filename*=UTF-8''%3Ci%3E%C3%A4.po"
    job = f"/api/jobs/{started.json()['id']}"
    status = client.get(job).json()
    assert (status["state"], status["done"], status["total"]) == ("done", 1, 1)
    assert [segment["source"] for segment in client.get(f"{job}/segments").json()] == ["open the file"]
    assert client.delete(job).status_code == 204
    assert client.get(job).status_code == 404


def test_a_file_uses_the_memories_asked_for(client):
    client.post("/api/learn", json={"text": "open", "translation": "auf", **EN_DE})
    for memories, expected in (({}, "auf"), ({"memories": "corrections"}, "auf"), ({"memories": ""}, "öffne")):
        started = client.post("/api/files", files={"file": ("a.txt", b"open")}, data=EN_DE | memories)
        assert result(client, started).text == expected


def test_a_file_takes_a_reviewers_edits(client):
    def translated(**given):
        files = {"file": ("a.txt", b"open\n\nfile\n\nred")} | {name: (name, text) for name, text in given.items()}
        return client.post("/api/files", files=files, data=EN_DE)

    started = translated(edits='{"open": "auf"}', drafts='{"open": "offen", "red": "rot"}')
    assert result(client, started).text == "auf\n\nDatei\n\nrot"
    assert "JSON object" in translated(edits="[]").json()["error"]


def test_a_bad_file_fails_with_its_cause(client):
    assert "suffix" in client.post("/api/files", files={"file": ("a.exe", b"x")}, data=EN_DE).json()["error"]
    reply = result(client, client.post("/api/files", files={"file": ("a.json", b"{")}, data=EN_DE))
    assert (reply.status_code, reply.json()["error"][:6]) == (400, "a.json")


def test_a_full_job_queue_refuses_and_cancelled_jobs_stop(client, service, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPEN_JOBS", 2)
    release, make = threading.Event(), service.make_translator
    service.make_translator = lambda *languages, **parts: release.wait(10) and make(*languages, **parts)
    started = [client.post("/api/files", files={"file": ("a.po", PO)}) for _ in range(3)]
    assert [reply.status_code for reply in started] == [202, 202, 429]
    job = service.jobs.get(started[0].json()["id"], None)
    client.delete(f"/api/jobs/{job.id}")
    release.set()
    job.ended.result(10)
    assert (job.state, job.size) == ("failed", None)
    assert result(client, started[1]).status_code == 200


@pytest.mark.parametrize(("kind", "format"), [("memories", "tmx"), ("glossaries", "tbx")])
def test_import_edit_search_and_export(client, kind, format):
    first, second = (f"/api/{kind}/{client.post(f'/api/{kind}', json={'name': n}).json()['id']}" for n in ("a/b", "c"))
    assert client.get(f"{first}/entries").json() == []
    table = {"file": ("../t.csv", "en;de\nfolder;Ordner\nopen;öffnen\nlone;\n".encode())}
    report = result(client, client.post(f"{first}/import", files=table, data=EN_DE)).json()
    assert report["counts"] == {"added": 2, "duplicates": 0, "skipped": 1}
    assert "(t.csv, line 4)" in report["notes"][0]

    [found] = client.get(f"{first}/entries", params={"q": "ÖFF"}).json()
    changed = client.put(f"{first}/entries/{found['id']}", json={"text": "open", "translation": "auf"}).json()
    added = client.post(f"{first}/entries", json={"text": "red", "translation": "rot"}).json()
    assert client.get(f"{first}/entries", params={"limit": 2}).json() == [added, changed]
    assert [client.delete(f"{first}/entries/{added['id']}").status_code for _ in range(2)] == [204, 404]

    exported = result(client, client.post(f"{first}/export", params={"format": format})).content
    result(client, client.post(f"{second}/import", files={"file": (f"x.{format}", exported)}, data=EN_DE))
    assert [entry["translation"] for entry in client.get(f"{second}/entries").json()] == ["auf", "Ordner"]
    assert client.patch(second, json={"name": "d"}).json()["pairs"] == [{**EN_DE, "size": 2}]
    client.delete(first)
    assert [stored["name"] for stored in client.get(f"/api/{kind}").json()] == ["d"]


def test_a_failed_import_names_the_file_but_no_server_path(client):
    client.post("/api/memories", json={"name": "a"})
    reply = result(client, client.post("/api/memories/1/import", files={"file": ("m.tmx", b"<tmx>")}, data=EN_DE))
    assert (reply.status_code, reply.json()["error"][:5]) == (400, "m.tmx")


def test_status_routes(client):
    translate(client, "open")
    assert client.get("/api/health").json()["needs_key"] is False
    languages = client.get("/api/languages").json()
    assert EN_DE in languages["pairs"] and languages["names"]["de"] == "German"
    assert 'sobita_segments_total{origin="model"} 1.0' in client.get("/api/metrics").text
    assert all(path.startswith("/api/") for path in client.get("/api/openapi.json").json()["paths"])


def test_text_is_kept_only_when_asked(client, service, home):
    translate(client, "confidential")
    assert not any(b"confidential" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    service.log = RequestLog()
    translate(client, ["one", "two"], generic=True)
    with service.log.path.open("a") as file:
        file.write('\n{"version": 1, "cut sho')
    result(client, client.post("/api/files", files={"file": ("a.po", PO)}))
    assert [entry[:3] for entry in RequestLog()] == [(text, "en", "de") for text in ("one", "two", "open the file")]
