"""Word documents: a zip of XML parts, of which those that hold text are translated and the rest copied."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping

from sobita.core.errors import InputError
from sobita.formats import xml
from sobita.formats.documents.contract import Document, Spot
from sobita.formats.documents.docx_part import Part
from sobita.formats.limits import open_zip

_TEXT_PART = re.compile(r".*wordprocessingml\.(?:document\.main|template\.main|header|footer|footnotes|endnotes)\+xml")
_CONTENT_TYPES = "[content_types].xml"


class Docx(Document):
    suffixes = (".docx", ".dotx")

    def _decode(self) -> None:
        self.text = ""  # each part has its own

    def read(self) -> Iterator[Spot]:
        self._parts: dict[str, Part] = {}
        with open_zip(self.data, self.name) as archive:
            names = {name.lower(): name for name in archive.namelist()}
            types = (
                xml.parse(self._unpacked(archive, names[_CONTENT_TYPES]), self.name) if _CONTENT_TYPES in names else ()
            )
            listed = [part.get("PartName", "") for part in types if _TEXT_PART.fullmatch(part.get("ContentType", ""))]
            for wanted in ("word/document.xml", *listed):
                name = names.get(wanted.lstrip("/").lower())
                if name and name not in self._parts:
                    self._parts[name] = Part(self._unpacked(archive, name), f"{self.name}: {name}")
        if not self._parts:
            raise InputError(f"{self.name} is not a Word document")
        return (spot for part in self._parts.values() for spot in part.spots)

    def write(self, translations: Mapping[int, str], *, marks: bool = True) -> bytes:
        if not self.changed(translations):
            return self.data
        written, first = {}, 0
        for name, part in self._parts.items():
            own = {i: translations[first + i] for i in range(len(part.units)) if first + i in translations}
            part.target = self.target
            written[name] = part.write(own)
            first += len(part.units)
        output = io.BytesIO()
        with open_zip(self.data, self.name) as archive, zipfile.ZipFile(output, "w") as copy:
            for member in archive.infolist():
                copy.writestr(member, written.get(member.filename) or self._unpacked(archive, member.filename))
        return output.getvalue()

    def _unpacked(self, archive: zipfile.ZipFile, name: str) -> bytes:
        try:
            return archive.read(name)
        except (ValueError, RuntimeError) as error:  # a bad offset, a password or an unknown compression
            raise zipfile.BadZipFile(error) from error
