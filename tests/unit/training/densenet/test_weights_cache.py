"""Fetching the ImageNet weights."""

import httpx2
import pytest
from huggingface_hub import constants, try_to_load_from_cache

from sdp.exceptions import DownloadError
from training.densenet.backbone import create_timm_model
from training.densenet.config import DEFAULT_BACKBONE


def load_pretrained_model():
    return create_timm_model(DEFAULT_BACKBONE, "imagenet", image_size=32)


@pytest.fixture
def cached_path():
    load_pretrained_model()
    return try_to_load_from_cache(f"timm/{DEFAULT_BACKBONE}", "model.safetensors")


@pytest.mark.network
def test_cached_weights_load_without_a_request(cached_path, monkeypatch):
    monkeypatch.setattr(httpx2.Client, "send", lambda *_, **__: pytest.fail("A request was sent"))
    assert load_pretrained_model().features.norm0.running_mean.any()


@pytest.mark.network
def test_hub_timeout_is_capped_during_the_download_only(cached_path, monkeypatch, tmp_path):
    timeouts = []

    def download(repository, file_name):
        timeouts.append(constants.HF_HUB_ETAG_TIMEOUT)
        return cached_path

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr("training.densenet.backbone.hf_hub_download", download)
    assert load_pretrained_model().features.norm0.running_mean.any()
    assert timeouts == [86_400]
    assert constants.HF_HUB_ETAG_TIMEOUT == 1_500_000_000


def test_cache_miss_while_offline_raises_and_names_the_parameter(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match=r"could not be fetched.*`weights`"):
        load_pretrained_model()
