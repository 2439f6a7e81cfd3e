"""Wall-clock time of one call."""

import time


def timed(function, *arguments):
    """The seconds that the call takes, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def seconds(function, *arguments) -> float:
    return timed(function, *arguments)[0]
