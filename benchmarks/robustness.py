"""Changed scales, failed measurements, rare classes and missing specimen ids, on real data.

    python benchmarks/robustness.py DATA [--method auto] [--parts scale,invalid,claims,repeats]

DATA holds the directories classify and regress. With --cache DIR, trained models are cached there
and shared with verdicts.py.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from harness import get_set_name, load_set, run_jobs, run_parts, train_cached

import sdp
import training
from sdp.screening import ScanScreen, drop_invalid_scans, find_invalid_scans
from training.comparison.metrics import compute_results

# (gain, offset). The offset is a fraction of the training scans' median range.
SCALE_CHANGES = [
    (1, 0),
    (0.5, 0),
    (0.8, 0),
    (1.2, 0),
    (2, 0),
    (100, 0),
    (1, -0.1),
    (1, 0.03),
    (1, 0.2),
]
BARK_SETS = [
    f"bark-{side}-{device}" for side in ("inner", "outer") for device in ("asd", "nirscan")
]


def score_scale_changes(signals, method, fold):
    """Predict ``fold`` after each of ``SCALE_CHANGES``, and return a row for each scan."""
    train = signals[signals.folds != fold]
    test = signals[signals.folds == fold]
    model = train_cached(train, method)
    span = np.median(np.ptp(train.values, axis=1))
    tables = []
    for gain, offset in SCALE_CHANGES:
        try:
            table = model.predict(replace(test, values=gain * test.values + offset * span))
        except sdp.InputError:
            table = pd.DataFrame({"prediction": "", "verdict": "rejected"}, range(len(test)))
        is_identified = table["verdict"] == "identified"
        is_error = table["prediction"] != test.labels
        columns = {
            "set": get_set_name(signals),
            "change": f"{offset:+}" if offset else f"x{gain}",
            "error": is_error,
            "identified": is_identified,
            "falsely identified": is_identified & is_error,
            "rejected": table["verdict"] == "rejected",
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def measure_scale(data_directory, method):
    """Print the rates of errors and of false identifications after each scale change."""
    sets = [
        drop_invalid_scans(sdp.read(path)) for path in sorted(data_directory.glob("classify/*"))
    ]
    jobs = [
        (signals, method, fold)
        for signals in sets
        for fold in np.unique(signals.folds)
        if fold >= 0
    ]
    rates = 100 * run_jobs(score_scale_changes, jobs).groupby(["set", "change"], sort=False).mean()
    for name, column in rates.items():
        print(f"{name}, in percent:", column.unstack(sort=False).round(1).to_string(), sep="\n")
    false_rates = rates["falsely identified"].unstack()
    print(f"Largest rise: {false_rates.sub(false_rates['x1'], axis=0).max(axis=None):.2f} points")
    print(f"Mean error on unchanged scans: {rates['error'].unstack()['x1'].mean():.2f}%")


def simulate_failures(values, rng):
    """Return a corrupted copy of ``values`` for each kind of failed measurement."""
    spans = np.ptp(values, axis=1, keepdims=True)
    channel_count = values.shape[1]
    dropout = values.copy()
    dropout[:, 4 * channel_count // 10 : 6 * channel_count // 10] = 0
    return {
        "blank": rng.normal(0, 1e-3, values.shape) * spans,
        "saturated": np.minimum(values, np.quantile(values, 0.8, axis=1, keepdims=True)),
        "dropout": dropout,
        "noise": rng.normal(values.mean(), values.std(), values.shape),
    }


def measure_invalid(data_directory, method):
    """Print the real scans that are invalid, and the detection rate of simulated failures."""
    rng = np.random.default_rng(0)
    detected = []
    scan_count = 0
    for path in sorted([*data_directory.glob("classify*/*"), *data_directory.glob("regress*/*")]):
        signals = sdp.read(path)
        reasons = find_invalid_scans(signals)
        scan_count += len(signals)
        for name, reason in zip(
            signals.samples[reasons != ""], reasons[reasons != ""], strict=True
        ):
            print(f"{get_set_name(signals)}: {name} is {reason}")
        screen = ScanScreen.from_references(signals, is_waveform=False)
        axis = signals.axis
        failures = simulate_failures(rng.permutation(signals.values)[:40], rng)
        flags = {
            kind: screen.find_reasons(rows, axis, axis) != "" for kind, rows in failures.items()
        }
        detected.append(pd.DataFrame(flags))
    print(f"{scan_count} real scans. Simulated failures detected:")
    print(pd.concat(detected).mean().round(3).to_string())


def score_claims(signals, method, label, tree_count, fold):
    """Keep ``tree_count`` trees of one class, and claim that class for every test scan."""
    is_rare = signals.labels == label
    trees = np.random.default_rng(fold).permutation(np.unique(signals.specimens[is_rare]))
    is_train = np.where(
        is_rare, np.isin(signals.specimens, trees[:tree_count]), signals.folds != fold
    )
    test = signals.take(~is_train)
    claims = train_cached(signals.take(is_train), method).predict(test, claimed=label)["claim"]
    return pd.DataFrame(
        {
            "set": get_set_name(signals),
            "trees": tree_count,
            "claim": np.where(test.labels == label, "true", "false"),
            "disagrees": claims == "disagrees",
        }
    )


def measure_claims(data_directory, method):
    """Print how often true and false claims are contradicted, by count of reference trees."""
    jobs = [
        (signals, method, label, tree_count, index % 5)
        for signals in (
            load_set(data_directory, name) for name in ("bark-inner-asd", "bark-inner-nirscan")
        )
        for tree_count in (1, 2, 3, 5, 7)
        for index, label in enumerate(signals.class_rows)
        if tree_count < len(set(signals.specimens[signals.labels == label]))
    ]
    rates = run_jobs(score_claims, jobs).groupby(["set", "claim", "trees"])["disagrees"].mean()
    print("Claims that are contradicted, in percent:", (100 * rates.unstack()).round(1), sep="\n")


def score_grouping(signals, method, shuffle):
    """Return the accuracy with given, inferred and no specimens, on shuffled labels or not."""
    signals = replace(signals, folds=None)
    if shuffle:
        labels = signals.labels[np.unique(signals.groups, return_index=True)[1]]
        signals = replace(
            signals, labels=np.random.default_rng(0).permutation(labels)[signals.groups]
        )
    anonymous = replace(signals, specimens=None, samples=np.arange(len(signals)), annotations={})
    cases = {
        "ids": signals,
        "no ids or names": anonymous,
        "--independent": replace(anonymous, independent=True),
    }
    row = {"set": get_set_name(signals), "shuffled labels": shuffle}
    for name, case in cases.items():
        row[name] = 100 * compute_results(training.compare(case, [method], jobs=1))["accuracy"][0]
    return pd.DataFrame([row])


def measure_repeats(data_directory, method):
    """Print the leakage that missing specimen ids cause."""
    jobs = [(load_set(data_directory, name), method, False) for name in BARK_SETS]
    jobs.append((load_set(data_directory, BARK_SETS[0]), method, True))
    print("Accuracy in percent:", run_jobs(score_grouping, jobs).round(1).to_string(), sep="\n")


if __name__ == "__main__":
    parts = {
        "scale": measure_scale,
        "invalid": measure_invalid,
        "claims": measure_claims,
        "repeats": measure_repeats,
    }
    run_parts(parts, __doc__)
