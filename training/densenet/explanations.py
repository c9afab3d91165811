"""Explanations of a model's network: Grad-CAM, attribution to the axis, and the embedding."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from baselines.ensemble import BaseBlend
from sdp.exceptions import InputError
from sdp.patterns.renderer import MAX_INTENSITY
from sdp.pipeline import Chain
from sdp.signals import SignalSet
from sdp.task import Task
from sdp.utils.progress import track_progress
from training.densenet.base_estimator import NetworkEstimator
from training.densenet.grad_cam import GradCam
from training.densenet.network import PatternNetwork
from training.densenet.precision import full_precision
from training.densenet.scan_sampling import select_scans
from training.model import Model
from training.postprocessing.occlusion import compute_band_effects
from training.postprocessing.scores import decode_scores

MAX_GROUP_COUNT = 30
_MAX_GROUP_SCAN_COUNT = 10
# The pixels of all scans that are occluded. Each of those takes up to 48 forward passes.
_MAX_OCCLUDED_PIXELS = 2**19
_TARGET_RANGE_COUNT = 3
_MAX_COMPONENT_COUNT = 50
_MIN_TSNE_SCAN_COUNT = 10
_MAX_PERPLEXITY = 30


@dataclass(frozen=True, eq=False)
class GroupExplanation:
    """The explanation of one predicted class, or of one range of the predicted target.

    Attributes:
        name: The class, or the range as text.
        patterns: The scans' mean images, of shape (images, size, size, colours), where 1 is white.
        heatmaps: Their mean Grad-CAM maps, of shape (images, size, size), with a maximum of 1.
        bands: The first and the last channel of each occluded band.
        effects: The result of ``compute_band_effects``, of shape (scans, bands).
    """

    name: str
    patterns: np.ndarray
    heatmaps: np.ndarray
    bands: np.ndarray
    effects: np.ndarray


@dataclass(frozen=True, eq=False)
class Explanations:
    """The result of ``explain_network``.

    Attributes:
        estimator: The fitted network that is explained.
        layer_name: The layer of the backbone that Grad-CAM reads.
        map_size: The side of that layer's feature map.
        baseline: The mean reference scan, which Grad-CAM and the occlusion compare scans with.
        groups: An explanation for each predicted class, or each range of the predicted target.
        embedding: A row for each scan: ``sample``, the network's ``prediction``, any ``label`` or
            ``target``, ``pca_1``, ``pca_2`` and, from 10 scans, ``tsne_1`` and ``tsne_2``.
        notes: What was left out, and what limits the explanations.
    """

    estimator: NetworkEstimator
    layer_name: str
    map_size: int
    baseline: np.ndarray
    groups: list[GroupExplanation]
    embedding: pd.DataFrame
    notes: list[str]


def explain_network(model: Model, signals: SignalSet | Iterable[SignalSet]) -> Explanations:
    """Explain the network of ``model`` on a random sample of at most ``MAX_SCAN_COUNT`` scans.

    Raises:
        InputError: The model has no network, its backbone has no feature map, or no scan is valid.
    """
    chain = extract_network_chain(model)
    estimator = chain.steps_[-1]
    network = estimator.build_network().requires_grad_(False)
    scans, notes = select_scans(model, [signals] if isinstance(signals, SignalSet) else signals)
    if estimator is not model.chain.steps_[-1]:
        notes.append(f"{model.method} is a blend. Only its network is explained.")
    references = model.calibrator.references if model.calibrator else scans
    baseline = references.values.mean(axis=0, dtype=float)
    grad_cam = GradCam(network, chain.prepare(baseline[None], **scans[0].metadata))

    values = chain.prepare(scans.values, **scans.metadata)
    features = network.run_inference(network.copy_for_inference().extract_features, values)
    outputs = _apply_head(network, values, features)
    scores = outputs * estimator.target_scale_ + estimator.target_mean_
    predictions = decode_scores(scores, model.classes_)

    group_rows = _group_by_prediction(predictions, model.task)
    if len(group_rows) > MAX_GROUP_COUNT:
        notes.append(
            f"Grad-CAM and the attribution cover the {MAX_GROUP_COUNT} most frequent of the "
            f"{len(group_rows)} predicted classes."
        )
    scan_pixels = network.pattern.image_size**2 * network.count_views(values.shape[1])
    group_rows = _limit_groups(group_rows, _MAX_OCCLUDED_PIXELS // scan_pixels)
    groups = [
        _explain_group(name, scans.take(rows), chain, grad_cam, baseline)
        for name, rows in track_progress("Explaining", group_rows.items())
    ]

    columns = {"sample": scans.samples, "prediction": predictions}
    if model.task == Task.CLASSIFICATION and scans.labels is not None:
        columns["label"] = scans.labels
    if model.task == Task.REGRESSION and scans.targets is not None:
        columns["target"] = scans.targets
    embedding = pd.DataFrame(columns | project_features(features))
    return Explanations(
        estimator, grad_cam.layer_name, grad_cam.map_size, baseline, groups, embedding, notes
    )


def extract_network_chain(model: Model) -> Chain:
    """Return the fitted chain from the scans to the network, or to a blend's best network.

    Raises:
        InputError: The model has no network.
    """
    steps = _find_network_steps(model.chain)
    if not steps:
        is_blend = isinstance(model.chain.steps_[-1], BaseBlend)
        detail = " No member of its blend that has a weight is one." if is_blend else ""
        raise InputError(
            f"The model of the method '{model.method}' has no network to explain.{detail} "
            "Train sdp-finetune, sdp-densenet or sdp-paper."
        )
    chain = copy(model.chain)
    chain.steps = chain.steps_ = steps
    return chain


def project_features(features: np.ndarray) -> dict[str, np.ndarray]:
    """Return two principal components and, if there are enough rows, two t-SNE coordinates."""
    row_count = len(features)
    if not np.ptp(features, axis=0).any():
        return {"pca_1": np.zeros(row_count), "pca_2": np.zeros(row_count)}
    component_count = min(_MAX_COMPONENT_COUNT, *features.shape)
    components = PCA(component_count, random_state=0).fit_transform(features)
    columns = {"pca_1": components[:, 0], "pca_2": components[:, 1]}
    if row_count >= _MIN_TSNE_SCAN_COUNT:
        tsne = TSNE(perplexity=min(_MAX_PERPLEXITY, (row_count - 1) / 3), random_state=0)
        columns["tsne_1"], columns["tsne_2"] = tsne.fit_transform(components).T
    return columns


def _find_network_steps(estimator: BaseEstimator) -> list[BaseEstimator]:
    """Return the fitted steps up to and including the first network, or an empty list."""
    if isinstance(estimator, NetworkEstimator):
        return [estimator]
    if isinstance(estimator, BaseBlend):
        return next(filter(None, map(_find_network_steps, estimator.members_.values())), [])
    if isinstance(estimator, Chain):
        last_steps = _find_network_steps(estimator.steps_[-1])
        return [*estimator.steps_[:-1], *last_steps] if last_steps else []
    return []


def _apply_head(network: PatternNetwork, values: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return the network's outputs, without a second pass through the backbone."""
    with torch.no_grad(), full_precision(network.device):
        outputs = network.classifier(torch.tensor(features, device=network.device))
        outputs = network.add_skip_path(torch.tensor(values).to(outputs), outputs)
    return outputs.numpy(force=True).astype(float)


def _group_by_prediction(predictions: np.ndarray, task: Task) -> dict[str, np.ndarray]:
    """Return the rows of each predicted class, or of each quantile range of the predictions."""
    if task == Task.CLASSIFICATION:
        return {str(name): np.flatnonzero(predictions == name) for name in np.unique(predictions)}
    ranges = np.array_split(np.argsort(predictions), min(_TARGET_RANGE_COUNT, len(predictions)))
    return {f"{predictions[rows[0]]:.5g} to {predictions[rows[-1]]:.5g}": rows for rows in ranges}


def _limit_groups(group_rows: dict[str, np.ndarray], max_row_count: int) -> dict[str, np.ndarray]:
    """Return evenly spaced rows of the largest groups, with at least one row for each."""
    names = sorted(group_rows, key=lambda name: -len(group_rows[name]))[:MAX_GROUP_COUNT]
    count = np.clip(max_row_count // len(names), 1, _MAX_GROUP_SCAN_COUNT)
    return {
        name: rows[np.linspace(0, len(rows) - 1, min(count, len(rows)), dtype=int)]
        for name, rows in group_rows.items()
        if name in names
    }


def _explain_group(
    name: str, scans: SignalSet, chain: Chain, grad_cam: GradCam, baseline: np.ndarray
) -> GroupExplanation:
    network = grad_cam.network
    values = chain.prepare(scans.values, **scans.metadata)
    images = network.run_inference(network.render_images, values)
    patterns = 1 - images.reshape(len(scans), -1, *images.shape[1:]).mean(axis=0) / MAX_INTENSITY
    heatmaps = grad_cam.compute_heatmaps(values).mean(axis=0)
    results = [compute_band_effects(chain, scans[row], baseline) for row in range(len(scans))]
    bands, effects = zip(*results, strict=True)
    return GroupExplanation(
        name, patterns, heatmaps / (heatmaps.max() or 1.0), bands[0], np.array(effects)
    )
