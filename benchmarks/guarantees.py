"""Term use on the terminology sets, and the fate of tags on the markup sets.

python benchmarks/guarantees.py DATA [terms|markup]
"""

import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lxml import etree
from sets import T5_SMALL, bleu, languages, records, sides, texts

from sobita import Translator
from sobita.core.records import Term
from sobita.store import Store

TAG = re.compile(r"<[^<>]+>")


def terms(data: Path, name: str) -> None:
    items, pair = records(data / name / "test.jsonl"), languages(name)
    plain = Translator(*pair, model=T5_SMALL)

    def with_own_terms(item: dict):
        glossary = Store.in_memory().glossary("terms", *pair, create=True)
        glossary.add_all(Term(term["source"], target) for term in item["terms"] for target in term["targets"])
        return Translator(*pair, model=plain.model, glossary=glossary).translate(item["source"])

    def folded(text: str) -> str:
        return " ".join(text.lower().replace("’", "'").split())

    with ThreadPoolExecutor(64) as pool:
        runs = {
            "without": plain.translate([item["source"] for item in items]),
            "with": list(pool.map(with_own_terms, items)),
        }
    for label, results in runs.items():
        outputs = texts(results)
        hits = [
            any(folded(target) in folded(output) for target in term["targets"])
            for item, output in zip(items, outputs, strict=True)
            for term in item["terms"]
        ]
        flagged = sum(problem.kind == "term" for result in results for problem in result.problems)
        print(
            f"{name} {label} terms: {100 * sum(hits) / len(hits):.2f} % of {len(hits)} as listed,",
            f"{flagged} flagged, BLEU {bleu(outputs, [item['reference'] for item in items]):.1f}",
        )


def wrapped(fragment: str) -> dict[str, str] | None:
    """The words within each `<g>`; None if the fragment is not well-formed."""
    try:
        root = etree.fromstring(f"<r>{fragment}</r>")
    except etree.XMLSyntaxError:
        return None
    return {element.get("id"): "".join(element.itertext()).strip().lower() for element in root.iter("g")}


def markup(data: Path, name: str) -> None:
    translator = Translator(*languages(name), model=T5_SMALL)

    def bare(lines: list[str]) -> list[str]:
        return [TAG.sub("", line) for line in lines]

    for part in ("test", "help", "words"):
        sources, references = sides(data / name / f"{part}.tsv")
        outputs = texts(translator.translate(sources))
        sound = sum(
            wrapped(output) is not None and Counter(TAG.findall(output)) == Counter(TAG.findall(source))
            for source, output in zip(sources, outputs, strict=True)
        )
        line = f"{name} {part}: {sound} of {len(sources)} well-formed with the source's tags"
        if part == "test":
            untagged = texts(translator.translate(bare(sources)))
            line += (
                f", BLEU {bleu(bare(outputs), bare(references)):.1f} ({bleu(untagged, bare(references)):.1f} untagged)"
            )
        pairs = [
            (words, (wrapped(output) or {}).get(id), words in TAG.sub("", output).lower())
            for output, reference in zip(outputs, references, strict=True)
            for id, words in (wrapped(reference) or {}).items()
        ]
        if part == "words":
            right, present = sum(words == found for words, found, _ in pairs), sum(there for *_, there in pairs)
            line += f", {right} of {len(pairs)} pairs wrap the reference's words, which the output has for {present}"
        print(line, flush=True)


if __name__ == "__main__":
    for kind, prefix in ((terms, "terminology"), (markup, "markup")):
        for language in ("de", "fr") if kind.__name__ in (sys.argv[2:] or [kind.__name__]) else ():
            kind(Path(sys.argv[1]), f"{prefix}.en-{language}")
