import h5py
import numpy as np
import pytest
from binary_files import make_cell, make_matlab, make_matlab_hdf5, save_to_bytes
from instruments import AXIS, SCANS, write_file

from sdp import InputError, read
from sdp.readers.options import Columns

VARIABLES = {"X": SCANS, "wavelength": AXIS}
MATLAB_WRITERS = pytest.mark.parametrize("make_file", [make_matlab, make_matlab_hdf5])


def write_archive(**variables):
    return write_file("a.npz", save_to_bytes(np.savez, **(VARIABLES | variables)))


def make_data_set(rows=(1, 2, 3), channels=range(1, 41)):
    empty = np.empty(0)
    class_names = make_cell([[0.0, "Class 0"], [1.0, "oak"], [2.0, "ash"]])
    return {
        "data": SCANS,
        "label": make_cell([[empty, ""], [empty, ""]]),
        "axisscale": make_cell([[empty, ""], [AXIS, "Wavelength (nm)"]]),
        "class": make_cell([[np.array([1.0, 1, 2]), "species"], [empty, ""]]),
        "classlookup": make_cell([[class_names], [empty]]),
        "include": make_cell([[np.array(rows), empty], [np.array(channels), empty]]),
    }


def test_column_options_select_variables():
    path = write_archive(tree=["a", "a", "b"], density=[0.5, 0.6, 0.7], part=[0, 0, 1])
    signals = read(path, columns=Columns(group="tree", target="density", fold="part"))
    assert signals.specimens.tolist() == ["a", "a", "b"]
    assert (signals.targets.tolist(), signals.folds.tolist()) == ([0.5, 0.6, 0.7], [0, 0, 1])


def test_unknown_column_option_lists_the_variables():
    with pytest.raises(InputError, match=r"'block'.*tree"):
        read(write_archive(tree=["a", "a", "b"]), columns=Columns(group="block"))


def test_plural_names_and_scalar_units_are_recognized():
    signals = read(write_archive(labels=[1.0, 2.0, 2.0], groups=[b"a", b"b", b"c"], y_unit="%T"))
    assert (signals.labels.tolist(), signals.specimens.tolist()) == (["1", "2", "2"], list("abc"))
    assert signals.y_unit == "transmittance_percent"


def test_object_array_raises_if_required_and_is_otherwise_noted():
    objects = np.array(["a", "a", "b"], dtype=object)
    with pytest.raises(InputError, match=r"'group' cannot be decoded.*dtype=str"):
        read(write_archive(group=objects))
    assert "comment" in read(write_archive(comment=objects)).notes[0]


def test_header_that_states_more_data_than_the_file_has_is_truncation():
    content = save_to_bytes(np.save, SCANS).replace(b"(3, 40), }      ", b"(3000000, 40), }")
    with pytest.raises(InputError, match="truncated"):
        read(write_file("a.npy", content))


def test_several_matrices_need_a_part():
    path = write_archive(dark=2 * SCANS)
    with pytest.raises(InputError, match="`part`"):
        read(path)
    np.testing.assert_allclose(read(path, part="X").values, SCANS)


@MATLAB_WRITERS
@pytest.mark.parametrize("in_struct", [False, True])
def test_matlab_variables_give_scans_and_labels(make_file, in_struct):
    variables = VARIABLES | {"label": make_cell([["oak", "ash", "elm"]])}
    signals = read(write_file("a.mat", make_file({"data": variables} if in_struct else variables)))
    np.testing.assert_array_equal(signals.values, SCANS)
    np.testing.assert_array_equal(signals.axis, AXIS)
    assert signals.labels.tolist() == ["oak", "ash", "elm"]


def test_matlab_string_raises_if_required_and_is_otherwise_noted():
    signals = read(write_file("a.mat", make_matlab(VARIABLES, string_name="comment")))
    np.testing.assert_array_equal(signals.values, SCANS)
    assert "comment" in signals.notes[0]
    with pytest.raises(InputError, match=r"'label' cannot be decoded.*cellstr"):
        read(write_file("a.mat", make_matlab(VARIABLES, string_name="label")))


@MATLAB_WRITERS
def test_matlab_uncompressed_size_is_limited(make_file, monkeypatch):
    monkeypatch.setattr("sdp.readers.options.MAX_BYTES", 10**5)
    path = write_file("a.mat", make_file({"nested": {"X": np.zeros((200, 200))}}))
    with pytest.raises(InputError, match="too large"):
        read(path)


def test_matlab_link_to_another_file_raises():
    path = write_file("a.mat", make_matlab_hdf5(VARIABLES))
    with h5py.File(path, "a") as file:
        file["label"] = h5py.ExternalLink("b.mat", "label")
    with pytest.raises(InputError, match="links to data outside"):
        read(path)


def test_unscrambler_columns_with_text_labels_are_metadata():
    variables = {
        "DataMatrix": np.c_[SCANS, [7, 8, 9]],
        "VarLabels0": [*(f"{x:g}" for x in AXIS), "fat"],
    }
    signals = read(write_file("a.mat", make_matlab(variables)), columns=Columns(target="fat"))
    np.testing.assert_array_equal(signals.values, SCANS)
    assert signals.targets.tolist() == [7, 8, 9]


@MATLAB_WRITERS
def test_data_set_applies_include_and_class(make_file):
    variables = {"X": make_data_set(rows=(1, 3), channels=range(3, 41)), "group": [7, 8, 9]}
    signals = read(write_file("a.mat", make_file(variables)))
    np.testing.assert_array_equal(signals.values, SCANS[::2, 2:])
    assert (signals.labels.tolist(), signals.specimens.tolist()) == (["oak", "ash"], ["7", "9"])
    assert (signals.axis[0], signals.x_unit) == (1008, "nm")
    assert "excludes 1 scans and 2 channels" in signals.notes[0]


@MATLAB_WRITERS
def test_second_class_set_is_selected_by_its_name(make_file):
    empty = np.empty(0)
    fields = make_data_set()
    sets = [
        [np.array([1.0, 1, 2]), np.array([5.0, 6, 7]), "species", "tree"],
        [empty] * 2 + [""] * 2,
    ]
    fields["class"] = make_cell(sets, shape=(2, 2, 2))
    tree_names = make_cell([[5.0, "t5"], [6.0, "t6"], [7.0, "t7"]])
    fields["classlookup"] = make_cell([[fields["classlookup"][0, 0], tree_names], [empty, empty]])
    signals = read(write_file("a.mat", make_file({"X": fields})), columns=Columns(group="tree"))
    assert signals.labels.tolist() == ["oak", "oak", "ash"]
    assert signals.specimens.tolist() == ["t5", "t6", "t7"]


def test_names_of_the_first_sets_are_not_parsed_as_standard_columns():
    fields = make_data_set()
    fields["label"][0] = np.array(["s1", "s2", "s3"]), "Labels"
    fields["class"][0, 1] = "Group"
    signals = read(write_file("a.mat", make_matlab({"X": fields})))
    assert signals.samples.tolist() == ["s1", "s2", "s3"]
    assert (signals.labels.tolist(), signals.specimens) == (["oak", "oak", "ash"], None)


def test_unrecognized_variable_is_used_for_specimen_ids():
    signals = read(write_archive(label=["oak", "oak", "ash"], tree=["a", "a", "b"]))
    assert signals.specimens.tolist() == ["a", "a", "b"]


def test_matrix_beside_a_data_set_needs_a_part():
    path = write_file("a.mat", make_matlab({"X": make_data_set(), "Y": np.eye(3, 2)}))
    with pytest.raises(InputError, match="`part`"):
        read(path)
    np.testing.assert_array_equal(read(path, part="X").values, SCANS)
