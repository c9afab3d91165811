import numpy as np
import pytest
from binary_files import (
    OPUS_ABSORBANCE,
    OPUS_MATCH,
    OPUS_RAMAN,
    OPUS_REFERENCE,
    OPUS_RESULT,
    OPUS_SAMPLE,
    OPUS_SINGLE_BEAM,
    OPUS_TRANSMITTANCE,
    make_jws,
    make_omnic,
    make_opus,
    make_perkin_elmer,
    make_perkin_elmer_image,
    make_perkin_elmer_text,
    make_spc,
    make_wdf,
)
from instruments import AXIS, SCAN, SCANS, make_asd, write_file

from sdp import InputError, read

ABSORBANCE_BLOCK = OPUS_RESULT, OPUS_ABSORBANCE, SCAN
SAMPLE_BLOCK = OPUS_SAMPLE, OPUS_SINGLE_BEAM, 2 * SCAN
REFERENCE_BLOCK = OPUS_REFERENCE, OPUS_SINGLE_BEAM, 3 * SCAN
# By file name: the content, and the expected scans, axis unit and quantity.
FILES = {
    "a.asd": (make_asd(), [SCAN], "nm", "reflectance"),
    "a.0": (make_opus(SAMPLE_BLOCK, ABSORBANCE_BLOCK), [SCAN], "cm-1", "absorbance"),
    "a.spa": (make_omnic(("oak", 17, SCAN)), [SCAN], "cm-1", "absorbance"),
    "log.spa": (make_omnic(("oak", 12, SCAN)), [SCAN], "cm-1", "absorbance"),
    "km.spa": (make_omnic(("oak", 20, SCAN)), [SCAN], "cm-1", "kubelka_munk"),
    "a.spc": (make_spc(), SCANS, "nm", "absorbance"),
    "log.spc": (make_spc(y_code=10), SCANS, "nm", "absorbance"),
    "xy.spc": (make_spc(y_code=10, axis_per_subfile=True), SCANS, "nm", "absorbance"),
    "labels.spc": (make_spc(SCANS, 0, 0, b"Wavelength (nm)\0Abs\0"), SCANS, "nm", "absorbance"),
    "a.sp": (make_perkin_elmer(), [SCAN], "cm-1", "absorbance"),
    "energy.sp": (make_perkin_elmer("EGY"), [SCAN], "cm-1", "single_beam"),
    "a.fsm": (make_perkin_elmer_image(), SCANS, "cm-1", "absorbance"),
    "a.asc": (make_perkin_elmer_text(), [SCAN], "nm", "absorbance"),
    "commas.asc": (make_perkin_elmer_text().replace(".", ","), [SCAN], "nm", "absorbance"),
    "a.jws": (make_jws(), [SCAN], "nm", "absorbance"),
    "a.wdf": (make_wdf(), SCANS, "cm-1", "counts"),
}


def assert_scans_equal(signals, expected):
    np.testing.assert_allclose(signals.values, expected, rtol=1e-5)
    np.testing.assert_allclose(signals.axis, AXIS)


@pytest.mark.parametrize("name", FILES)
def test_file_gives_its_scans_and_units(name):
    content, scans, *units = FILES[name]
    assert_scans_equal(signals := read(write_file(name, content)), scans)
    assert [signals.x_unit, signals.y_unit] == units


@pytest.mark.parametrize("name", FILES)
def test_directory_of_each_format_loads(name):
    content, scans, *_ = FILES[name]
    for label in ("ash", "oak"):
        write_file(f"scans/{label}/{name}", content)
    assert read("scans").labels.tolist() == ["ash"] * len(scans) + ["oak"] * len(scans)


@pytest.mark.parametrize("name", ["a.asd", "a.0", "a.spa", "a.sp", "a.fsm", "a.jws", "a.wdf"])
def test_format_is_selected_by_content(name):
    assert_scans_equal(read(write_file("renamed.dat", FILES[name][0])), FILES[name][1])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("fraction", [0, 0.3, 0.9, 0.99])
def test_truncation_error_names_no_library(name, fraction):
    content = FILES[name][0]
    with pytest.raises(InputError, match=name) as error:
        read(write_file(name, content[: int(fraction * len(content))]))
    assert not any(word in str(error.value) for word in ("openreadout", "hint", "`encoding`"))


@pytest.mark.parametrize("extension", ["asd", "0", "spa", "spc", "sp", "jws", "wdf", "mat", "npy"])
def test_unknown_format_is_not_reported_as_truncated(extension):
    with pytest.raises(InputError, match=r"is (not|neither) "):
        read(write_file(f"a.{extension}", bytes(range(256)) * 4))


@pytest.mark.parametrize(
    "other_block",
    [
        (OPUS_RESULT, OPUS_MATCH, SCAN / 100),
        (OPUS_RESULT, OPUS_MATCH + 32, SCAN / 100),
        (OPUS_RESULT, OPUS_ABSORBANCE + 32, SCAN / 2),
        (OPUS_RESULT, OPUS_ABSORBANCE, np.gradient(SCAN), 1),
        (OPUS_RESULT, OPUS_TRANSMITTANCE, 10**-SCAN),
        REFERENCE_BLOCK,
    ],
    ids=["match", "second match", "second detector", "derivative", "transmittance", "reference"],
)
def test_opus_result_is_selected_and_other_block_is_noted(other_block):
    assert_scans_equal(
        signals := read(write_file("a.0", make_opus(ABSORBANCE_BLOCK, other_block))), [SCAN]
    )
    assert "Not read as scans" in signals.notes[0]


def test_opus_processed_copy_is_preferred_and_original_is_selectable():
    path = write_file("a.0", make_opus((OPUS_RESULT, OPUS_ABSORBANCE, 2 * SCAN), ABSORBANCE_BLOCK))
    assert_scans_equal(read(path), [SCAN])
    assert_scans_equal(read(path, part="absorbance #2"), [2 * SCAN])


def test_opus_without_result_gives_the_single_beam():
    signals = read(write_file("a.0", make_opus(REFERENCE_BLOCK, SAMPLE_BLOCK)))
    assert_scans_equal(signals, [2 * SCAN])
    assert signals.y_unit == "single_beam"


def test_opus_background_is_not_read_as_a_scan():
    with pytest.raises(InputError, match=r"no spectrum of a sample.*`part='"):
        read(write_file("a.0", make_opus(REFERENCE_BLOCK)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.0", make_opus((OPUS_SAMPLE, OPUS_RAMAN, SCAN))),
        ("a.spa", make_omnic(("oak", 31, SCAN), x_code=32)),
        ("a.spc", make_spc(x_code=13, y_code=0)),
        ("a.wdf", make_wdf()),
    ],
    ids=["opus", "omnic", "spc", "wdf"],
)
def test_raman_file_does_not_convert_to_wavelength(name, content):
    assert read(write_file(name, content)).x_unit == "cm-1"
    with pytest.raises(InputError, match="Raman shift"):
        read(name, x_unit="nm")


def test_omnic_group_is_converted_to_one_quantity_without_its_background():
    spectra = ("oak", 17, SCANS[0]), ("ash", 16, 100 * 10 ** -SCANS[1]), ("air", 15, SCAN)
    assert_scans_equal(signals := read(write_file("a.spg", make_omnic(*spectra))), SCANS[:2])
    assert (signals.samples.tolist(), signals.y_unit) == (["oak", "ash"], "absorbance")
    assert "single_beam" in signals.notes[0]


def test_omnic_group_on_two_axes_needs_a_part():
    path = write_file("a.spg", make_omnic(("oak", 17, SCAN), ("ash", 17, SCAN[:30])))
    with pytest.raises(InputError, match=r"different axes.*`part`"):
        read(path)
    assert read(path, part="absorbance (1 spectra) #2").values.shape == (1, 30)


def test_interrupted_wdf_series_gives_the_stored_scans():
    assert_scans_equal(signals := read(write_file("a.wdf", make_wdf(stored_count=2))), SCANS[:2])
    assert "2 of 3" in signals.notes[0]


def test_jws_invalid_point_is_missing():
    path = write_file("a.jws", make_jws(np.r_[SCAN[:-1], -np.finfo(np.float32).smallest_normal]))
    with pytest.raises(InputError, match=r"at 1156.*`range`"):
        read(path)


@pytest.mark.parametrize(
    ("arguments", "expected", "quantity"),
    [
        ({"data_type": 0}, SCAN, "reflectance"),
        ({"data_type": 0, "has_reference": False}, 500 * SCAN, "counts"),
        ({"data_type": 2}, 500 * SCAN, "counts"),
        ({"data_type": 6}, SCAN, "transmittance_fraction"),
        ({"data_type": 8}, -np.log10(SCAN), "absorbance"),
        ({"data_type": 8, "version": b"ASD"}, SCAN, "absorbance"),
        ({"data_type": 2, "version": b"ASD"}, SCAN, "radiance"),
    ],
)
def test_asd_quantity_follows_data_type_and_reference_flag(arguments, expected, quantity):
    signals = read(write_file("a.asd", make_asd(reference=np.full(40, 500.0), **arguments)))
    assert_scans_equal(signals, [expected])
    assert signals.y_unit == quantity


@pytest.mark.parametrize("zero_count", [2, 40])
def test_asd_reference_with_zeros_gives_a_noted_reflectance_of_zero(zero_count):
    is_lit = np.arange(40) >= zero_count
    write_file("scans/a.asd", make_asd(reference=500.0 * is_lit))
    write_file("scans/b.asd", make_asd())
    assert_scans_equal(signals := read("scans"), [SCAN * is_lit, SCAN])
    assert signals.y_unit == "reflectance"
    assert f"0 in {zero_count} channels" in signals.notes[0]
