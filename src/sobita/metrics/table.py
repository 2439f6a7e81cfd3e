"""An evaluation as plain text."""

from collections.abc import Sequence

from sobita.metrics.evaluation import Estimate, Evaluation


def format_evaluation(evaluation: Evaluation) -> str:
    """A table with a block of lines for each system and domain, then a key and the signatures."""
    names = [name for name in evaluation.signatures if any(name in row.scores for row in evaluation.rows)]
    by_domain = any(row.domain for row in evaluation.rows)
    lines = [["", *names]]
    for row in evaluation.rows:
        if by_domain and row.system == evaluation.rows[0].system:
            lines += [[], [f"[{row.domain or 'all'}: {row.segments:,} segments]"]]
        cells = [_cells(row.scores[name]) if name in row.scores else {} for name in names]
        for label in dict.fromkeys(label for cell in cells for label in cell):
            lines.append([f"  {label}" if label else row.system, *(cell.get(label, "-") for cell in cells)])
    notes = [f"{evaluation.rows[0].segments:,} segments. ± is half the 95 % bootstrap interval. Lower TER is better."]
    if any(score.s_opt is not None for score in evaluation.rows[0].scores.values()):
        notes.append("Scores are means over runs. s_sel: deviation over test sets. s_opt: deviation between runs.")
    if len({row.system for row in evaluation.rows}) > 1:
        notes.append(f"p: the chance of so large a difference from {evaluation.rows[0].system} if neither is better.")
    shown = [name for name in names if not name.endswith("-word")]
    signatures = [f"{name}: {evaluation.signatures[name]}" for name in shown]
    return "\n".join([columns(lines), "", *notes, "", *signatures, f"resampling: {evaluation.resampling}"])


def columns(lines: Sequence[Sequence[str]]) -> str:
    """Cells in aligned columns, the first to the left and the others to the right. A line of one cell is a heading."""
    widths = [max(map(len, column)) for column in zip(*(line for line in lines if len(line) > 1), strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:], strict=True)])
        if len(line) > 1
        else "".join(line)
        for line in lines
    )


def format_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _cells(estimate: Estimate) -> dict[str, str]:
    cells = {"": f"{estimate.score:.1f} ± {(estimate.high - estimate.low) / 2:.1f}"}
    if estimate.s_opt is not None:
        cells["s_sel / s_opt"] = f"{estimate.s_sel:.1f} / {estimate.s_opt:.1f}"
    if estimate.p is not None:
        cells["p"] = format_p(estimate.p)
    return cells
