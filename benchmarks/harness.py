"""Data loading, model caching and the command line of verdicts.py and robustness.py."""

import argparse
import os
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

import sdp
import training
from baselines.parallel import get_thread_count
from sdp.screening import drop_invalid_scans
from sdp.utils.progress import disable_progress
from training.data.provenance import compute_fingerprint

CACHE_VARIABLE = "SDP_BENCHMARK_CACHE"


def load_set(data_directory, name, **options):
    """Return the valid scans of the data set ``name``, read with ``options``."""
    path = next(data_directory.glob(f"*/{name}.csv*"))
    return drop_invalid_scans(sdp.read(path, **options))


def get_set_name(signals):
    """Return the name of the data set's file, without its extensions."""
    return Path(signals.source).name.split(".")[0]


def train_cached(signals, method):
    """Return a trained model, from the directory of ``--cache`` if it is there."""
    if CACHE_VARIABLE not in os.environ:
        return training.train(signals, method)
    file_name = f"{Path(method).stem}-{compute_fingerprint(signals)[:16]}.sdp"
    path = Path(os.environ[CACHE_VARIABLE], file_name)
    if not path.exists():
        training.save_model(training.train(signals, method), path)
    return training.load_model(path)


def run_jobs(function, jobs):
    """Call ``function`` on each tuple in ``jobs`` in parallel, and concatenate the tables."""

    def run_job(*arguments):
        with disable_progress():
            return function(*arguments)

    tables = Parallel(get_thread_count())(delayed(run_job)(*arguments) for arguments in jobs)
    return pd.concat(tables, ignore_index=True)


def run_parts(parts, description):
    """Parse the command line, and call the selected ``parts`` with the data and the method."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--cache", help="directory in which trained models are cached")
    options = parser.parse_args()
    if options.cache:
        # Worker processes inherit the environment.
        os.environ[CACHE_VARIABLE] = options.cache
    for name in options.parts.split(","):
        parts[name](options.data, options.method)
