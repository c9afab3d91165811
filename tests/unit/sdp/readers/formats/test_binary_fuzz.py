import struct
from contextlib import suppress

import binary_files
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from instruments import AXIS, SCAN, SCANS, make_asd, make_jcamp, write_file
from scipy.io import savemat

from sdp import InputError, read
from sdp.readers.options import ReadOptions
from sdp.readers.read import read_as_stored

VARIABLES = {"X": SCANS, "wavelength": AXIS, "label": ["oak", "ash", "elm"]}
FILES = {
    "a.asd": make_asd(),
    "old.001": make_asd(version=b"ASD"),
    "a.0": binary_files.make_opus((binary_files.OPUS_RESULT, binary_files.OPUS_ABSORBANCE, SCAN)),
    "a.spg": binary_files.make_omnic(("oak", 17, SCAN), ("ash", 16, SCAN)),
    "a.spc": binary_files.make_spc(axis_per_subfile=True),
    "a.fsm": binary_files.make_perkin_elmer_image(),
    "a.asc": binary_files.make_perkin_elmer_text().encode(),
    "a.jdx": make_jcamp().encode(),
    "a.wav": binary_files.make_wav(np.arange(100)),
    "a.npy": binary_files.save_to_bytes(np.save, np.c_[AXIS, SCAN]),
    "a.mat": binary_files.save_to_bytes(savemat, VARIABLES),
}
EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.binary(min_size=1, max_size=4) | st.sampled_from([bytes(4), b"\xff" * 4, b",", b"\n"]),
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=50)
@given(edits=EDITS)
def test_corrupted_file_is_read_or_raises_input_error(tmp_path_factory, name, edits):
    content = bytearray(FILES[name])
    for position, replacement in edits:
        # Squaring favors the header.
        start = int(position**2 * len(content))
        content[start : start + len(replacement)] = replacement
    path = write_file(tmp_path_factory.getbasetemp() / name, bytes(content))
    with suppress(InputError):
        assert np.abs(read_as_stored(path, ReadOptions()).values).max() < 1e30


def test_image_with_a_false_size_raises():
    content = FILES["a.fsm"].replace(struct.pack("<3i", 3, 1, 40), struct.pack("<3i", *[10**9] * 3))
    with pytest.raises(InputError, match="states 1000000000 x"):
        read(write_file("a.fsm", content))


def test_matlab_element_with_an_unknown_type_raises():
    tag = struct.pack("<II", 9, SCANS.nbytes)
    with pytest.raises(InputError, match="damaged"):
        read(write_file("a.mat", FILES["a.mat"].replace(tag, b"\x08" + tag[1:])))
