"""Timing of competing implementations."""

import os
import platform
import statistics
from collections.abc import Callable
from time import perf_counter


def time_jobs(jobs: dict[str, Callable[[], object]], round_count: int = 3) -> dict[str, float]:
    """Return each job's median seconds. Jobs are interleaved, so that load affects all equally."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(round_count):
        for name, job in jobs.items():
            start_time = perf_counter()
            job()
            seconds[name].append(perf_counter() - start_time)
    return {name: statistics.median(times) for name, times in seconds.items()}


def describe_machine() -> str:
    """Return the architecture, the core count and the Python version."""
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
