import numpy as np
import pytest
from instruments import AXIS, SCAN, SCANS, make_jcamp, write_file

from sdp import InputError, read

POINT_LIST = (
    make_jcamp().replace("XYDATA=(X++(Y..Y))", "XYPOINTS=(XY..XY)").replace("0 0.", "0, 0.")
)
VARIANTS = {
    "decimal commas": make_jcamp().replace(".", ",").replace("Y,,Y", "Y..Y"),
    "decimal commas in pairs": POINT_LIST.replace(".", ",").replace("XY,,XY", "XY..XY"),
    "decimal comma in factor": make_jcamp(values=2 * SCAN, YFACTOR="0,5"),
    "pairs under XYDATA": make_jcamp().replace("(X++(Y..Y))", "(XY..XY)"),
    "no end record": make_jcamp().replace("##END=\n", ""),
    "byte order mark and CRLF": "\ufeff" + make_jcamp().replace("\n", "\r\n"),
    "Latin-1 title": make_jcamp(TITLE="chêne").encode("latin-1"),
    "peak table": make_jcamp() + POINT_LIST.replace("XYPOINTS", "PEAK TABLE"),
    "background block": make_jcamp(values=SCAN / 2, TITLE="Background") + make_jcamp(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gives_the_same_scan(variant):
    signals = read(write_file("a.jdx", VARIANTS[variant]))
    np.testing.assert_allclose(signals.values, [SCAN])
    np.testing.assert_allclose(signals.axis, AXIS)


def test_uneven_axis_under_xydata_is_taken_from_the_lines():
    np.testing.assert_allclose(
        read(write_file("a.jdx", make_jcamp(AXIS**2 / 1000))).axis, AXIS**2 / 1000
    )


def test_non_numeric_factor_raises():
    with pytest.raises(InputError, match="YFACTOR= must be a number"):
        read(write_file("a.jdx", make_jcamp(YFACTOR="1x")))


def test_missing_values_are_excluded_by_range():
    path = write_file("a.jdx", make_jcamp().replace(f"{SCAN[1]:.6f}", "?"))
    with pytest.raises(InputError, match=r"at 1004\..*`range`"):
        read(path)
    np.testing.assert_allclose(read(path, range=(1008, 2000)).values, [SCAN[2:]])


def test_blocks_of_several_quantities_are_all_read():
    text = make_jcamp(values=SCANS[0], y_unit="A", TITLE="oak")
    text += make_jcamp(values=100 * 10 ** -SCANS[1], y_unit="%T", TITLE="Reference ash")
    signals = read(write_file("a.jdx", text))
    np.testing.assert_allclose(signals.values, SCANS[:2], rtol=1e-6)
    assert signals.samples.tolist() == ["oak", "Reference ash"]


@pytest.mark.parametrize("x_unit", ["1/CM", "RAMANSHIFT"])
def test_raman_block_is_a_raman_shift(x_unit):
    text = make_jcamp(x_unit=x_unit, y_unit="ARBITRARY UNITS", DATA_TYPE="RAMAN SPECTRUM")
    signals = read(write_file("a.jdx", text.replace("(X++(Y..Y))", "(XY..XY)")))
    assert (signals.x_unit, signals.y_unit) == ("cm-1", "raman_intensity")


@pytest.mark.parametrize(
    ("y_unit", "expected", "quantity"),
    [
        ("Transmission (%)", 100 * SCAN, "transmittance_percent"),
        ("Reflection (%)", 100 * SCAN, "reflectance_percent"),
        ("Absorbance (OD)", -np.log10(SCAN), "absorbance"),
        ("Intensity (counts)", 500 + 9000 * SCAN, "counts"),
    ],
)
def test_ocean_result_is_computed_from_three_blocks_of_counts(y_unit, expected, quantity):
    counts = {"PROCESSED": 500 + 9000 * SCAN, "DARK": [500] * 40, "REFERENCE": [9500] * 40}
    blocks = (
        make_jcamp(
            AXIS, values, y_unit=y_unit, TITLE=f"EXPORT: {role} SPECTRUM", ORIGIN="OCEANOPTICS"
        )
        for role, values in counts.items()
    )
    signals = read(
        write_file("a.jdx", f"##TITLE=EXPORT\n##DATA TYPE=LINK\n{''.join(blocks)}##END=\n")
    )
    np.testing.assert_allclose(signals.values, [expected])
    assert signals.y_unit == quantity
