"""Timing a call, and its peak memory, in a process of its own."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from statistics import median
from typing import Any

REPEATS = 5


@dataclass(frozen=True)
class Run:
    """The median time of a call, how far it raised the peak memory, and what it returned."""

    seconds: float
    megabytes: float
    answer: Any


def peak_bytes() -> int:
    """This process's peak memory so far."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def in_fresh_process(work: Callable[..., Any], *arguments: Any) -> Any:
    """A child starts from its parent's peak memory, so large data are made in one too."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def timed(call: Callable[[], Any], repeats: int = REPEATS) -> Run:
    """The memory is the first call's, since later ones may reuse what it freed."""
    before, times, added = peak_bytes(), [], []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - started)
        added.append(peak_bytes() - before)
    return Run(median(times), added[0] / 1e6, answer)
