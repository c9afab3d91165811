"""The time of train, predict and compare, side by side with another checkout.

    git worktree add ../baseline 8660454
    python benchmarks/release.py ../baseline [--sizes medium,large] [--commands train,predict]

Both run in this interpreter's environment, on the simulated data of commands.py. Point HF_HUB_CACHE
at ImageNet weights without subnormal values if the other checkout does not remove them itself.
"""

import argparse
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from commands import SIZES, measure_command, write_scans
from timing import describe_machine

SCRIPT = "import sys; sys.path.insert(0, sys.argv.pop(1)); import training.cli.main as m; m.main()"
JOBS = {
    "train": ("train", "scans.csv", "--out", "{side}.sdp"),
    "predict 1 scan": ("predict", "{side}.sdp", "one.csv"),
    "predict 1,000 scans": ("predict", "{side}.sdp", "thousand.csv"),
    "compare": ("compare", "scans.csv", "--out", "{side}"),
}


def write_inputs(size):
    """Write the training scans of one of ``SIZES``, and the scans to predict."""
    scan_count, channel_count = SIZES[size]
    write_scans(Path("scans.csv"), scan_count, channel_count)
    write_scans(Path("thousand.csv"), 1002, channel_count)
    lines = Path("thousand.csv").read_text().splitlines(keepends=True)
    Path("thousand.csv").write_text("".join(lines[:1001]))
    Path("one.csv").write_text("".join(lines[:2]))


def main():
    """Print the seconds of each job on both sides, and their ratio."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("--sizes", default="medium,large")
    parser.add_argument("--commands", default="train,predict,compare")
    parser.add_argument("--timeout", type=float, default=3600, help="seconds for each command")
    options = parser.parse_args()
    checkouts = {
        "baseline": options.baseline.resolve(),
        "ours": Path(__file__).resolve().parents[1],
    }
    print(describe_machine())
    for size in options.sizes.split(","):
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            write_inputs(size)
            for title, arguments in JOBS.items():
                if arguments[0] not in options.commands.split(","):
                    continue
                seconds = []
                for side, checkout in checkouts.items():
                    command = [sys.executable, "-c", SCRIPT, checkout]
                    command += [argument.format(side=side) for argument in arguments]
                    result = measure_command(command, options.timeout)
                    seconds.append(result.seconds)
                    print(f"{size}, {title}, {side}: {result.seconds:.1f} s {result.error}")
                print(f"    {seconds[0] / seconds[1]:.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
