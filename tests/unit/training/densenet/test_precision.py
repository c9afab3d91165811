"""The training precision, and the settings that ``full_precision`` overrides and restores."""

import pytest
import torch

from training.densenet.precision import full_precision, select_training_precision

CPU = torch.device("cpu")
OPERATIONS = [
    torch.backends.cuda.matmul,
    torch.backends.cudnn.conv,
    torch.backends.mkldnn.matmul,
    torch.backends.mkldnn.conv,
]


def get_precisions():
    return [operation.fp32_precision for operation in OPERATIONS]


@pytest.fixture(autouse=True)
def _restore_settings():
    precisions = get_precisions()
    yield
    torch.backends.fp32_precision = "none"
    torch.set_float32_matmul_precision("highest")
    for operation, precision in zip(OPERATIONS, precisions, strict=True):
        operation.fp32_precision = precision


@pytest.mark.parametrize(("has_bf16", "expected"), [(True, "bf16-mixed"), (False, "32-true")])
def test_training_precision_follows_the_cpu(monkeypatch, has_bf16, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bf16})
    assert select_training_precision(CPU) == expected


@pytest.mark.parametrize("matmul_precision", ["highest", "high", "medium"])
def test_full_precision_overrides_and_restores_matmul_precision(matmul_precision):
    torch.set_float32_matmul_precision(matmul_precision)
    expected = get_precisions()
    with pytest.raises(ZeroDivisionError), full_precision(CPU):
        assert get_precisions() == ["ieee"] * 4
        assert torch.get_float32_matmul_precision() == "highest"
        assert not torch.backends.cuda.matmul.allow_tf32
        raise ZeroDivisionError
    assert get_precisions() == expected
    assert torch.get_float32_matmul_precision() == matmul_precision


def test_full_precision_preserves_inheritance_from_the_global_setting():
    torch.backends.fp32_precision = "tf32"
    with full_precision(CPU):
        assert get_precisions() == ["ieee"] * 4
    assert torch.backends.cuda.matmul.fp32_precision == "tf32"
    torch.backends.fp32_precision = "ieee"
    assert torch.backends.cuda.matmul.fp32_precision == "ieee"


def test_overlapping_contexts_restore_the_settings_after_the_last_exit():
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    expected = get_precisions()
    first, second = full_precision(CPU), full_precision(CPU)
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    between_exits = get_precisions()
    second.__exit__(None, None, None)
    assert between_exits == ["ieee"] * 4
    assert get_precisions() == expected
