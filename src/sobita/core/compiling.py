"""How hot loops are compiled: once for each machine, and free of the interpreter's lock."""

from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")
