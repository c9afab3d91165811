"""The speed of swarm search, RFE, SCARS and impact classification, each against a peer.

    python benchmarks/svm.py TABLE [--parts swarm,rfe,scars,impact]

Both sides get the same standardised rows, inner folds, cores and number of evaluations. The peers
run on all cores in joblib's worker processes, which are started before the timing.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from niapy.algorithms import Algorithm
from niapy.algorithms.basic import ArtificialBeeColonyAlgorithm, ParticleSwarmAlgorithm
from niapy.problems import Problem
from niapy.task import Task as NiapyTask
from scipy.io import wavfile
from sklearn.feature_selection import RFECV
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from timing import describe_machine, time_jobs

import sdp
import training
from baselines import SVMRFE, SVMSCARS, BeeColony, ParticleSwarm, SVMClassifier
from baselines.search.base import Search
from sdp import simulate
from sdp.model_selection import Folds, make_holdout_masks, make_inner_folds
from sdp.task import Task

SAMPLE_RATE = 48_000
# The throughput of the sorter that the impact paper cites.
SORTER_IMPACTS_PER_SECOND = 40


def report_times(title: str, jobs: dict[str, Callable[[], object]], round_count: int = 1) -> None:
    """Print the time of each job, and the speedup of ``ours`` over the fastest other one."""
    seconds = time_jobs(jobs, round_count)
    our_seconds = seconds.pop("ours")
    peer_times = ", ".join(f"{name} {time:.2f} s" for name, time in seconds.items())
    speedup = min(seconds.values()) / our_seconds
    print(f"{title}: {peer_times}; ours {our_seconds:.2f} s; {speedup:.1f}x", flush=True)


def make_folds(y: np.ndarray, groups: np.ndarray) -> Folds:
    """Return the inner folds that this project's estimators use."""
    return make_inner_folds(y, groups, Task.CLASSIFICATION, seed=0)


class CrossValidatedSVC(Problem):
    """The cross-validated error of an SVC as a niapy problem in log2 C and log2 gamma."""

    def __init__(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, n_jobs: int) -> None:
        defaults = SVMClassifier()
        super().__init__(2, *np.log2([defaults.C, defaults.gamma]).T)
        self.X = X
        self.y = y
        self.folds = make_folds(y, groups)
        self.n_jobs = n_jobs

    def _evaluate(self, point: np.ndarray) -> float:
        model = SVC(C=2 ** point[0], gamma=2 ** point[1] / (2 * self.X.shape[1]))
        return 1 - cross_val_score(model, self.X, self.y, cv=self.folds, n_jobs=self.n_jobs).mean()


def time_search(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray, search: Search, peer: Algorithm
) -> None:
    """Time ``search`` against ``peer``, with the same number of evaluations."""
    evaluation_count = search.count_evaluations(np.zeros(2), np.ones(2))

    def run_peer(n_jobs: int) -> None:
        peer.run(NiapyTask(CrossValidatedSVC(X, y, groups, n_jobs), max_evals=evaluation_count))

    jobs = {"niapy": partial(run_peer, -1), "ours": lambda: SVMClassifier(search).fit(X, y, groups)}
    if X.shape[1] < 100:
        jobs["niapy on one core"] = partial(run_peer, 1)
    title = f"{type(search).__name__}, {evaluation_count} evaluations, {X.shape[1]} variables"
    report_times(title, jobs)


def time_swarms(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
    """Time both swarm searches against niapy, on all channels and on 25."""
    few_channels = np.linspace(0, X.shape[1] - 1, 25).astype(int)
    for variables in (X, X[:, few_channels]):
        time_search(variables, y, groups, ParticleSwarm(), ParticleSwarmAlgorithm(10, seed=0))
        time_search(variables, y, groups, BeeColony(), ArtificialBeeColonyAlgorithm(16, seed=0))


def time_rfe(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
    """Time ``SVMRFE`` against scikit-learn's ``RFECV``."""
    peer = RFECV(SVC(kernel="linear"), step=1, cv=make_folds(y, groups), n_jobs=-1)
    jobs = {"RFECV": lambda: peer.fit(X, y), "ours": lambda: SVMRFE().fit(X, y, groups)}
    report_times(f"RFE, {X.shape[1]} variables", jobs)


def compute_svc_scores(X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each variable's squared weight in a linear SVC on ``rows``."""
    return np.sum(SVC(kernel="linear").fit(X[rows], y[rows]).coef_ ** 2, axis=0)


def run_peer_scars(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the variables that SCARS selects, with each SVM fitted by ``SVC``."""
    rng = np.random.default_rng(0)
    folds = make_folds(y, groups)
    subsets = [np.arange(X.shape[1])]
    accuracies = []
    for next_count in [*np.geomspace(X.shape[1], 1, 30).round().astype(int)[1:], 0]:
        selected = X[:, subsets[-1]]
        fold_accuracies = cross_val_score(SVC(kernel="linear"), selected, y, cv=folds, n_jobs=-1)
        accuracies.append(fold_accuracies.mean())
        if next_count in (0, selected.shape[1]):
            subsets.append(subsets[-1])
            continue
        masks = ~make_holdout_masks(y, groups, Task.CLASSIFICATION, 0.2, rng.integers(2**31), 50)
        scores = Parallel(-1)(delayed(compute_svc_scores)(selected, y, rows) for rows in masks)
        stability = np.mean(scores, axis=0) / np.std(scores, axis=0)
        probabilities = stability / stability.sum()
        subsets.append(rng.choice(subsets[-1], next_count, replace=False, p=probabilities))
    return subsets[np.argmax(accuracies)]


def time_scars(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
    """Time ``SVMSCARS`` against the same algorithm on ``SVC``."""
    jobs = {
        "plain SVC": lambda: run_peer_scars(X, y, groups),
        "ours": lambda: SVMSCARS().fit(X, y, groups),
    }
    report_times(f"SCARS, {X.shape[1]} variables", jobs, round_count=3)


def time_impacts() -> None:
    """Time reading, onset detection, features and classification of a simulated WAV file."""
    with tempfile.TemporaryDirectory() as directory:
        for label in simulate.KERNELS:
            Path(directory, label).mkdir()
            for seed in range(20):
                samples = simulate.simulate_impact_recording(
                    label, 0.03 * np.arange(1, 16), seed=seed
                )
                wavfile.write(Path(directory, label, f"{seed}.wav"), SAMPLE_RATE, samples)
        model = training.train(sdp.read(directory), "impact")
        path = Path(directory, "conveyor.wav")
        times = np.arange(1, 2401) / SORTER_IMPACTS_PER_SECOND
        wavfile.write(path, SAMPLE_RATE, simulate.simulate_impact_recording("sound", times))
        impact_count = len(sdp.read(path))
        seconds = time_jobs({"ours": lambda: model.predict(sdp.read(path), each_impact=True)})
    rate = impact_count / seconds["ours"]
    speedup = rate / SORTER_IMPACTS_PER_SECOND
    print(f"impact: {impact_count} impacts at {rate:.0f} per second; {speedup:.0f}x the sorter")


def main() -> None:
    """Run the selected parts on the SNV derivative of a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--parts", default="swarm,rfe,scars,impact")
    options = parser.parse_args()
    signals = sdp.read(options.table)
    X = StandardScaler().fit_transform(sdp.View("snv+d1").fit_transform(signals.values))
    _, y = np.unique(signals.y, return_inverse=True)
    # This starts joblib's workers.
    cross_val_score(SVC(), X[:, :9], y, n_jobs=-1)
    parts = {
        "swarm": partial(time_swarms, X, y, signals.groups),
        "rfe": partial(time_rfe, X, y, signals.groups),
        "scars": partial(time_scars, X, y, signals.groups),
        "impact": time_impacts,
    }
    print(f"{describe_machine()}; {len(signals)} scans")
    for name in options.parts.split(","):
        parts[name]()


if __name__ == "__main__":
    main()
