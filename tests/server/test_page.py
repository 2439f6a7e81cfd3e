"""The web page, in Chromium."""

import base64
import http.server
import threading

import pytest

from sobita.core.records import Pair, Term

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)

MARKUP = "<img src=x onerror=document.title=1><b>bold</b>"
PO = """msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"

msgid "open the file"
msgstr ""

msgid "one red file"
msgid_plural "%d red files"
msgstr[0] ""
msgstr[1] ""
"""
DROP = """([name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0))], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def shop(service):
    service.store.memory("shop", "en", "de", create=True).add(Pair("open the red folder", "roten Ordner öffnen"))
    service.store.glossary("shop", "en", "de", create=True).add(Term("folder", "Mappe"))


def visit(page, view="translate"):
    page.goto(f"/#{view}")
    shown = page.locator(f"[data-view={view}]")
    expect(shown).to_be_visible()
    return shown


def translate(page, text):
    page.get_by_label("Text to translate").fill(text)
    page.keyboard.press("Control+Enter")


def editor(page, number):
    return page.get_by_label(f"Translation of segment {number}")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def drop(page, name, text):
    page.evaluate(DROP, [name, base64.b64encode(text.encode()).decode()])


def downloaded(page, within, button):
    with page.expect_download() as download:
        press(within, button)
    return download.value.path().read_text(encoding="utf-8")


def test_both_outputs_are_shown_with_what_shaped_them(page, shop):
    visit(page)
    translate(page, "open the folder\n\nRed file.")
    expect(page.get_by_role("textbox", name="Translation", exact=True)).to_have_value("öffne den Mappe\n\nrote Datei.")
    first = page.locator(".segment").first
    for part, text in {
        "del": "Ordner",
        "ins": "Mappe",
        ".terms": "folder → Mappe",
        ".from": "85% match in shop",
    }.items():
        expect(first.locator(part)).to_have_text(text)
    page.get_by_role("combobox", name="Glossary").select_option("None")
    expect(editor(page, 1)).to_have_value("öffne den Ordner")


def test_a_correction_by_keyboard_is_learned_and_updates_the_segments_below(page, service):
    visit(page)
    translate(page, "open the file\n\nred test\n\nopen the file")
    expect(editor(page, 3)).to_have_value("öffne den Datei")
    editor(page, 2).fill("unconfirmed")
    page.get_by_label("Text to translate").focus()
    for _ in range(5):  # two buttons, the output, its button
        page.keyboard.press("Tab")
    expect(editor(page, 1)).to_be_focused()
    page.keyboard.press("Control+A")
    page.keyboard.type("Datei auf")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".badge")).to_have_text(["Learned", "Edited", "Updated"])
    expect(editor(page, 3)).to_have_value("Datei auf")
    assert list(service.store.memory("corrections", "en", "de")) == [Pair("open the file", "Datei auf")]
    expect(editor(page, 2)).to_have_value("unconfirmed")
    page.keyboard.press("Escape")
    expect(editor(page, 2)).to_have_value("rote Test")


def test_a_dropped_file_is_downloaded_with_its_edits(page):
    visit(page)
    drop(page, "broken.json", "{")
    expect(page.locator(".notice.failed")).to_contain_text("broken.json")
    drop(page, "app.po", PO)
    expect(editor(page, 1)).to_have_value("öffne den Datei")
    assert 'msgstr "öffne den Datei"' in downloaded(page, page, "Download")
    editor(page, 1).fill("Datei auf")
    editor(page, 3).fill("%d rote Dateien")
    press(page, "Close the file")
    press(page.get_by_role("dialog", name="Discard your edits?"), "Cancel")
    edited = downloaded(page, page, "Download")
    assert 'msgstr "Datei auf"' in edited and 'msgstr[1] "%d rote Dateien"' in edited
    press(page, "Close the file")
    expect(page.get_by_label("Text to translate")).to_be_focused()


@pytest.mark.parametrize(("kind", "entry", "format"), [("memories", "pair", "TMX"), ("glossaries", "term", "TBX")])
def test_import_search_edit_and_export(page, kind, entry, format):
    view, dialog = visit(page, kind), page.get_by_role("dialog")
    rows = view.locator(".entries .entry")
    drop(page, "shop.csv", "en;de\n" + "".join(f"word {n};Wort {n}\n" for n in range(60)) + "open;öffnen\nlone;\n")
    press(dialog, "Import")
    expect(page.locator(".notice")).to_contain_text(f"61 {entry}s added, 1 skipped")
    expect(rows).to_have_count(50)
    press(view, "Show more")
    expect(rows).to_have_count(61)

    view.get_by_label("Search").fill("ÖFF")
    expect(rows).to_have_count(1)
    rows.get_by_label("Translation").fill("auf")
    page.keyboard.press("Control+Enter")
    expect(rows.get_by_role("button", name="Save")).to_be_hidden()
    for label, text in {"Source text": "red", "Translation": "rot"}.items():
        view.get_by_label("New entry").get_by_label(label).fill(text)
    press(view, "Add")
    expect(view.locator(".heading")).to_contain_text(f"62 {entry}s")
    press(rows.first, "Remove the entry")
    expect(view.locator(".heading")).to_contain_text(f"61 {entry}s")
    press(page, "Undo")
    expect(view.locator(".heading")).to_contain_text(f"62 {entry}s")

    press(view, "Export")
    dialog.get_by_label("Format").select_option(format)
    exported = downloaded(page, dialog, "Export")
    assert ">auf<" in exported and ">rot<" in exported and "öffnen" not in exported
    press(view, "Rename")
    dialog.get_by_label("Name").fill("store")
    page.keyboard.press("Enter")
    press(view, "Delete")
    press(page.get_by_role("dialog", name="Delete store?"), "Delete")
    expect(view.get_by_text(f"No {kind} yet")).to_be_visible()


def test_markup_in_memories_and_file_names_shows_as_text(page, service):
    service.store.memory(MARKUP, "en", "de", create=True).add(Pair(f"open the {MARKUP}", MARKUP))
    service.store.glossary(MARKUP, "en", "de", create=True).add(Term("close", MARKUP))
    for kind in ("memories", "glossaries"):
        view = visit(page, kind)
        expect(view.locator(".heading h2")).to_have_text(MARKUP)
        expect(view.locator(".entries").get_by_label("Translation")).to_have_value(MARKUP)
    view, name = visit(page), MARKUP.partition("<b>")[0]
    drop(page, f"{name}.exe", "x")
    expect(page.locator(".notice")).to_contain_text(name)
    drop(page, f"{name}.txt", f"close the {MARKUP}")
    expect(view.locator(".heading h2")).to_have_text(f"{name}.txt")
    for part in (".source", ".generic", ".match .text >> nth=1", ".from", ".terms"):
        expect(view.locator(part)).to_contain_text(MARKUP)
    assert (page.title(), page.locator("main img, main b:text('bold')").count()) == ("sobita", 0)


def test_a_key_is_asked_for_and_a_reading_one_cannot_change_anything(page, service, shop):
    key = service.store.keys.create("reader", unlimited=True)
    page.goto("/#memories")
    for given in ("wrong", key):
        page.get_by_label("Key", exact=True).fill(given)
        page.keyboard.press("Enter")
        if given != key:
            expect(page.get_by_role("alert")).to_have_text("The API key is not valid")
    view = page.locator("[data-view=memories]")
    expect(view.locator(".entries").get_by_label("Translation")).not_to_be_editable()
    expect(view.locator(".stored").get_by_role("button")).to_have_text(["Export"])


def test_a_phone_in_the_dark_with_arabic(page, service, shop):
    service.models.offer("en", "ar", "fake")
    page.set_viewport_size({"width": 360, "height": 720})
    page.emulate_media(color_scheme="dark")
    visit(page).get_by_role("combobox", name="To").select_option("Arabic")
    translate(page, "open the folder " + "x" * 200)
    expect(editor(page, 1)).to_have_css("direction", "rtl")
    expect(page.locator(".source .text")).to_have_css("direction", "ltr")
    for view in ("translate", "memories", "glossaries"):
        visit(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("html")).to_have_css("background-color", "rgb(16, 21, 21)")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(244, 246, 246)")


def test_another_sites_page_can_neither_read_nor_write(browser, url, service):
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other, browser.new_context() as context:
        threading.Thread(target=other.serve_forever, args=[0.01], daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{other.server_port}")
        page.evaluate(
            """(url, body = new URLSearchParams("name=x")) => Promise.allSettled([
                fetch(`${url}/api/memories`),
                fetch(`${url}/modernmt/memories`, { method: "POST", mode: "no-cors", body }),
                Object.assign(new Image(), { src: `${url}/apertium/translate?q=a&langpair=en|de` }).decode(),
            ])""",
            url,
        )
        other.shutdown()
    answered = [sample for sample in service.metrics.requests.collect()[0].samples if sample.name.endswith("total")]
    assert [sample.labels["status"] for sample in answered] == ["403"] * 3
    assert service.store.memories.titles() == []
