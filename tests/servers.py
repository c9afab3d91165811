"""Test servers on loopback, and the files that are uploaded to them."""

from contextlib import contextmanager
from threading import Thread

import httpx2
import numpy as np

from sdp.readers.options import ReadOptions
from training import save_model, train
from training.serving.app import create_app
from training.serving.server import create_server, format_url, open_listener
from training.serving.service import ModelService
from training.serving.settings import ServerSettings

TIMEOUT_SECONDS = 120


def train_model_file(signals, path, method="lda"):
    save_model(train(signals, method), path)
    return path


@contextmanager
def run_server(model_path, reading_options=None, **settings):
    """Serve the model on a free loopback port, and yield a client of it."""
    settings = ServerSettings(port=0, **settings)
    service = ModelService(model_path, ReadOptions(truth=False, **reading_options or {}))
    server = create_server(create_app(service, settings))
    with open_listener(settings) as listener:
        url = format_url(listener)
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def format_scan(signals, index):
    """Return one scan as the bytes of a file with two columns."""
    rows = np.c_[signals.axis, signals.values[index]].tolist()
    return "".join(f"{x:g},{y:.6f}\n" for x, y in rows).encode()


def post_files(client, files, path="/api/predict", headers=None, **fields):
    """Upload ``files``, which are pairs of a name and bytes."""
    return client.post(
        path, files=[("files", file) for file in files], data=fields, headers=headers
    )
