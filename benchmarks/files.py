"""What translating a file costs beyond translating its segments through the Python API.

    python benchmarks/files.py DATA [--model NAME] [--segments N] [--rounds N] [--threads N]

DATA is the folder that holds gnome.en-de/dev.tsv. Each round times both ways, in alternating order, with the model
already loaded. The file's time covers reading, checking, the journal and the atomic write. That part is also timed
by itself, with the translations known, since it is smaller than the noise of the rest.
"""

import argparse
import html
import io
import json
import os
import statistics
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from timing import seconds

from sobita import Translator
from sobita.bulk.files import translate_files
from sobita.bulk.job import Options
from sobita.core.records import Translation


def word(texts):
    body = "".join(f"<w:p><w:r><w:t>{html.escape(text)}</w:t></w:r></w:p>" for text in texts)
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    return packed.getvalue()


def files(texts):
    units = (f'<trans-unit id="{i}"><source>{html.escape(text)}</source></trans-unit>' for i, text in enumerate(texts))
    return {
        "po": "".join(f'msgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n\n' for text in texts).encode(),
        "xlf": f'<xliff version="1.2"><file source-language="en"><body>{"".join(units)}</body></file></xliff>'.encode(),
        "json": json.dumps({f"key{i}": text for i, text in enumerate(texts)}, indent=2).encode(),
        "md": "\n\n".join(texts).encode(),
        "docx": word(texts),
    }


class Known(dict):
    """A translator that has all its answers."""

    def stream(self, segments):
        return (self.get(text) or Translation(text, "copied") for text, _ in segments)

    def fingerprint(self):
        return ""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--segments", type=int, default=150)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    rows = (arguments.data / "gnome.en-de" / "dev.tsv").read_text(encoding="utf-8").splitlines()
    texts = list(dict.fromkeys(row.split("\t")[0] for row in rows))[: arguments.segments]
    translator = Translator("en", "de", model=arguments.model, threads=arguments.threads)
    known = Known(zip(texts, translator.translate(texts), strict=True))
    print("format\tAPI s\tfile s\tratio\tfile work alone")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SOBITA_HOME"] = folder  # the model is loaded; this keeps the journals out of the real cache
        for suffix, data in files(texts).items():
            path = Path(folder, f"input.{suffix}")
            path.write_bytes(data)
            direct = partial(translator.translate, texts)
            through_file = partial(
                translate_files,
                [path],
                str(path.with_stem("output")),
                make_translator=lambda source, target: translator,
                source="en",
                targets=["de"],
                options=Options(overwrite=True),
            )
            times = {direct: [], through_file: []}
            for number in range(arguments.rounds):
                for way in list(times)[:: -1 if number % 2 else 1]:
                    times[way].append(seconds(way))
            api, file = map(statistics.median, times.values())
            alone = seconds(partial(through_file, make_translator=lambda source, target: known))
            print(f"{suffix}\t{api:.3f}\t{file:.3f}\t{file / api:.3f}\t{alone / api:.1%}", flush=True)


if __name__ == "__main__":
    main()
