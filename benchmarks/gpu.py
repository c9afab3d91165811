"""Check that a GPU agrees with the CPU and a CUDA graph with eager steps, and time training.

    python benchmarks/gpu.py [--epochs 150] [--parts checks,peer,graph,eager,compiled]

The timed run is the paper's, with 2,250 images per epoch, on simulated data. Each trainer first
runs one untimed epoch. The peer is Lightning and timm on PNG files, with loader processes on all
cores. The exit status is 1 if a check fails.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import timm
import torch
from lightning import LightningModule, Trainer
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

from sdp import DotPattern, simulate
from sdp.patterns.renderer import BANDED_PATTERN
from training import DenseNetClassifier, load_model, load_recipe, save_model, train
from training.densenet.log_filters import filter_lightning_logs

COPY_COUNT = 15
CLASS_COUNT = 5
OUR_PARAMETERS = {
    "graph": {"cuda_graph": True},
    "eager": {"cuda_graph": False},
    "compiled": {"cuda_graph": True, "compiled": True},
}


class PeerModule(LightningModule):
    """A plain timm DenseNet121 on images."""

    def __init__(self):
        super().__init__()
        self.network = timm.create_model(
            "densenet121.ra_in1k", pretrained=True, num_classes=CLASS_COUNT
        )

    def training_step(self, batch, batch_idx):
        """Return the cross-entropy of a batch."""
        images, y = batch
        return torch.nn.functional.cross_entropy(self.network(images), y)

    def configure_optimizers(self):
        """Return the paper's optimizer."""
        return torch.optim.SGD(self.parameters(), lr=0.01, momentum=0.9)


def iterate_device_differences(device, directory):
    """Yield each check's name, the difference between ``device`` and the CPU, and its tolerance."""
    values = torch.rand(64, 144, generator=torch.Generator().manual_seed(0))
    for name, pattern in {"classic": DotPattern(), "banded": BANDED_PATTERN}.items():
        expected = pattern.render(values).float()
        actual = pattern.render(values.to(device)).cpu().float()
        is_different = (expected - actual).abs() > 0.5
        yield f"{name} pattern, fraction of pixels", is_different.float().mean(), 1e-3
    signals = simulate.wood_ftir(spots=1)
    path = directory / "model.sdp"
    for method in ("sdp-finetune", "sdp-paper", "sdp-densenet"):
        save_model(train(signals, method, epochs=2, accelerator=device), path)
        expected = load_model(path, device="cpu").chain.predict_proba(signals.values)
        actual = load_model(path, device=device).chain.predict_proba(signals.values)
        yield f"{method}, probabilities", np.abs(expected - actual).max(), 1e-2


def iterate_graph_differences(device):
    """Yield each check's name, the weights' difference with and without a graph, and its tolerance.

    The fits include noise, the frozen normalisation phase, a short last batch and validation.
    """
    signals = simulate.wood_ftir(spots=1)
    for method in ("sdp-finetune", "sdp-paper"):
        graph, eager = (
            load_recipe(method)
            .build_chain(signals, epochs=4, accelerator=device, cuda_graph=cuda_graph)
            .fit(signals.values, signals.y, signals.groups)
            .steps_[-1]
            .network_
            for cuda_graph in (True, False)
        )
        difference = max(np.abs(graph[name] - eager[name]).max() for name in graph)
        yield f"{method}, weights of a graph and of eager steps", difference, 0.0


def write_images(X, y, directory):
    """Write rotated copies of each spectrum's pattern, in a subdirectory for each class."""
    for index, (values, label) in enumerate(zip(X, y, strict=True)):
        class_directory = directory / str(label)
        class_directory.mkdir(exist_ok=True)
        image = Image.fromarray(DotPattern().picture(values))
        for copy_index in range(COPY_COUNT):
            rotated = image.rotate(copy_index - COPY_COUNT // 2, fillcolor=255)
            rotated.save(class_directory / f"{index}-{copy_index}.png")


def time_peer(directory, device, epoch_count):
    """Return the seconds that ``PeerModule`` takes to train on the images in ``directory``."""
    images = datasets.ImageFolder(directory, transforms.ToTensor())
    loader = DataLoader(
        images, 32, shuffle=True, num_workers=os.cpu_count(), persistent_workers=True
    )
    start_time = perf_counter()
    with filter_lightning_logs():
        trainer = Trainer(
            accelerator=device,
            devices=1,
            max_epochs=epoch_count,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(PeerModule(), loader)
    return perf_counter() - start_time


def time_classifier(X, y, epoch_count, **parameters):
    """Return the seconds that ``DenseNetClassifier`` takes for the paper's schedule."""
    start_time = perf_counter()
    DenseNetClassifier(copies=COPY_COUNT, anneal=False, epochs=epoch_count, **parameters).fit(X, y)
    return perf_counter() - start_time


def run_checks(device, directory):
    """Print each check, and return whether all passed."""
    results = []
    for checks in (
        iterate_graph_differences(device),
        iterate_device_differences(device, directory),
    ):
        for name, difference, tolerance in checks:
            results.append(difference <= tolerance)
            print(f"{name}: {difference:.2g}, {'agree' if results[-1] else 'DISAGREE'}")
    return all(results)


def main():
    """Run the checks and the timings."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--epochs", type=int, default=150)
    parser.add_argument("--spectra", type=int, default=150)
    parser.add_argument("--parts", default="checks,peer,graph,eager")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no CUDA device. Pass --device cpu to smoke-test this script.")
    parts = options.parts.split(",")
    X = np.random.default_rng(0).random((options.spectra, 255))
    y = np.arange(options.spectra) % CLASS_COUNT
    with tempfile.TemporaryDirectory() as directory:
        if "checks" in parts and not run_checks(options.device, Path(directory)):
            raise SystemExit(1)
        timers = {
            name: partial(time_classifier, X, y, accelerator=options.device, **parameters)
            for name, parameters in OUR_PARAMETERS.items()
        }
        if "peer" in parts:
            write_images(X, y, Path(directory))
            timers["peer"] = partial(time_peer, directory, options.device)
        for name in filter(timers.__contains__, parts):
            warm_up_seconds, seconds = timers[name](1), timers[name](options.epochs)
            print(
                f"{name}: {seconds:.1f} s, {seconds / options.epochs:.2f} s an epoch, "
                f"after a first fit of one epoch in {warm_up_seconds:.1f} s"
            )


if __name__ == "__main__":
    main()
