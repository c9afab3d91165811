"""The error of sdp-finetune and of its ablations, on the files' own folds.

    python benchmarks/finetune.py FILE... [--variants sdp-finetune,mlp] [--first-fold] [--jobs N]

Classification is scored by the error in percent, and regression by the RMSE. A variant is a name
from VARIANTS, or parameters such as "image_size=64;dot_size=4". Each fit is cached, so an
interrupted run resumes; empty the cache after changing the code.
"""

import argparse
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import torch
import yaml
from joblib import Memory, Parallel, delayed
from torch import nn

import sdp
from training import load_recipe
from training.data.dataset import make_dataset, make_training_loader
from training.densenet.network import convert_to_logits
from training.densenet.optimization import compute_annealing_factor, make_optimizer
from training.densenet.skip_path import SkipPath
from training.densenet.spectral_augmentation import SpectralAugmentation

VARIANTS = {
    "sdp-finetune": {},
    "no-skip": {"skip_weight": 0},
    "skip-only": {"control": "skip"},
    "bins": {"reduction": "bins"},
    "random-weights": {"weights": "random"},
    "no-augmentation": {"noise": 0},
    "mlp": {"control": "mlp"},
    "mlp-no-skip": {"control": "mlp", "skip_weight": 0},
    "mlp-bins": {"control": "mlp", "reduction": "bins"},
    "cnn-1d": {"control": "cnn"},
    "cnn-1d-no-skip": {"control": "cnn", "skip_weight": 0},
}


def build_control(kind, value_count, output_count):
    """Return a network with random initial weights that reads the values without an image."""
    if kind == "mlp":
        layers = [nn.Linear(value_count, 256), nn.GELU(), nn.Linear(256, 256), nn.GELU()]
        return nn.Sequential(*layers, nn.Linear(256, output_count))
    layers = [nn.Unflatten(1, (3, -1))]
    for inputs, outputs in [(3, 32), (32, 64), (64, 64)]:
        layers += [nn.Conv1d(inputs, outputs, 5, 2, 2), nn.BatchNorm1d(outputs), nn.GELU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * value_count // 24, output_count))


def train_control(kind, config, values, train):
    """Return a control, trained with the augmentation, optimizer and budget of ``config``."""
    torch.manual_seed(0)
    if train.classes is None:
        targets = (train.y[:, None] - train.y.mean()) / train.y.std()
        loss_function = nn.MSELoss()
    else:
        targets = train.y[:, None] == train.classes
        loss_function = nn.CrossEntropyLoss(label_smoothing=config.label_smoothing)
    dataset = make_dataset(values, targets, task="regression")
    loader = make_training_loader(dataset, config.batch_size, 1, config.min_epoch_steps)
    augmentation = SpectralAugmentation(config.mixup, config.noise)
    augmentation.fit(dataset.rows.values, dataset.rows.y)
    network = build_control(kind, values.shape[1], targets.shape[1])
    optimizer = make_optimizer(network.parameters(), config, is_fused=True)
    step_count = min(config.epochs * len(loader), config.max_steps)
    batches = (batch for _ in range(config.epochs) for batch in loader)
    for step, batch in zip(range(step_count), batches, strict=False):
        factor = compute_annealing_factor(step, step_count)
        optimizer.param_groups[0]["lr"] = config.learning_rate * factor
        batch_values, batch_targets = augmentation(batch.values, batch.y)
        optimizer.zero_grad()
        loss_function(network(convert_to_logits(batch_values)), batch_targets).backward()
        optimizer.step()
    return network.eval()


def predict_with_control(kind, config, values, train, test_values):
    """Return a control's predictions, with the skip path of ``config`` in classification."""
    inputs = convert_to_logits(torch.tensor(test_values).float())
    if kind == "skip":
        outputs = torch.zeros(len(inputs), len(train.classes))
    else:
        outputs = train_control(kind, config, values, train)(inputs).detach()
    if train.classes is None:
        return outputs.numpy()[:, 0] * train.y.std() + train.y.mean()
    skip_path = SkipPath(values.shape[1], len(train.classes))
    training_inputs = convert_to_logits(torch.tensor(values).float()).numpy()
    skip_path.fit(training_inputs, np.searchsorted(train.classes, train.y), config.skip_weight)
    return train.classes[skip_path(inputs, outputs).argmax(dim=1).numpy()]


def run_fold(path, fold, parameters):
    """Return the summed loss on one fold, its number of scans, and the seconds of the fit."""
    signals = sdp.read(path)
    train, test = signals[signals.folds != fold], signals[signals.folds == fold]
    start_time = perf_counter()
    chain = load_recipe("sdp-finetune").build_chain(train, **parameters)
    if "control" in parameters:
        steps = sdp.Chain(chain.steps[:-1])
        values = steps.fit_prepare(train.values, train.y, train.groups)
        predictions = predict_with_control(
            parameters["control"], chain.steps[-1], values, train, steps.prepare(test.values)
        )
    else:
        predictions = chain.fit(train.values, train.y, train.groups).predict(test.values)
    losses = (predictions - test.y) ** 2 if train.classes is None else predictions != test.labels
    return float(losses.sum()), len(test), perf_counter() - start_time


def parse_variant(text):
    """Return the parameters of a named variant, or of pairs such as ``lag=3;gain=20``."""
    if text in VARIANTS:
        return VARIANTS[text]
    pairs = (pair.split("=") for pair in text.split(";"))
    return {name: yaml.safe_load(value) for name, value in pairs}


def main():
    """Run the fits, and print a table of sets by variants."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--variants", default="sdp-finetune")
    parser.add_argument("--first-fold", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cache", default=".benchmark_cache")
    options = parser.parse_args()
    run_cached = Memory(options.cache, verbose=0).cache(run_fold)
    datasets = {path: sdp.read(path) for path in options.files}
    jobs = [
        (variant, path, fold)
        for variant in options.variants.split(",")
        for path, signals in datasets.items()
        for fold in range(1 if options.first_fold else signals.folds.max() + 1)
    ]
    results = Parallel(options.jobs, return_as="generator")(
        delayed(run_cached)(path, fold, parse_variant(variant)) for variant, path, fold in jobs
    )
    rows = []
    for (variant, path, fold), (loss, count, seconds) in zip(jobs, results, strict=True):
        print(f"{variant} {path.name} {fold}: {loss:.4g} / {count}, {seconds:.0f} s", flush=True)
        rows.append((variant, path, loss, count))
    totals = pd.DataFrame(rows, columns=["variant", "path", "loss", "count"])
    totals = totals.groupby(["path", "variant"], sort=False).sum()
    table = (totals["loss"] / totals["count"]).unstack(sort=False)
    for path, signals in datasets.items():
        table.loc[path] = (
            np.sqrt(table.loc[path]) if signals.classes is None else 100 * table.loc[path]
        )
    table.index = [path.name.split(".")[0] for path in table.index]
    table.loc["mean"] = table.mean()
    print(table.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
