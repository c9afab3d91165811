"""The latency of ``sdp serve`` for one specimen, alone and among concurrent requests.

python benchmarks/serving.py DATA [--method auto | --model bark.sdp]

DATA has the directory ``bark-asd-files``. The specimen is three scans of one tree.
"""

import argparse
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx2
from timing import describe_machine

import sdp
import training

PATTERN = "*_*_{label}_{group}_*"
SPECIMEN_FILES = "*_COR_237_*.asd"
WARM_REQUEST_COUNT = 30
CONCURRENT_REQUEST_COUNT = 20
REPORT_COUNT = 5
MAX_WARM_SECONDS = 0.5
TIMEOUT_SECONDS = 300


@contextmanager
def run_server(model_path):
    """Start the command on a free loopback port, and yield a client of it."""
    command = [Path(sys.executable).with_name("sdp"), "serve", model_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            matches = (re.search(r"http://\S+", line) for line in process.stdout)
            url = next(filter(None, matches))[0]
            with httpx2.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


def time_request(client, files, path="/api/predict"):
    """Return the seconds of one request and its response, which must be a success."""
    start_time = perf_counter()
    response = client.post(path, files=files).raise_for_status()
    return perf_counter() - start_time, response.json()


def measure_server(model_path, files):
    """Print the times, and return the median of a warm request."""
    start_time = perf_counter()
    with run_server(model_path) as client:
        print(f"Start: {perf_counter() - start_time:.2f} s")
        send_request = partial(time_request, client, files)
        seconds, expected = send_request()
        print(f"First request: {seconds:.3f} s")
        warm_times = [send_request()[0] for _ in range(WARM_REQUEST_COUNT)]
        median = statistics.median(warm_times)
        print(f"Warm request: median {median:.3f} s, maximum {max(warm_times):.3f} s")

        start_time = perf_counter()
        with ThreadPoolExecutor(CONCURRENT_REQUEST_COUNT) as executor:
            futures = [executor.submit(send_request) for _ in range(CONCURRENT_REQUEST_COUNT)]
        seconds = perf_counter() - start_time
        assert all(future.result()[1] == expected for future in futures)
        print(f"{len(futures)} concurrent requests, all with the same result: {seconds:.2f} s")

        first, *others = (send_request("/page/reports/0")[0] for _ in range(REPORT_COUNT + 1))
        print(f"Case report: first {first:.2f} s, then median {statistics.median(others):.2f} s")
    return median


def main():
    """Train a model unless one is given, and measure its server."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--model", type=Path, help="a model that was trained on these files")
    options = parser.parse_args()
    directory = options.data / "bark-asd-files"
    files = [("files", (path.name, path.read_bytes())) for path in directory.glob(SPECIMEN_FILES)]
    print(describe_machine())
    with TemporaryDirectory() as model_directory:
        model_path = options.model or Path(model_directory, "bark.sdp")
        if options.model is None:
            model = training.train(sdp.read(directory, pattern=PATTERN), options.method)
            training.save_model(model, model_path)
        if measure_server(model_path, files) > MAX_WARM_SECONDS:
            sys.exit(f"A warm request exceeds the target of {MAX_WARM_SECONDS} s.")


if __name__ == "__main__":
    main()
