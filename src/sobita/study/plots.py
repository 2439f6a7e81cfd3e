"""The few kinds of plot that reports use. Labels are drawn as plain text, whatever they hold."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

FORMATS = ("svg", "png", "pdf")
COLOURS = ("#8a8f98", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
"""Grey for the baseline, then Okabe and Ito's colours, which colour-blind readers can tell apart."""

_INK = "#1b1f24"
_MARKERS = "osD^vP*"
_LONGEST_LABEL = 32
_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "grid.color": "#e3e5e8",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sobita",
    "text.parse_math": False,
}


class Bar(NamedTuple):
    label: str
    value: float
    colour: str = COLOURS[1]
    interval: tuple[float, float] | None = None


class Line(NamedTuple):
    values: Sequence[float]
    colour: str


def bars(title: str, rows: Sequence[Bar], format: str = "svg") -> bytes:
    """Horizontal bars from the top down, each with its value."""
    labels = [_printable(row.label) for row in rows]
    left, height = 0.3 + 0.09 * max(map(len, labels)), 0.5 + 0.36 * len(rows)
    with _plot(title, (left + 3.6, height), (left, 0.05), format) as (axes, file):
        axes.barh(range(len(rows)), [row.value for row in rows], 0.68, color=[row.colour for row in rows])
        ends = [max(row.value, *row.interval) if row.interval else row.value for row in rows]
        for y, (row, end) in enumerate(zip(rows, ends, strict=True)):
            if row.interval:
                axes.plot(row.interval, (y, y), color=_INK, linewidth=1.2)
            axes.annotate(f"{row.value:.1f}", (end, y), (4, 0), textcoords="offset points", va="center")
        axes.set_yticks(range(len(rows)), labels)
        axes.set(xlim=(0, 1.18 * max(ends) or 1), ylim=(len(rows) - 0.5, -0.6), xticks=[])
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(length=0)
    return file.getvalue()


def lines(title: str, across: str, ticks: Sequence[str], series: Mapping[str, Line]) -> bytes:
    """Gains and losses over evenly spaced `ticks`, as SVG."""
    with _plot(title, (6.4, 3.5), (0.55, 0.72), "svg") as (axes, file):
        for name, (values, colour) in series.items():
            axes.plot(values, color=colour, marker=_MARKERS[COLOURS.index(colour)], markersize=5, label=name)
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set_xlabel(across)
        axes.grid(axis="y")
        axes.axhline(0, color=_INK, linewidth=0.8, zorder=1)
        axes.legend()
    return file.getvalue()


@contextmanager
def _plot(
    title: str, size: tuple[float, float], margins: tuple[float, float], format: str
) -> Iterator[tuple[Any, io.BytesIO]]:
    """Axes to draw on, and the file that holds the plot afterwards. Sizes are in inches, margins left and bottom."""
    (width, height), (left, bottom) = size, margins
    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # a viewer's fonts draw SVG
        figure = Figure(size)
        axes = figure.add_axes((left / width, bottom / height, 1 - (left + 0.2) / width, 1 - (bottom + 0.35) / height))
        figure.text(0.1 / width, 1 - 0.22 / height, title, weight="bold", size=11)
        yield axes, file
        figure.savefig(file, format=format, dpi=150, metadata={"Date": None} if format == "svg" else None)


def _printable(label: str) -> str:
    label = "".join(character if character.isprintable() else " " for character in label)
    return label if len(label) <= _LONGEST_LABEL else "…" + label[1 - _LONGEST_LABEL :]
