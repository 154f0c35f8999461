"""How the Python benchmarks time a GPU library."""

import math
import time
from collections.abc import Callable
from typing import Any


def seconds_per_call(call: Callable[[], object], wait: Callable[[Any], object], calls: int) -> float:
    """Queues `calls` calls, and waits once."""
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    wait(result)
    return (time.perf_counter() - start) / calls


def best_seconds(call: Callable[[], object], wait: Callable[[Any], object]) -> float:
    """The best of three warm batches of eight calls, as for Weft. Next to a slow call one wait costs nothing."""
    seconds_per_call(call, wait, 1)
    best = math.inf
    for calls in (1, 8, 8, 8):
        best = min(best, seconds_per_call(call, wait, calls))
        if best > 1e-2 / calls:
            break
    return best
