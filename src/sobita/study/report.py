"""A comparison as one HTML file that needs nothing else."""

import base64
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import NamedTuple

import jinja2
import numpy as np
import regex

from sobita.core.slots import SLOT
from sobita.metrics.evaluation import Estimate, Evaluation
from sobita.metrics.similarity import THRESHOLD
from sobita.metrics.table import format_p
from sobita.study import METHODS, plots
from sobita.study.findings import Findings
from sobita.study.forecast import duration
from sobita.study.neighbours import Neighbour
from sobita.study.trials import Results, Setup
from sobita.text.sentences import UNSPACED

_MOST_SEGMENTS = 1000
_WORD = regex.compile(rf"([{UNSPACED}]|[^\W{UNSPACED}]+)")
_COLOURS = dict(zip(METHODS, plots.COLOURS, strict=False))
_STARTS = {"generic": "from an empty memory", "retrieval": "from the whole memory"}


class Names(NamedTuple):
    """What the report calls its inputs. `test` and `terms` are empty if they were taken from the memory."""

    model: str
    memory: str
    test: str = ""
    terms: str = ""


class _Plot(NamedTuple):
    title: str
    address: str


def render(names: Names, setup: Setup, results: Results, nearest: Sequence[Neighbour], findings: Findings) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sobita.study", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "duration": duration,
        "p": format_p,
        "thousands": "{:,}".format,
        "marked": _marked,
        "readable": lambda bare: SLOT.sub("…", bare),
    }
    return environment.get_template("report.html").render(
        names=names,
        setup=setup,
        results=results,
        nearest=nearest,
        found=findings,
        methods={name: METHODS[name] for name in results.trials},
        starts=_STARTS,
        threshold=THRESHOLD,
        plots=_plots(findings),
        shown=_shown(findings),
        version=version("sobita"),
    )


def _plots(found: Findings) -> dict[str, _Plot]:
    drawn: dict[str, _Plot] = {}

    def bars(key: str, title: str, values: Mapping[str, Estimate | float]) -> None:
        rows = [
            plots.Bar(name, value.score, _COLOURS[name], (value.low, value.high))
            if isinstance(value, Estimate)
            else plots.Bar(name, value, _COLOURS[name])
            for name, value in values.items()
        ]
        drawn[key] = _Plot(title, _address(plots.bars(title, rows)))

    def lines(key: str, title: str, across: str, ticks: list[str], series: dict[str, plots.Line]) -> None:
        drawn[key] = _Plot(title, _address(plots.lines(title, across, ticks, series)))

    bars("quality", "BLEU", _column(found.evaluation, "BLEU"))
    if found.terminology:
        bars("terms", "Term hit rate, %", _column(found.evaluation, "terms"))
    bars("setup", "Set-up, seconds", {name: cost.setup_seconds for name, cost in found.costs.items()})
    bars("speed", "Segments a second, cold", {name: cost.segments_per_second for name, cost in found.costs.items()})
    bands = found.similarity.bands
    if gains := {
        name: plots.Line([band.bleu[name] - band.bleu["generic"] for band in bands], _COLOURS[name])
        for name in found.similarity.correlations
    }:
        ticks = [f"{band.label}\n({band.segments:,})" for band in bands]
        lines("similarity", "BLEU gained over generic", "similarity of the retrieved pair (segments)", ticks, gains)
    if found.sizes:
        bleu = {f"{int(size):,}": estimate.score for size, estimate in _column(found.sizes, "BLEU").items()}
        series = {"retrieval": plots.Line([score - bleu["0"] for score in bleu.values()], _COLOURS["retrieval"])}
        lines("size", "BLEU gained over generic", "pairs in the memory", list(bleu), series)
    if sessions := found.post_editing:
        series = {
            _STARTS[name]: plots.Line([p.bleu["learning"] - p.bleu["static"] for p in run.so_far], _COLOURS[name])
            for name, run in sessions.items()
        }
        ticks = [part.label for part in sessions["generic"].so_far]
        lines("post-editing", "BLEU gained by learning, on all segments so far", "segments edited", ticks, series)
    return drawn


def _column(evaluation: Evaluation, score: str) -> dict[str, Estimate]:
    return {row.system: row.scores[score] for row in evaluation.rows if row.domain is None}


def _address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _shown(found: Findings) -> list[tuple[int, float]]:
    """Segments with the best adapted method's gain on them. Of a large test set, an even choice over all gains."""
    scores = found.sentence_bleu
    adapted = found.best if found.best != "generic" else list(scores)[-1]
    gains = np.subtract(scores[adapted], scores["generic"])
    ranks = np.linspace(0, len(gains) - 1, min(len(gains), _MOST_SEGMENTS)).round().astype(int)
    return [(i, float(gains[i])) for i in sorted(np.argsort(gains)[ranks].tolist())]


def _marked(text: str, references: Sequence[str]) -> list[tuple[str, bool]]:
    """The text in pieces, and for each whether it is a word that no reference has."""
    known = {word for reference in references for word in _WORD.findall(reference)}
    return [(piece, i % 2 == 1 and piece not in known) for i, piece in enumerate(_WORD.split(text))]
