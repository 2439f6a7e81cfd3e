"""`sobita serve` as a process, with t5-small."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from serving import modernmt_client

from sobita.core.errors import ModelError
from sobita.neural.hub import find_checkpoint

MODEL = "google-t5/t5-small"
EN_DE = {"source": "en", "target": "de"}


@contextmanager
def serve(home):
    command = [sys.executable, "-m", "sobita", "serve", "--port", "0", "--model", MODEL, "--threads", "1"]
    environment = os.environ | {"SOBITA_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            first = process.stderr.readline()
            assert first.startswith("Serving"), first + process.stderr.read()
            yield process, re.search(r"http://127\S+", first)[0]
        finally:
            process.kill()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    try:
        find_checkpoint(MODEL)
    except ModelError as error:
        pytest.skip(str(error))
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def url(folder):
    with serve(folder) as (_, url):
        yield url


def post(url, path, **body):
    return httpx2.post(f"{url}/api/{path}", json=EN_DE | body, timeout=300).raise_for_status().json()


def translate(url, text, **more):
    return [one["text"] for one in post(url, "translate", text=text, **more)["translations"]]


def test_a_correction_shapes_the_next_sentence(url):
    text = "Do you really want to delete this board?"
    assert "Pinnwand" not in translate(url, text)[0]
    post(url, "learn", text="Do you want to delete this board?", translation="Möchtest du diese Pinnwand löschen?")
    assert "Pinnwand" in translate(url, text)[0]
    assert "Pinnwand" not in translate(url, text, memories=[])[0]


def test_concurrent_requests_and_a_file_get_what_each_would_alone(url):
    texts = [f"The {one} is {other} today." for one in ("shop", "road", "sky") for other in ("closed", "empty", "wet")]
    alone = [translate(url, text)[0] for text in texts]
    job = httpx2.post(f"{url}/api/files", data=EN_DE, files={"file": ("a.txt", "\n\n".join(texts).encode())}).json()
    with ThreadPoolExecutor(len(texts)) as pool:
        assert list(pool.map(lambda text: translate(url, text)[0], texts)) == alone
    assert httpx2.get(f"{url}/api/jobs/{job['id']}/result", timeout=300).text.split("\n\n") == alone
    assert "aujourd" in translate(url, texts[0], target="fr")[0]


def test_the_vendors_libraries(url):
    deepl = pytest.importorskip("deepl").DeepLClient("any", server_url=f"{url}/deepl/")
    libre = pytest.importorskip("libretranslatepy").LibreTranslateAPI(f"{url}/libretranslate")
    mmt, text = modernmt_client(url, "any"), "The folder is empty."
    assert "Ordner" in libre.translate(text, "en", "de")

    glossary = deepl.create_glossary("terms", "EN", "DE", {"folder": "Mappe"})
    options = {"source_lang": "EN", "target_lang": "DE", "glossary": glossary, "tag_handling": "xml"}
    assert "<b>Mappe</b>" in deepl.translate_text("The <b>folder</b> is empty.", **options).text

    id = mmt.memories.create("office").id
    mmt.memories.add(id, "en", "de", "The folder is full.", "Die Akte ist voll.")
    assert "Akte" in mmt.translate("en", "de", text, hints=[id]).translation
    mmt.memories.delete(id)


@pytest.mark.skipif("SOBITA_WEBLATE_PYTHON" not in os.environ, reason="needs a Python that has Weblate")
def test_weblate_keeps_its_glossary_in_step(url, tmp_path):
    script = Path(__file__).with_name("weblate_client.py")
    command = [os.environ["SOBITA_WEBLATE_PYTHON"], script, url, "any-key", "The folder %s is empty."]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stderr
    outputs = json.loads(done.stdout)
    assert all(text.count("%s") == 1 for texts in outputs.values() for text in texts)
    assert {name: re.findall("Ordner|Mappe|Akte", " ".join(texts)) for name, texts in outputs.items()} == {
        "modernmt": ["Ordner", "Mappe", "Akte"],
        "deepl": ["Ordner", "Mappe", "Akte"],
        "libretranslate": ["Ordner"] * 3,
        "apertium": ["Ordner"] * 3,
    }
    assert sum(one["name"].startswith("weblate") for one in httpx2.get(f"{url}/api/glossaries").json()) == 2


def test_a_kill_loses_no_correction_and_a_shutdown_is_clean(folder):
    with serve(folder) as (_, url):
        post(url, "learn", text="Last words", translation="Letzte Worte!", memory="last")
    with serve(folder) as (process, url):
        assert translate(url, "Last words") == ["Letzte Worte!"]
        httpx2.get(f"{url}/apertium/translate?q=hushhush&langpair=en|de", timeout=300).raise_for_status()
        lines = "\n\n".join(f"This hushhush file has the line {number}." for number in range(20_000))
        httpx2.post(f"{url}/api/files", data=EN_DE, files={"file": ("a.txt", lines.encode())}).raise_for_status()
        process.terminate()
        assert (process.wait(120), process.stderr.read()) == (0, "")
    stored = (file for file in folder.rglob("*") if file.is_file() and "models" not in file.parts)
    assert not any(b"hushhush" in file.read_bytes() for file in stored)
