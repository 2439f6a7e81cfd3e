"""Word alignment. `aligner.align` is the entrance; importing it loads numba."""

METHODS = ("agreement", "grow-diag-final-and", "intersection")
