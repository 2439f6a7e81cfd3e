"""Build a general English-Italian corpus from Debian 12 packages outside GNOME and KDE.

    python benchmarks/adaptation_corpus.py DATA WORK

Downloads the packages into WORK with apt-get, and writes WORK/corpus.tsv. A pair is left out if its source, or a
sentence of it, is in the dev or test set of DATA/gnome.en-it or DATA/kde.en-it, ignoring case and punctuation.
"""

import re
import struct
import subprocess
import sys
import zipfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import lxml.html

from sobita.core.errors import InputError
from sobita.core.records import Pair
from sobita.formats.documents.pairs import read_pairs

PACKAGES = """aegisub-l10n aptitude-common audacious-plugins-data audacity-data blender-data bluefish-data chromium-l10n
claws-mail-i18n cups-common darktable deluge-common e2fsprogs-l10n filezilla-common firefox-esr-l10n-en-gb
firefox-esr-l10n-it gajim geany-common geeqie-common git gnupg-l10n gpodder gramps grisbi-common grub-common
gutenprint-locales handbrake hexchat-common homebank-data hugin-data libc-l10n libgphoto2-l10n libreoffice-help-en-us
libreoffice-help-it libreoffice-l10n-it libvirt-l10n liferea-data lyx-common mc-data mousepad mypaint-data pidgin-data
poedit-common postgresql-15 postgresql-client-15 python3-django remmina-common rpm-i18n sylpheed-i18n synaptic
thunar-data thunderbird-l10n-en-gb thunderbird-l10n-it timeshift transmission-gtk util-linux-locales viking vlc-l10n
weechat-core wordpress-l10n wx3.2-i18n xfce4-panel xfce4-power-manager-data xfce4-settings xfce4-terminal xfe-i18n"""
MOZILLA_LINE = re.compile(r"^( +\.)?([\w.-]+) *= *(.*)$", re.MULTILINE)


def unpack(work: Path) -> Path:
    for package in PACKAGES.split():
        if not (work / "x" / package).exists():
            (work / "x" / package).mkdir(parents=True)
            subprocess.run(["apt-get", "download", package], cwd=work, check=True)
            subprocess.run(["dpkg-deb", "-x", next(work.glob(f"{package}_*.deb")), work / "x" / package], check=True)
    return work / "x"


def catalogues(root: Path):
    for path in sorted(root.rglob("*.mo")):
        if re.search(r"/it(_IT)?/|it_IT\.mo", str(path.relative_to(root))):
            try:
                yield from (row[:2] for row in read_pairs(path, "en", "it") if isinstance(row, Pair))
            except InputError as error:
                print(error, file=sys.stderr)


def matched(english: dict, italian: dict):
    return ((text, italian[key]) for key, text in english.items() if key in italian)


def office_help(root: Path):
    """The help pages are generated from catalogues, and a paragraph has the same id in each language."""

    def paragraphs(path):
        found = lxml.html.parse(path).xpath("//*[starts-with(@id, 'par_') or starts-with(@id, 'hd_')]")
        counts = Counter(element.get("id") for element in found)
        return {element.get("id"): element.text_content() for element in found if counts[element.get("id")] == 1}

    english = root / "libreoffice-help-en-us/usr/share/libreoffice/help/en-US"
    italian = root / "libreoffice-help-it/usr/share/libreoffice/help/it"
    for path in sorted(italian.rglob("*.html")):
        if (original := english / path.relative_to(italian)).exists():
            yield from matched(paragraphs(original), paragraphs(path))


def mozilla(root: Path):
    """The one-line messages of the language packs, against the British ones."""

    def messages(package, language):
        found = {}
        with zipfile.ZipFile(next((root / package).rglob("*.xpi"))) as archive:
            for name in (name for name in archive.namelist() if name.endswith((".ftl", ".properties"))):
                parent = ""
                for attribute, key, text in MOZILLA_LINE.findall(archive.read(name).decode()):
                    parent = parent if attribute else key
                    if "->" not in text:
                        text = re.sub(r"\{ *[$-]?([\w-]+)[^{}]*\}", lambda m: f"{{{m[1].replace('-', '_')}}}", text)
                        found[name.replace(f"/{language}/", "/"), parent, key] = text.replace("%S", "%s")
        return found

    for product in ("firefox-esr", "thunderbird"):
        yield from matched(messages(f"{product}-l10n-en-gb", "en-GB"), messages(f"{product}-l10n-it", "it"))


def chromium(root: Path):
    def messages(name):
        data = next((root / "chromium-l10n").rglob(name)).read_bytes()
        count = struct.unpack_from("<H", data, 8)[0]
        entries = struct.iter_unpack("<HI", data[12 : 12 + 6 * (count + 1)])
        texts = {id: data[start:end].decode(errors="replace") for (id, start), (_, end) in pairwise(entries)}
        return {id: re.sub(r"\$(\d)", r"%\1", text) for id, text in texts.items() if not re.search("[{\ufffd]", text)}

    return matched(messages("en-GB.pak"), messages("it.pak"))


def keys(text: str) -> set[str]:
    return {"".join(re.findall(r"[^\W_]", part.lower())) for part in [text, *re.split(r"(?<=[.!?]) ", text)]} - {""}


def main(data: Path, work: Path) -> None:
    files = [data / f"{domain}.en-it" / f"{part}.tsv" for domain in ("gnome", "kde") for part in ("dev", "test")]
    hidden = {key for file in files for line in file.read_text().splitlines() for key in keys(line.split("\t")[0])}
    root, pairs, overlap = unpack(work), {}, set()
    for reader in (catalogues, office_help, mozilla, chromium):
        before = len(pairs)
        for sides in reader(root):
            source, target = (" ".join(side.split()) for side in sides)
            if keys(source) & hidden:
                overlap.add(source)
            elif source != target and re.search("[a-z]{2}", source) and 0.5 < (len(target) + 9) / (len(source) + 9) < 2:
                pairs.setdefault(source, target)
        print(f"{reader.__name__}: {len(pairs) - before:,} pairs")
    (work / "corpus.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs.items()))
    words = sum(len(source.split()) for source in pairs)
    print(f"{len(pairs):,} pairs, {words:,} English words; {len(overlap)} sources left out for the dev and test sets")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
