"""Device selection, with torch's view of the hardware mocked."""

from copy import copy

import numpy as np
import pytest
import torch

from sdp import InputError
from training import PatternClassifier
from training.densenet.devices import resolve_device


@pytest.fixture
def mock_gpu(monkeypatch):
    def install(capability, architectures):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: architectures)

    return install


@pytest.mark.parametrize(
    ("capability", "architectures", "expected"),
    [
        ((8, 9), ["sm_75", "sm_86"], "cuda"),
        ((12, 1), ["sm_100", "sm_120"], "cuda"),
        ((13, 0), ["sm_120", "compute_120"], "cuda"),
        ((9, 0), ["sm_90a"], "cuda"),
        ((9, 4), ["gfx90a", "gfx942"], "cuda"),
        ((7, 0), ["sm_75", "sm_80", "compute_120"], "cpu"),
        ((12, 0), ["sm_80", "sm_90"], "cpu"),
        ((10, 3), ["sm_100a", "compute_100a"], "cpu"),
    ],
)
def test_auto_selects_cuda_only_if_torch_has_kernels(mock_gpu, capability, architectures, expected):
    mock_gpu(capability, architectures)
    assert resolve_device("auto").type == expected


def test_fallback_to_cpu_is_logged_once(mock_gpu, caplog):
    mock_gpu((6, 1), ["sm_75"])
    assert [resolve_device("auto").type for _ in range(2)] == ["cpu", "cpu"]
    (message,) = caplog.messages
    assert message.startswith("Using the CPU")
    assert "compute capability 6.1" in message


def test_requested_gpu_without_kernels_raises(mock_gpu):
    mock_gpu((6, 1), ["sm_75"])
    with pytest.raises(InputError, match=r"'cuda' is unavailable.*no kernels.*sm_75"):
        resolve_device("cuda")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cuda", "no CUDA device"),
        ("gpu", "no CUDA device"),
        ("mps", "no Apple GPU"),
        ("cdua", "one of auto, cpu, cuda, mps, got 'cdua'"),
    ],
)
def test_missing_device_raises(monkeypatch, name, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(InputError, match=message):
        resolve_device(name)


@pytest.mark.parametrize(("name", "expected"), [("auto", "cpu"), ("mps", "mps"), ("gpu", "mps")])
def test_mps_is_selected_only_on_request(monkeypatch, name, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert resolve_device(name).type == expected


def test_cached_network_follows_the_accelerator_parameter(monkeypatch):
    X = np.random.default_rng(0).random((8, 144))
    model = PatternClassifier(image_size=32, stages=1, weights="random", accelerator="cpu")
    expected = model.fit(X, np.arange(8) % 2).predict_proba(X)
    built_for = []
    build_network = PatternClassifier.build_network

    def build_on_cpu(estimator):
        built_for.append(estimator.accelerator)
        return build_network(copy(estimator).set_params(accelerator="cpu"))

    monkeypatch.setattr(PatternClassifier, "build_network", build_on_cpu)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    model.predict_proba(X)
    assert built_for == []
    np.testing.assert_array_equal(model.set_params(accelerator="mps").predict_proba(X), expected)
    assert built_for == ["mps"]
