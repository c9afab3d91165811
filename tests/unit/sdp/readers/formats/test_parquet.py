import numpy as np
import pandas as pd
import pytest
from instruments import AXIS, SCANS, write_file

from sdp import InputError, read
from sdp.readers.options import Columns

NAMES = ["a", "b", "c"]
WIDE = pd.DataFrame(SCANS, NAMES, [f"{x:g}" for x in AXIS])
LAYOUTS = {
    "sample column": WIDE.reset_index(names="sample"),
    "unnamed index": WIDE,
    "prefixed channels": WIDE.add_prefix("spc.").rename_axis("sample"),
    "scans in columns": pd.DataFrame(SCANS.T, pd.Index(AXIS, name="Wavelength (nm)"), NAMES),
    "list columns": pd.DataFrame({"sample": NAMES, "nir": list(SCANS), "wavelength": [AXIS] * 3}),
    "long": pd.DataFrame(
        {"sample": np.repeat(NAMES, 40), "wavelength": np.tile(AXIS, 3), "value": SCANS.ravel()}
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_gives_the_same_scans(layout):
    signals = read(write_file("a.parquet", LAYOUTS[layout].to_parquet()))
    np.testing.assert_array_equal(signals.values, SCANS)
    np.testing.assert_array_equal(signals.axis, AXIS)
    assert signals.samples.tolist() == NAMES


def test_other_columns_are_metadata():
    table = WIDE.assign(label=pd.Categorical(["oak", "oak", "ash"]), tree=[7, 7, 8], x_unit="nm")
    signals = read(write_file("a.parquet", table.to_parquet()), columns=Columns(group="tree"))
    assert signals.labels.tolist() == ["oak", "oak", "ash"]
    assert (signals.specimens.tolist(), signals.x_unit) == (["7", "7", "8"], "nm")


def test_null_channel_is_excluded_by_range():
    path = write_file("a.parquet", WIDE.assign(**{"1156": None}).to_parquet())
    with pytest.raises(InputError, match=r"at 1156.*`range`"):
        read(path)
    np.testing.assert_array_equal(read(path, range=(1000, 1152)).values, SCANS[:, :-1])


def test_truncation_error_does_not_name_the_encoding_option():
    with pytest.raises(InputError, match="truncated or damaged"):
        read(write_file("a.parquet", WIDE.to_parquet()[:-100]))
