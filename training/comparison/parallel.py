"""Parallel execution of jobs, in local processes or on a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from threading import Thread

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError

from sdp.exceptions import InputError
from sdp.utils.progress import disable_progress
from training.runtime import raise_gc_threshold

_CONNECT_SECONDS = 10


def map_jobs[Job, Result](
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    process_count: int | None,
    cluster: str | None,
) -> Iterator[Result]:
    """Yield the result of ``function`` for each job, in the order of completion.

    Args:
        function: A picklable function of one job.
        jobs: Its arguments.
        process_count: The number of local processes, by default one for each core. joblib divides
            the cores among their BLAS and torch threads.
        cluster: The address of a Dask scheduler, whose workers then run the jobs instead.

    Raises:
        InputError: A worker was killed, or the cluster is unreachable or has no worker.
    """
    if cluster:
        yield from _run_on_cluster(function, jobs, cluster)
        return
    process_count = min(process_count or cpu_count(), len(jobs))
    if process_count in (0, 1):
        yield from map(function, jobs)
        return
    with parallel_config("loky", initializer=_initialize_worker, initargs=(os.getpid(),)):
        try:
            parallel = Parallel(
                process_count, return_as="generator_unordered", batch_size=1, pre_dispatch="all"
            )
            yield from parallel(delayed(_call_without_progress)(function, job) for job in jobs)
        except TerminatedWorkerError as error:
            raise InputError(
                "A worker was killed, probably because it ran out of memory. "
                "Run again with `jobs=1`."
            ) from error


def _run_on_cluster[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Iterator[Result]:
    """Submit the jobs to Dask directly; joblib runs them locally if a cluster has one thread."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError("A cluster needs Dask. Install sdp-spectra[dask].") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        # Dask would traverse and rebuild a job that is passed as an argument.
        tasks = [partial(_call_without_progress, function, job) for job in jobs]
        futures = as_completed([client.submit(task, pure=False) for task in tasks])
        try:
            # An adaptive cluster starts its workers only once it has tasks.
            if jobs:
                client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The Dask scheduler at {address} has no worker after {_CONNECT_SECONDS} s. "
                f"Start one with 'dask worker {address}'."
            ) from error
        try:
            for future in futures:
                yield future.result()
        except KilledWorker as error:
            raise InputError(
                f"A job repeatedly killed its Dask worker at {address}. "
                "Increase the workers' memory limit."
            ) from error


def _call_without_progress[Job, Result](function: Callable[[Job], Result], job: Job) -> Result:
    with disable_progress():
        return function(job)


def _initialize_worker(parent_pid: int) -> None:
    raise_gc_threshold()
    # Only on POSIX is a worker a direct child of the run, and reparented when the run dies.
    if os.name == "posix":
        Thread(target=_exit_when_orphaned, args=(parent_pid,), daemon=True).start()


def _exit_when_orphaned(parent_pid: int) -> None:
    """Poll the parent, since the workers of a killed run would otherwise keep their memory."""
    while os.getppid() == parent_pid:
        time.sleep(1)
    os._exit(1)
