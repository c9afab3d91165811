"""Scheduling of a comparison's jobs, in this process or on workers."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any

from sdp.base import get_step_tags, iterate_estimators
from sdp.signals import SignalSet
from sdp.utils.progress import track_progress
from training.cache import FitCache
from training.comparison.parallel import map_jobs
from training.comparison.trials import Job, JobResult, Trial, run_job
from training.data.provenance import compute_fingerprint

# Starting processes takes seconds, which a shorter run would not recover.
_MIN_PARALLEL_SECONDS = 30.0


def run_trials(
    jobs: list[Job], cache: FitCache | None, process_count: int | None, cluster: str | None
) -> tuple[dict[str, list[Trial]], dict[str, str]]:
    """Return the trials of the methods that succeeded on every split, and the others' errors."""
    paths, results = {}, {}
    if cache and jobs:
        data_key = compute_data_key(jobs[0].signals)
        paths = {job.key: cache.get_path(data_key, job.key, job.chain, job.split) for job in jobs}
        results = {key: cache.load(path) for key, path in paths.items()}
    pending = [job for job in jobs if results.get(job.key) is None]
    failures: dict[str, str] = {}
    outcomes = run_jobs(pending, process_count, cluster)
    for (method, fold), outcome in track_progress("Fits", outcomes, len(pending)):
        if isinstance(outcome, str):
            failures.setdefault(method, outcome)
            continue
        results[method, fold] = outcome
        if cache and outcome.is_complete:
            cache.save(paths[method, fold], outcome)
    trials: dict[str, list[Trial]] = {}
    for job in jobs:
        if job.method not in failures:
            trial = Trial.from_result(results[job.key], job.signals, job.split)
            trials.setdefault(job.method, []).append(trial)
    return trials, failures


def compute_data_key(signals: SignalSet) -> tuple[Any, ...]:
    """Return the part of a cache key that identifies ``signals``."""
    units = signals.x_unit, signals.y_unit, signals.joins
    return compute_fingerprint(signals), signals.metadata, units


def run_jobs(
    jobs: list[Job], process_count: int | None, cluster: str | None
) -> Iterator[tuple[tuple[str, int], JobResult | str]]:
    """Run the jobs. By default, the first split's time decides whether processes are started."""
    if not jobs or process_count or cluster:
        yield from map_jobs(run_job, jobs, process_count, cluster)
        return
    seconds, remaining_jobs = {}, []
    for job in jobs:
        # Fine-tuning takes gigabytes and every core, or the GPU, so such jobs run one at a time.
        if job.split.name == jobs[0].split.name or _fine_tunes(job):
            start_time = perf_counter()
            yield run_job(job)
            seconds[job.method] = perf_counter() - start_time
        else:
            remaining_jobs.append(job)
    # Longest first balances the load. It also makes workers import torch at once; joblib would
    # take a later import for a memory leak, and restart them.
    remaining_jobs.sort(key=lambda job: -seconds.get(job.method, 0))
    total_seconds = sum(seconds.get(job.method, 0) for job in remaining_jobs)
    process_count = None if total_seconds > _MIN_PARALLEL_SECONDS else 1
    yield from map_jobs(run_job, remaining_jobs, process_count, None)


def _fine_tunes(job: Job) -> bool:
    return any(get_step_tags(step).fine_tunes for step in iterate_estimators(job.chain))
