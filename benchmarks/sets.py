"""The evaluation sets, and scores on them."""

import gzip
import json
from pathlib import Path

import sacrebleu

T5_SMALL = "google-t5/t5-small"


def rows(path: Path) -> list[list[str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def sides(path: Path, count: int | None = None) -> tuple[list[str], list[str]]:
    pairs = rows(path)[:count]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def records(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def languages(name: str) -> list[str]:
    """`gnome.en-de` gives en and de."""
    return name.partition(".")[2].split("-")


def bleu(outputs: list[str], references: list[str]) -> float:
    return sacrebleu.corpus_bleu(outputs, [references]).score


def scores(outputs: list[str], references: list[str]) -> str:
    return f"{bleu(outputs, references):.2f} / {sacrebleu.corpus_chrf(outputs, [references]).score:.1f}"


def texts(translations) -> list[str]:
    return [translation.text for translation in translations]
