"""A thread pool for many small fits."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import scipy.linalg  # noqa: F401
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

# The controller finds only loaded libraries, and SciPy loads its own BLAS with scipy.linalg.
BLAS_POOLS = ThreadpoolController().select(user_api="blas")


def get_thread_count() -> int:
    """Return the number of cores, or the ``OMP_NUM_THREADS`` that joblib, Dask or the user set."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(limit)) if limit.isdecimal() else cpu_count()


@contextmanager
def open_thread_pool() -> Iterator[ThreadPoolExecutor]:
    """Yield a pool with a thread for each core, and limit BLAS to one thread meanwhile.

    Threads share the kernel matrices, and start a task in microseconds where joblib polls.
    """
    pool = ThreadPoolExecutor(get_thread_count())
    with BLAS_POOLS.limit(limits=1):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
