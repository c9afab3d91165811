"""The explanations of a network find a planted band, and ``sdp explain`` writes them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from simulated import (
    TINY_NETWORK_PARAMETERS,
    simulate_echoes,
    simulate_failed_scan,
    simulate_mixtures,
    simulate_spectra,
    write_signals,
)
from sklearn.metrics import silhouette_score

import training
from baselines.ensemble import Blend
from sdp.exceptions import InputError
from sdp.gallery.axis_labels import format_axis_label
from sdp.pipeline import Chain
from training.densenet import explanations as explanations_module
from training.densenet import scan_sampling
from training.densenet.base_estimator import fork_random_state
from training.densenet.config import NetworkConfig
from training.densenet.explanations import (
    explain_network,
    extract_network_chain,
    project_features,
)
from training.densenet.grad_cam import GradCam
from training.densenet.network import PatternNetwork
from training.model import Model
from training.reports.explanations import OUTPUT_NAMES, tabulate_attribution

SMALL_NETWORK = {
    "backbone": "test_resnet",
    "weights": "random",
    "batch_size": 16,
    "learning_rate": 3e-3,
    "epochs": 2,
}
FROZEN_NETWORK = {
    "weights": "random",
    "stages": 1,
    "image_size": 32,
    "dot_size": 2,
    "views": ("raw",),
    "epochs": 0,
}
ARM_COUNT = 6


def simulate_band(arm=4, seed=0, specimens=8):
    """Return two classes that differ only in a band in the sixth of the axis that ``arm`` draws."""
    signals = simulate_spectra(("absent", "present"), specimens, scans=1, band=0, seed=seed)
    distances = (signals.axis - get_band_center(arm)) / 10
    bands = np.outer(signals.labels == "present", 0.3 * np.exp(-(distances**2)))
    return replace(signals, values=signals.values + bands, x_unit="nm")


def get_band_center(arm):
    return 1018 + 40 * arm


def fit_model(method, signals, **parameters):
    """Return a model without a calibrator, which would train the network a second time."""
    chain = training.load_recipe(method).build_chain(signals, **parameters)
    return Model.from_chain(method, chain.fit(signals.values, signals.y, signals.groups), signals)


def get_strongest_band(group, signals):
    return signals.axis[group.bands[group.effects.mean(axis=0).argmax()]]


def compute_arm_densities(explanations):
    """Return the mean heat in the sector of each arm, relative to the mean of the image."""
    heatmap = sum(group.heatmaps.sum(axis=0) for group in explanations.groups)
    pixels = np.linspace(-1, 1, len(heatmap))
    angles = np.arctan2(-pixels[:, None], pixels)
    arm_ids = np.round(angles * ARM_COUNT / (2 * np.pi)) % ARM_COUNT
    return np.array([heatmap[arm_ids == arm].mean() for arm in range(ARM_COUNT)]) / heatmap.mean()


def build_network(**arguments):
    with fork_random_state():
        return PatternNetwork(NetworkConfig(**arguments)).eval()


@pytest.fixture(scope="module")
def frozen_model():
    return training.train(simulate_band(specimens=20), "sdp-densenet", **FROZEN_NETWORK)


@pytest.fixture(scope="module")
def finetune_explanations():
    signals = simulate_band(specimens=60)
    model = fit_model("sdp-finetune", signals, views=("raw",), **SMALL_NETWORK)
    return explain_network(model, simulate_band(seed=1))


@pytest.fixture
def model_path(frozen_model, tmp_path):
    training.save_model(frozen_model, tmp_path / "model.sdp")
    return tmp_path / "model.sdp"


@pytest.mark.slow
def test_finetune_attribution_peaks_at_planted_band(finetune_explanations):
    assert [group.name for group in finetune_explanations.groups] == ["absent", "present"]
    for group in finetune_explanations.groups:
        low, high = get_strongest_band(group, simulate_band())
        assert low < get_band_center(4) < high


@pytest.mark.slow
@pytest.mark.parametrize("arm", [1, 4])
@pytest.mark.extended
def test_finetune_grad_cam_concentrates_on_arm_of_planted_band(arm, monkeypatch):
    # The learned linear layer copies the signal to all arms, so that no arm is the expected one.
    monkeypatch.setattr("training.densenet.network._MIXING_WEIGHT", 0.0)
    signals = simulate_band(arm, specimens=60)
    model = fit_model("sdp-finetune", signals, views=("raw",), **SMALL_NETWORK)
    densities = compute_arm_densities(explain_network(model, simulate_band(arm, seed=1)))
    assert densities.argmax() == arm
    assert densities[arm] > 1.5


@pytest.mark.slow
def test_finetune_embedding_separates_classes(finetune_explanations):
    table = finetune_explanations.embedding
    shuffled_labels = np.resize(["a", "b"], len(table))
    for columns in (["pca_1", "pca_2"], ["tsne_1", "tsne_2"]):
        assert silhouette_score(table[columns], table["label"]) > 0.5
        assert silhouette_score(table[columns], shuffled_labels) < 0.1


@pytest.mark.parametrize("arm", [1, 3, 4])
def test_frozen_explanations_follow_position_of_planted_band(arm):
    model = fit_model("sdp-densenet", simulate_band(arm, specimens=40), **FROZEN_NETWORK)
    signals = simulate_band(arm, seed=1, specimens=4)
    explanations = explain_network(model, signals)
    densities = compute_arm_densities(explanations)
    assert densities.argmax() == arm
    assert densities[arm] > 1.5
    for group in explanations.groups:
        low, high = get_strongest_band(group, signals)
        assert low < get_band_center(arm) < high


@pytest.mark.extended
def test_attribution_finds_band_through_binary_pattern():
    parameters = SMALL_NETWORK | {"image_size": 64, "batch_size": 8, "epochs": 15}
    model = fit_model("sdp-paper", simulate_band(specimens=24), **parameters)
    signals = simulate_band(seed=1)
    group = explain_network(model, signals).groups[1]
    low, high = get_strongest_band(group, signals)
    assert group.name == "present"
    assert low < get_band_center(4) < high


@pytest.mark.extended
def test_regression_explanations_find_band_and_order_targets(tmp_path):
    model, signals = (
        fit_model("sdp-finetune", simulate_mixtures(), **SMALL_NETWORK),
        simulate_mixtures(seed=1),
    )
    explanations = training.write_explanations(model, signals, tmp_path)
    lowest, _, highest = explanations.groups
    for group in (lowest, highest):
        low, high = get_strongest_band(group, signals)
        # The band spans 1050 to 1090 of 1000 to 1236. A derivative view responds to its flanks.
        assert low < 1090
        assert high > 1050
    table = pd.read_csv(tmp_path / "embedding.csv")
    assert abs(table["pca_1"].corr(table["target"])) > 0.9
    np.testing.assert_allclose(table["prediction"], model.predict(signals)["prediction"], atol=1e-3)


@pytest.mark.parametrize(
    ("backbone", "image_size", "expected_layer"),
    [
        ("densenet121", 32, "denseblock2"),
        ("densenet121", 128, "norm5"),
        ("test_resnet", 32, "layer2"),
        ("test_efficientnet", 64, "blocks.3"),
        ("test_convnext", 32, "stages.1"),
        ("test_mambaout", 32, "stages.1"),
    ],
)
def test_grad_cam_reads_deepest_map_of_at_least_four_cells(backbone, image_size, expected_layer):
    network = build_network(backbone=backbone, image_size=image_size)
    values = np.random.default_rng(0).random((5, 40))
    grad_cam = GradCam(network, values[:1])
    heatmaps = grad_cam.compute_heatmaps(values)
    assert (grad_cam.layer_name, grad_cam.map_size) == (expected_layer, 4)
    assert heatmaps.shape == (5, 1, image_size, image_size)
    assert heatmaps[0].max() < 1e-3 * heatmaps[1:].max()
    assert all(parameter.grad is None for parameter in network.parameters())


def test_grad_cam_equals_class_activation_map_before_global_pooling():
    network = build_network(backbone="test_resnet", image_size=128)
    network.resize_head(2, network.classifier.in_features)
    values = np.random.default_rng(0).random((4, 40))
    maps = []
    with network.features.layer4.register_forward_hook(lambda *call: maps.append(call[2])):
        class_ids = network.run_inference(network, values).argmax(axis=1)
    weights = (network.classifier.weight[class_ids] - network.classifier.weight[1 - class_ids]) / 16
    expected = torch.einsum("nc,nchw->nhw", weights.detach(), maps[0] - maps[0][:1]).relu()
    expected = torch.nn.functional.interpolate(expected[:, None], 128, mode="bilinear")
    assert expected.max() > 1e-4
    grad_cam = GradCam(network, values[:1])
    grad_cam.offset = torch.zeros(2)
    np.testing.assert_allclose(grad_cam.compute_heatmaps(values), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("backbone", "expected_offset"), [("test_convnext", 0), ("test_efficientnet", -3.5 / 16)]
)
def test_grad_cam_measures_offset_of_padded_strides(backbone, expected_offset):
    grad_cam = GradCam(build_network(backbone=backbone, image_size=32), np.zeros((1, 40)))
    np.testing.assert_allclose(grad_cam.offset, [expected_offset] * 2, atol=0.04)


def test_grad_cam_shifts_heatmap_by_offset():
    values = np.random.default_rng(0).random((2, 40))
    grad_cam = GradCam(build_network(backbone="test_resnet", image_size=32), values[:1])
    grad_cam.offset = torch.zeros(2)
    centered = grad_cam.compute_heatmaps(values)
    grad_cam.offset = torch.tensor([-4 / 16, 0])
    shifted = grad_cam.compute_heatmaps(values)
    assert centered.max() > 1e-4
    np.testing.assert_allclose(shifted[..., :-4], centered[..., 4:], atol=1e-6)


def test_grad_cam_rejects_backbone_without_feature_map():
    with pytest.raises(InputError, match="the backbone VisionTransformer has none"):
        GradCam(build_network(backbone="test_vit", image_size=64), np.zeros((1, 40)))


@pytest.mark.slow
def test_blend_is_explained_by_its_network_member(frozen_model):
    signals = simulate_band(seed=1, specimens=2)
    members = {"lda": fit_model("lda", simulate_band()).chain, "network": frozen_model.chain}
    blend = Blend(members)
    blend.members_ = members
    chain = Chain([blend])
    chain.steps_ = [blend]
    model = replace(frozen_model, method="auto", chain=chain, calibrator=None)
    explanations = explain_network(model, signals)
    expected = explain_network(replace(frozen_model, calibrator=None), signals)
    np.testing.assert_array_equal(explanations.groups[0].effects, expected.groups[0].effects)
    assert "auto is a blend. Only its network is explained." in explanations.notes

    del members["network"]
    with pytest.raises(InputError, match="No member of its blend"):
        extract_network_chain(model)


def test_large_input_is_sampled_from_all_parts(frozen_model, monkeypatch):
    monkeypatch.setattr(scan_sampling, "MAX_SCAN_COUNT", 40)
    monkeypatch.setattr(explanations_module, "MAX_GROUP_COUNT", 1)
    monkeypatch.setattr(explanations_module, "_MAX_OCCLUDED_PIXELS", 2 * 32**2)
    signals = replace(simulate_band(seed=1, specimens=600), samples=np.arange(1200))
    parts = (signals[start : start + 300] for start in range(0, 1200, 300))
    explanations = explain_network(frozen_model, parts)
    rows = explanations.embedding["sample"].astype(int)
    assert len(rows) == 40 and rows.is_monotonic_increasing
    assert set(rows // 300) == {0, 1, 2, 3}
    assert [len(group.effects) for group in explanations.groups] == [2]
    assert "A random sample of 40 of the 1200 scans is explained." in explanations.notes
    assert any("1 most frequent of the 2 predicted" in note for note in explanations.notes)


def test_invalid_scans_are_left_out(frozen_model):
    signals = simulate_band(seed=1, specimens=1)
    values = np.array([simulate_failed_scan(signals.values[0], "dropout"), signals.values[1]])
    signals = replace(signals, values=values)
    explanations = explain_network(frozen_model, signals)
    assert explanations.embedding["sample"].tolist() == [signals.samples[1]]
    assert "Invalid scans are left out: 1 of 2." in explanations.notes
    with pytest.raises(InputError, match="has no valid scan"):
        explain_network(frozen_model, signals[0])


@pytest.mark.parametrize("row_count", [1, 2, 12])
def test_project_features_handles_few_and_identical_rows(row_count):
    features = np.random.default_rng(0).random((row_count, 8))
    for rows in (features, np.ones_like(features)):
        table = pd.DataFrame(project_features(rows))
        assert len(table) == row_count and np.isfinite(table.to_numpy()).all()


def test_waveform_attribution_covers_time_axis():
    signals = replace(simulate_echoes(0), x_unit="us")
    model = fit_model("sdp-densenet", signals, **FROZEN_NETWORK | {"views": ("spectrum",)})
    table = tabulate_attribution(explain_network(model, signals[:2]).groups, model.input_spec)
    assert (table["low"].min(), table["high"].max()) == (0, 399)
    assert format_axis_label(model.input_spec) == "Time (µs)"


@pytest.mark.slow
@pytest.mark.parametrize("is_labelled", [False, True])
def test_explain_command_writes_page_figures_and_tables(model_path, tmp_path, run_sdp, is_labelled):
    data = write_signals(simulate_band(seed=1, specimens=2), tmp_path / "new.csv")
    flags = ["--labelled"] if is_labelled else []
    output = run_sdp("explain", model_path, data, "--out", "out", *flags)
    assert "Explained 4 scans with sdp-densenet" in output
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(OUTPUT_NAMES)
    assert ("label" in pd.read_csv("out/embedding.csv")) == is_labelled
    table = pd.read_csv("out/attribution.csv")
    strongest = table.loc[table.groupby("prediction")["attribution"].idxmax()]
    assert strongest["prediction"].tolist() == ["absent", "present"]
    assert (abs(strongest["center"] - get_band_center(4)) < 10).all()
    page = (tmp_path / "out" / "explanations.html").read_text(encoding="utf-8")
    assert page.count("data:image/svg+xml") == 3
    assert ("no evidence of accuracy" in page) != is_labelled


@pytest.mark.slow
def test_explain_command_reads_checkpoint(table, tmp_path, run_sdp):
    from lightning import Trainer

    data = training.SpectraDataModule(table)
    arguments = {name: TINY_NETWORK_PARAMETERS[name] for name in ("image_size", "weights")}
    module = training.DenseNetModule(backbone="test_resnet", num_classes=3, **arguments)
    trainer = Trainer(max_epochs=1, accelerator="cpu", logger=False, enable_checkpointing=False)
    trainer.fit(module, datamodule=data)
    trainer.save_checkpoint(tmp_path / "last.ckpt")
    assert "Explained 54 scans with checkpoint" in run_sdp("explain", "last.ckpt", table)


def test_explain_command_rejects_model_without_network(table, tmp_path, run_sdp_error):
    training.save_model(fit_model("lda", simulate_spectra()), tmp_path / "lda.sdp")
    assert "'lda' has no network to explain" in run_sdp_error("explain", "lda.sdp", table)
    assert not (tmp_path / "explanations").exists()


def test_explain_command_does_not_overwrite_input(model_path, tmp_path, run_sdp_error):
    data = write_signals(simulate_band(), tmp_path / "embedding.csv")
    content = data.read_bytes()
    assert "is an input" in run_sdp_error("explain", model_path, data, "--out", tmp_path)
    assert data.read_bytes() == content
