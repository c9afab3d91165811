from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from instruments import write_file
from text_exports import EXPORTS

from sdp import InputError, read

FRAGMENTS = [*(bytes([byte]) for byte in b',;\t\n" e-.09#=:\0\xff'), b"nan", b"1e999", b"\n\n"]
EDITS = st.lists(
    st.tuples(
        st.floats(0, 1), st.integers(0, 30), st.lists(st.sampled_from(FRAGMENTS), max_size=3)
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=400)
@given(st.sampled_from(list(EXPORTS)), EDITS)
def test_corrupted_export_is_read_or_raises_input_error(tmp_path_factory, name, edits):
    content = bytearray(EXPORTS[name].text.encode())
    for position, length, fragments in edits:
        start = int(position**3 * len(content))
        content[start : start + length] = b"".join(fragments)
    with suppress(InputError):
        signals = read(write_file(tmp_path_factory.getbasetemp() / name, bytes(content)))
        assert np.isfinite(signals.values).all()


@settings(max_examples=200)
@given(st.sampled_from(list(EXPORTS)), st.floats(0.2, 1))
def test_export_cut_at_a_line_end_gives_no_wrong_value(tmp_path_factory, name, fraction):
    export = EXPORTS[name]
    lines = export.text.splitlines(keepends=True)
    text = "".join(lines[: int(fraction * len(lines))])
    with suppress(InputError):
        signals = read(write_file(tmp_path_factory.getbasetemp() / name, text))
        expected = np.interp(signals.axis, export.axis, np.atleast_2d(export.values)[0])
        np.testing.assert_allclose(signals.values[0], expected, atol=1e-6)
