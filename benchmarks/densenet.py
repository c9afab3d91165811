"""The speed of rendering, training and prediction, against matplotlib and plain timm.

    python benchmarks/densenet.py

The spectra are simulated; their values do not affect the times.
"""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from time import perf_counter

import numpy as np
import timm
import torch
from lightning import Callback, Trainer
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from timing import describe_machine, time_jobs

from sdp import DotPattern
from training import DenseNetClassifier, DenseNetModule
from training.data.dataset import make_dataset, make_training_loader
from training.densenet.allocator import reuse_freed_memory
from training.densenet.log_filters import filter_lightning_logs
from training.densenet.precision import select_training_precision

BATCH_SIZE = 32
CLASS_COUNT = 10
WARM_UP_STEP_COUNT = 3
TIMED_STEP_COUNT = 5
PEER_BATCH_SIZES = (1, 4, BATCH_SIZE)
PATTERN = DotPattern()
DEVICE = torch.device("cpu")
PRECISION = select_training_precision(DEVICE)


def simulate_spectra(count: int, channel_count: int = 255) -> np.ndarray:
    """Return random walks that are scaled to [0, 1]."""
    walks = np.random.default_rng(0).normal(size=(count, channel_count)).cumsum(axis=1)
    return (walks - walks.min(axis=1, keepdims=True)) / np.ptp(walks, axis=1, keepdims=True)


def render_with_matplotlib(spectra: np.ndarray) -> list[np.ndarray]:
    """Render in matplotlib's fastest configuration: one figure, no axes and no file."""
    canvas = FigureCanvasAgg(Figure((2.24, 2.24), dpi=100))
    ax = canvas.figure.add_axes((0, 0, 1, 1), polar=True, ylim=(0, 1))
    ax.set_axis_off()
    arm_angles = np.radians(np.arange(0, 360, 60))[:, None]
    marker_size = (0.72 * PATTERN.dot_size) ** 2
    images = []
    for values in spectra:
        offsets = np.radians(PATTERN.gain) * values[PATTERN.lag :]
        angles = np.r_[arm_angles + offsets, arm_angles - offsets].ravel()
        radii = np.tile(values[: -PATTERN.lag], 12)
        dots = ax.scatter(angles, radii, s=marker_size, c="k", linewidths=0)
        canvas.draw()
        images.append(np.array(canvas.buffer_rgba())[..., :3])
        dots.remove()
    return images


def report_rates(title: str, peer_rate: float, our_rate: float) -> None:
    """Print both rates in images per second, and their ratio."""
    rates = f"peer {peer_rate:7.1f}/s   ours {our_rate:8.1f}/s"
    print(f"{title:34} {rates}   {our_rate / peer_rate:6.1f}x", flush=True)


def run_in_processes(*jobs: Callable[[], object], round_count: int) -> list[list[object]]:
    """Run each job in a new process, so that none inherits another's allocator settings."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return [[pool.submit(job).result() for job in jobs] for _ in range(round_count)]


def measure_rendering(channel_count: int) -> None:
    """Print the rendering rates for spectra of ``channel_count`` channels."""
    peer_spectra = simulate_spectra(BATCH_SIZE, channel_count)
    spectra = torch.tensor(simulate_spectra(64 * BATCH_SIZE, channel_count), dtype=torch.float32)
    jobs = {
        "peer": lambda: render_with_matplotlib(peer_spectra),
        "ours": lambda: sum(len(PATTERN.render(batch)) for batch in spectra.split(BATCH_SIZE)),
    }
    seconds = time_jobs(jobs, round_count=5)
    peer_rate = len(peer_spectra) / seconds["peer"]
    report_rates(f"render, {channel_count} channels", peer_rate, len(spectra) / seconds["ours"])


class StepTimer(Callback):
    """Records when each training step ends."""

    def __init__(self) -> None:
        self.end_times: list[float] = []

    def on_train_batch_end(self, *args: object) -> None:
        """Record the time."""
        self.end_times.append(perf_counter())

    def get_durations(self) -> np.ndarray:
        """Return the seconds of each step after the warm-up."""
        return np.diff(self.end_times)[-TIMED_STEP_COUNT:]


def time_peer_steps() -> np.ndarray:
    """Return the seconds of each step of a plain fp32 loop on pre-rendered images."""
    network = timm.create_model("densenet121", num_classes=CLASS_COUNT)
    optimizer = torch.optim.SGD(network.parameters(), lr=0.01, momentum=0.9)
    images = torch.rand(BATCH_SIZE, 3, 224, 224)
    y = torch.randint(CLASS_COUNT, (BATCH_SIZE,))
    timer = StepTimer()
    for _ in range(WARM_UP_STEP_COUNT + TIMED_STEP_COUNT):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(images), y).backward()
        optimizer.step()
        timer.on_train_batch_end()
    return timer.get_durations()


def time_our_steps() -> np.ndarray:
    """Return the seconds of each Lightning step, with batching, augmentation and rendering."""
    scan_count = (WARM_UP_STEP_COUNT + TIMED_STEP_COUNT) * BATCH_SIZE
    dataset = make_dataset(simulate_spectra(scan_count), np.arange(scan_count) % CLASS_COUNT)
    module = DenseNetModule(num_classes=CLASS_COUNT, weights="random")
    timer = StepTimer()
    with filter_lightning_logs(), reuse_freed_memory(DEVICE):
        trainer = Trainer(
            accelerator="cpu",
            precision=PRECISION,
            max_epochs=1,
            callbacks=[timer],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(module, make_training_loader(dataset, BATCH_SIZE))
    return timer.get_durations()


def measure_training() -> None:
    """Print the training rates."""
    rounds = run_in_processes(time_peer_steps, time_our_steps, round_count=2)
    peer_seconds, our_seconds = np.median(rounds, axis=(0, 2))
    report_rates(f"train, {PRECISION}", BATCH_SIZE / peer_seconds, BATCH_SIZE / our_seconds)


@torch.inference_mode()
def time_peer_prediction() -> list[float]:
    """Return the seconds per scan, for each of ``PEER_BATCH_SIZES``."""
    spectra = simulate_spectra(BATCH_SIZE)
    network = timm.create_model("densenet121", num_classes=2).eval()

    def predict_batches(batch_size: int) -> None:
        images = torch.tensor(np.array(render_with_matplotlib(spectra)))
        for batch in images.permute(0, 3, 1, 2).contiguous().split(batch_size):
            network(batch / 255)

    seconds = time_jobs({str(size): partial(predict_batches, size) for size in PEER_BATCH_SIZES})
    return [total / BATCH_SIZE for total in seconds.values()]


def time_our_prediction(model: DenseNetClassifier) -> list[float]:
    """Return the seconds per scan in a batch, and of a single scan."""
    spectra = simulate_spectra(BATCH_SIZE)
    # The first call builds the fused network.
    model.predict(spectra[:1])
    batch_seconds = time_jobs({"ours": lambda: model.predict(spectra)})["ours"]
    single_seconds = time_jobs({"ours": lambda: model.predict(spectra[:1])}, round_count=9)["ours"]
    return [batch_seconds / BATCH_SIZE, single_seconds]


def measure_prediction() -> None:
    """Print the prediction rates, and the latency of one scan."""
    model = DenseNetClassifier(weights="random", epochs=1, accelerator="cpu")
    model.fit(simulate_spectra(4), [0, 1, 0, 1])
    time_model = partial(time_our_prediction, model)
    rounds = run_in_processes(time_peer_prediction, time_model, round_count=3)
    peer_rounds, our_rounds = zip(*rounds, strict=True)
    batch_seconds, single_seconds = np.median(our_rounds, axis=0)
    for size, seconds in zip(PEER_BATCH_SIZES, np.median(peer_rounds, axis=0), strict=True):
        report_rates(f"predict, peer batches of {size}", 1 / seconds, 1 / batch_seconds)
    print(f"one scan takes {1000 * single_seconds:.0f} ms")


def main() -> None:
    """Run every measurement."""
    print(f"{describe_machine()}, torch {torch.__version__}; images per second at 224 px")
    for channel_count in (255, 2151):
        measure_rendering(channel_count)
    measure_training()
    measure_prediction()


if __name__ == "__main__":
    main()
