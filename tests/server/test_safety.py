import json

import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from serving import fake_service

from sobita.cli import main
from sobita.core.errors import ModelError
from sobita.core.records import Pair, Term
from sobita.server import limits
from sobita.server.app import create_app
from sobita.server.dialects import DIALECTS

EN_DE = {"source": "en", "target": "de"}
ASK = {"text": "open the vault", **EN_DE}
GETS = [
    "/api/memories",
    "/modernmt/translate?q=a&source=en&target=de",
    "/deepl/v2/glossaries",
    "/apertium/translate?q=a&langpair=en|de",
    "/MTRestService/TranslateJson?input=a&srcLangCode=en&trgLangCode=de",
]


def keys(*arguments):
    done = CliRunner().invoke(main, ["keys", *arguments])
    assert done.exit_code == 0, done.output
    return done.stdout.strip()


def bearer(key):
    return {"Authorization": f"Bearer {key}", "MMT-ApiKey": key}


@pytest.fixture
def secrets(service):
    """The memory and the glossary with the ids 1 and 2."""
    service.store.memory("secret", "en", "de", create=True).add(Pair("open the vault", "secret"))
    service.store.glossary("secret", "en", "de", create=True).add(Term("vault", "secret"))
    service.glossaries = ["secret"]


@pytest.mark.parametrize("path", GETS)
def test_other_sites_are_refused(client, path):
    for foreign in (
        {"Host": "other.example:8500"},
        {"Host": "localhost.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": "http://other.example/page", "User-Agent": "Mozilla/5.0"},
    ):
        assert client.get(path, headers=foreign).status_code == 403, foreign
    weblate = {"Referer": "https://weblate.example/", "User-Agent": "Weblate/2026.10"}
    for own in (weblate, {"Host": "[::1]:8500"}, {"Origin": "http://localhost:8500", "Sec-Fetch-Site": "same-origin"}):
        reply = client.get(path, headers=own)
        assert reply.status_code == 200 and "access-control-allow-origin" not in reply.headers
        assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_a_proxy_name_is_answered_and_no_other():
    client = TestClient(create_app(fake_service(shared=True), ["MT.example"]), base_url="http://mt.example")
    assert client.get("/api/health", headers={"Host": "127.0.0.1:8500", "Origin": "https://mt.example"}).is_success
    assert client.get("/api/health", headers={"Host": "other.example"}).status_code == 403
    assert client.get("/api/memories").status_code == 401


def test_keys_are_needed_from_the_first_one_until_they_are_cleared(client, home):
    def status(key):
        return client.post("/api/translate", json=ASK, headers=bearer(key)).status_code

    assert status("anything") == 200
    key = keys("create", "first")
    assert (status(key), status("anything"), status("")) == (200, 401, 401)
    assert not any(key[7:].encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())
    keys("revoke", "first")
    assert status(key) == 401
    keys("clear", "--yes")
    assert status("") == 200


def test_only_language_lists_and_health_are_open_to_all(client):
    keys("create", "first")
    public = {"/api/health", "/api/languages", "/api/formats", "/libretranslate/languages", "/apertium/listPairs"}
    paths = {(method, path) for path, item in client.app.openapi()["paths"].items() for method in item}
    paths |= {
        (method, one.prefix + route.path)
        for one in DIALECTS
        for route in routes(one.router)
        for method in route.methods
    }
    assert len(paths) > 70
    for method, path in paths:
        reply = client.request(method, path.format(id=1, entry_id=1, job="0" * 32), json={})
        status = reply.json().get("responseStatus") if "apertium" in path else reply.status_code
        assert (status in (401, 403)) != (path in public), (method, path)


def routes(router):
    for route in router.routes:
        yield from routes(route.original_router) if hasattr(route, "original_router") else [route]


def test_one_keys_memories_neither_shape_nor_show_in_anothers(client, secrets):
    owner = bearer(keys("create", "owner", "--memory", "secret", "--glossary", "secret"))
    other = keys("create", "other", "--write", "--memory", "mine")
    assert client.post("/api/translate", json=ASK, headers=owner).json()["translations"][0]["text"] == "secret"
    job = client.post("/api/memories/1/export", headers=owner).json()["id"]
    client.headers.update(bearer(other))
    query = {"q": "open the vault", "text": "open the vault", "targets": "de", "api_key": other, "key": other, **EN_DE}
    deepl = {"text": ["vault"], "source_lang": "en", "target_lang": "de"}
    file = client.post("/api/files", files={"file": ("a.txt", b"open the vault")}, data=EN_DE).json()["id"]
    allowed = [
        client.post("/api/translate", json=ASK),
        client.get(f"/api/jobs/{file}/result"),
        client.post("/deepl/v2/translate", json=deepl),
        client.post("/libretranslate/translate", json=query),
        client.get("/apertium/translate", params={**query, "langpair": "en|de"}),
        *(client.get(f"/modernmt/{path}", params=query) for path in ("translate", "context-vector", "memories")),
        *map(client.get, ("/api/memories", "/api/glossaries", "/api/metrics", "/deepl/v3/glossaries")),
    ]
    refused = [
        client.post("/api/translate", json={**ASK, "memories": ["nope"]}),
        client.get("/modernmt/translate", params={**query, "hints": "1"}),
        client.get("/modernmt/translate", params={**query, "glossaries": "1"}),
        client.post("/deepl/v2/translate", json={**deepl, "glossary_id": "2"}),
        client.post("/api/memories/1/export"),
        client.post("/api/memories/1/import", files={"file": ("a.tsv", b"a\tb")}, data=EN_DE),
        *map(client.get, ("/api/memories/1/entries", f"/api/jobs/{job}/result", "/deepl/v2/glossaries/2/entries")),
        *map(client.delete, ("/api/memories/1", "/modernmt/memories/1", "/deepl/v3/glossaries/2")),
    ]
    assert [reply.status_code for reply in allowed + refused] == [200] * len(allowed) + [404] * len(refused)
    assert not any("secret" in reply.text for reply in allowed + refused)
    assert client.post("/api/translate", json={**ASK, "memories": ["secret"]}).status_code == 404
    assert client.post("/api/learn", json={**ASK, "translation": "x", "memory": "secret"}).status_code == 400
    assert client.post("/api/learn", json={**ASK, "translation": "x"}).json()["memory"] == "mine"


def test_what_a_key_makes_is_its_own(client, service):
    first, second = (bearer(keys("create", name, "--write")) for name in ("first", "second"))
    ids = [client.post("/modernmt/memories", data={"name": "m"}, headers=key).json()["data"] for key in (first, second)]
    assert ids[0]["name"] == ids[1]["name"] and ids[0]["id"] != ids[1]["id"]
    assert client.post("/api/memories", json={"name": "corrections"}, headers=first).status_code == 400
    assert "memory 'm'" in keys("list").splitlines()[0]
    keys("grant", "second", "--memory", "m")
    assert len(client.get("/api/memories", headers=second).json()) == 2


def test_a_reading_key_changes_nothing(client, secrets):
    client.headers.update(bearer(keys("create", "reader", "--all")))
    pair = {"sentence": "a", "translation": "b", "tuid": "1", **EN_DE}
    replies = [
        client.post("/api/learn", json={**ASK, "translation": "x"}),
        client.post("/api/memories", json={"name": "new"}),
        client.patch("/api/memories/1", json={"name": "new"}),
        client.post("/api/memories/1/import", files={"file": ("a.tsv", b"a\tb")}, data=EN_DE),
        client.put("/api/memories/1/entries/1", json={"text": "a", "translation": "b"}),
        client.put("/modernmt/memories/1/content", json=pair),
        client.patch("/deepl/v3/glossaries/2", json={"name": "new"}),
        *map(client.delete, ("/api/glossaries/2/entries/1", "/modernmt/memories/1", "/deepl/v2/glossaries/2")),
    ]
    assert {reply.status_code for reply in replies} == {403}


def test_a_name_is_never_a_path(client, tmp_path):
    (file := tmp_path / "m.tsv").write_text("open the vault\tfound\n")
    for field in ("memories", "glossaries"):
        assert client.post("/api/translate", json={**ASK, field: [str(file)]}).status_code == 404


def test_big_bodies_are_refused_declared_or_not(client):
    body = b" " * (limits.MAX_BODY_BYTES + 1)
    for path in ("/api/translate", "/libretranslate/translate"):
        for content in (body, iter([body])):
            reply = client.post(path, content=content, headers={"Content-Type": "application/json"})
            assert (reply.status_code, "8 MB" in reply.text) == (413, True)


def test_a_full_queue_does_not_make_weblate_give_up(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPEN_REQUESTS", 0)
    assert [client.get(path).status_code for path in ("/api/health", *GETS[:3])] == [200, 429, 529, 529]


@pytest.mark.parametrize("error", [ModelError("/srv/private/model"), KeyError("confidential")])
def test_a_fault_shows_no_server_path_and_logs_no_text(client, service, caplog, error):
    def fail(*languages, **parts):
        raise error

    service.make_translator = fail
    reply = client.post("/api/translate", json=ASK)
    assert reply.status_code == 500 and "private" not in reply.text
    assert caplog.text and "confidential" not in caplog.text


def test_another_address_needs_keys():
    for options in (["--host", "0.0.0.0"], ["--allow-host", "mt.example"]):
        done = CliRunner().invoke(main, ["serve", *options])
        assert done.exit_code == 1 and "needs API keys" in done.output


VALUES = st.sampled_from(
    ["en", "de", "1", "2", "en|de", "1:nan", "\ud800", "a\tb", "", "xml", "equivalent", 2**70, None]
)
NAMES = (
    "q text source target source_lang target_lang langpair hints context_vector glossaries glossary_id name entries "
    "dictionaries sentence translation tuid terms type term language targets limit tag_handling ignore_tags tmx csv"
)
FIELDS = st.recursive(
    VALUES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner)
)
GOOD = {"q": "a", "text": "a", "name": "n", "entries": "a\tb", "sentence": "a", "translation": "b", "tuid": "1"}
GOOD |= {**EN_DE, "source_lang": "en", "target_lang": "de", "langpair": "en|de", "type": "equivalent", "targets": "de"}
GOOD |= {"input": "a", "srcLangCode": "en", "trgLangCode": "de", "modelTag": "secret"}


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from([*NAMES.split(), *GOOD]), FIELDS, max_size=4))
def test_no_field_makes_a_dialect_fail(client, secrets, changes):
    for dialect in DIALECTS:
        for route in routes(dialect.router):
            for method in route.methods - {"DELETE"}:
                path = dialect.prefix + route.path.format(id=2 if dialect.name == "deepl" else 1, job="0" * 32)
                body = json.dumps(GOOD | changes)
                reply = client.request(method, path, content=body, headers={"Content-Type": "application/json"})
                assert reply.status_code < 500 and '"responseStatus":500' not in reply.text, (method, path)
