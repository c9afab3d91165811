"""Saving and loading models, and the validation of a file's content."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from simulated import CLASSIFIERS, get_fast_parameters, simulate_spectra
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sdp import InputError
from training import Recipe, load_model, save_model, train
from training.serialization.migrations import FORMAT_VERSION

THIRD_PARTY_RECIPE = Recipe(
    "third-party",
    steps=["chemotools.scatter.StandardNormalVariate", "sklearn.decomposition.PCA"],
    classifier="sklearn.linear_model.LogisticRegression",
)
# A record's field, a constructor parameter and fitted attributes.
STORED_NAMES = [
    ("Model", "input_spec"),
    ("Thresholds", "max_nonconformity"),
    ("ShrinkageLDA", "shrinkage"),
    ("ShrinkageLDA", "classes_"),
    ("Chain", "training_mask_"),
]


@pytest.fixture(scope="module")
def model():
    return train(simulate_spectra(), "lda")


@pytest.fixture
def model_path(model):
    save_model(model, "model.sdp")
    return Path("model.sdp")


def read_header(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def write_header(path, header):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(header)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def iterate_objects(node):
    """Yield the JSON nodes of the stored objects in ``node``."""
    if isinstance(node, dict):
        if "step" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from iterate_objects(item)


def find_state(header, class_name, attribute):
    """Return the attributes of the first stored ``class_name`` that has ``attribute``."""
    return next(
        node["state"]["dict"]
        for node in iterate_objects(header)
        if node["step"] == class_name and attribute in node["state"]["dict"]
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", [*CLASSIFIERS, THIRD_PARTY_RECIPE])
def test_loaded_model_predicts_as_the_trained_one(method):
    model, new = (
        train(simulate_spectra(), method, **get_fast_parameters(method)),
        simulate_spectra(seed=1),
    )
    save_model(model, "model.sdp")
    actual = load_model("model.sdp").predict(new)
    pd.testing.assert_frame_equal(actual, model.predict(new), rtol=1e-9)


def test_model_file_is_json_and_safetensors_without_module_paths(model_path):
    with zipfile.ZipFile(model_path) as archive:
        assert archive.namelist() == ["model.json", "arrays.safetensors"]
    header = read_header(model_path)
    assert header["format_version"] == FORMAT_VERSION
    # The provenance quotes the recipe, but nothing is built from it.
    find_state(header, "Model", "provenance").pop("provenance")
    assert "baselines." not in json.dumps(header)


def test_load_model_raises_for_a_newer_format(model_path):
    version = FORMAT_VERSION + 1
    write_header(model_path, read_header(model_path) | {"format_version": version})
    with pytest.raises(InputError, match=rf"model\.sdp .* format version {version}.* Upgrade"):
        load_model(model_path)


# After a module path: an exported function, and two exported classes that are not estimators.
@pytest.mark.parametrize("name", ["os.system", "read", "Gallery", "Recipe"])
def test_load_model_builds_only_registered_classes(model_path, name):
    header = read_header(model_path)
    next(node for node in iterate_objects(header) if node["step"] == "ShrinkageLDA")["step"] = name
    write_header(model_path, header)
    with pytest.raises(InputError, match=f"unknown step '{name}'"):
        load_model(model_path)


@pytest.mark.parametrize(("class_name", "attribute"), STORED_NAMES)
@pytest.mark.parametrize("is_renamed", [False, True], ids=["missing", "renamed"])
def test_load_model_raises_for_a_missing_attribute(model_path, class_name, attribute, is_renamed):
    header = read_header(model_path)
    state = find_state(header, class_name, attribute)
    value = state.pop(attribute)
    if is_renamed:
        state[f"old_{attribute}"] = value
    write_header(model_path, header)
    with pytest.raises(InputError, match=rf"model\.sdp .* {class_name} lacks '{attribute}'"):
        load_model(model_path)


def test_load_model_raises_for_an_undeclared_attribute(model_path):
    header = read_header(model_path)
    find_state(header, "ShrinkageLDA", "classes_")["extra_"] = 1
    write_header(model_path, header)
    with pytest.raises(InputError, match="ShrinkageLDA has the unknown 'extra_'"):
        load_model(model_path)


def test_load_model_raises_for_a_step_without_any_fitted_attribute(model_path):
    header = read_header(model_path)
    state = find_state(header, "ShrinkageLDA", "classes_")
    for name in [name for name in state if name.endswith("_")]:
        del state[name]
    write_header(model_path, header)
    with pytest.raises(InputError, match="ShrinkageLDA lacks"):
        load_model(model_path)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: data[:-50],
        lambda data: data[:-900] + b"12345678" + data[-892:],
        lambda _: b"a,b",
    ],
    ids=["truncated", "overwritten", "text"],
)
def test_load_model_raises_for_a_corrupt_file(model_path, corrupt):
    model_path.write_bytes(corrupt(model_path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        load_model(model_path)


def test_save_model_raises_for_a_step_with_an_arbitrary_function():
    pipeline = make_pipeline(FunctionTransformer(lambda X: X - 1), LogisticRegression())
    with pytest.raises(InputError, match="cannot hold"):
        save_model(train(simulate_spectra(), pipeline), "model.sdp")
    assert not list(Path().iterdir())


def test_failed_save_keeps_the_previous_file(model_path, monkeypatch):
    expected = model_path.read_bytes()

    def raise_disk_full(arrays):
        raise OSError("No space left on device")

    monkeypatch.setattr("safetensors.numpy.save", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        save_model(train(simulate_spectra(seed=1), "lda"), model_path)
    assert model_path.read_bytes() == expected
    assert list(Path().iterdir()) == [model_path]
