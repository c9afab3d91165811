"""Jobs on local processes and on a Dask cluster."""

import os
import signal
import sys

import pandas as pd
import pytest
from distributed import LocalCluster, get_worker
from simulated import FAST_PARAMETERS, simulate_spectra

from baselines import ShrinkageLDA
from sdp import Chain, InputError
from training import Recipe, compare
from training.comparison.metrics import collect_predictions
from training.comparison.parallel import map_jobs


def create_threaded_cluster(worker_count):
    return LocalCluster(
        n_workers=worker_count, threads_per_worker=1, processes=False, dashboard_address=None
    )


@pytest.mark.slow
def test_process_pool_gives_the_serial_predictions():
    serial, parallel = (
        compare(
            simulate_spectra(band=0.03), ["lda", "forest"], folds=2, jobs=count, **FAST_PARAMETERS
        )
        for count in (1, 2)
    )
    pd.testing.assert_frame_equal(collect_predictions(serial), collect_predictions(parallel))


@pytest.mark.extended
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_dask_cluster_gives_the_serial_predictions_after_a_worker_is_killed(tmp_path):
    marker_path, parent_pid = tmp_path / "killed", os.getpid()

    class CrashingLDA(ShrinkageLDA):
        def fit(self, X, y, groups=None):
            if os.getpid() != parent_pid and not marker_path.exists():
                marker_path.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(X, y, groups)

    class CrashingRecipe(Recipe):
        def build_chain(self, signals, **parameters):
            return Chain([CrashingLDA()])

    methods, signals = [CrashingRecipe("crashing"), "pls"], simulate_spectra(band=0.03)
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        distributed = compare(signals, methods, folds=2, cluster=cluster.scheduler_address)
    assert marker_path.exists()
    serial = compare(signals, methods, folds=2, jobs=1)
    pd.testing.assert_frame_equal(collect_predictions(distributed), collect_predictions(serial))


def test_dask_cluster_with_one_thread_runs_the_jobs():
    with create_threaded_cluster(worker_count=1) as cluster:
        results = map_jobs(
            lambda job: (job, get_worker().address), [1, 2], None, cluster.scheduler_address
        )
        (worker,) = cluster.workers.values()
        assert sorted(results) == [(1, worker.address), (2, worker.address)]


def test_dask_cluster_without_workers_raises(monkeypatch):
    monkeypatch.setattr("training.comparison.parallel._CONNECT_SECONDS", 1)
    cluster = create_threaded_cluster(worker_count=0)
    with cluster, pytest.raises(InputError, match="has no worker"):
        list(map_jobs(abs, [1], None, cluster.scheduler_address))
