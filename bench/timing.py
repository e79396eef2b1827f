"""One rule for Neume and its peers: the best of the runs that fit in a budget."""

import sys
import time
from collections.abc import Callable


def best_seconds(work: Callable[[], object], budget_s: float = 2.0, warm_up: bool = False) -> float:
    """Runs `work` at least once, and again until `budget_s` is spent. On a GPU, `work` must wait for the device."""
    if warm_up:
        work()
    times: list[float] = []
    while not times or sum(times) < budget_s:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
