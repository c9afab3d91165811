import numpy as np
import pytest
from instruments import write_file

from sdp import InputError
from sdp.readers.reference import read_reference

PULSE = np.round(np.sin(np.arange(50)) * np.hanning(50), 4)
LINES = "".join(f"{value:.4f}\n" for value in PULSE)


@pytest.mark.parametrize(
    "text",
    [LINES, f"# pulse\n{LINES}", f"Amplitude\n\n{LINES}", LINES.replace(".", ",")],
    ids=["plain", "comment", "header", "decimal commas"],
)
def test_read_reference_parses_one_number_per_line(text):
    pulse, sample_rate = read_reference(write_file("pulse.txt", text))
    np.testing.assert_array_equal(pulse, PULSE)
    assert sample_rate is None


def test_index_and_integer_are_not_a_decimal_number():
    counts = np.abs(1000 * PULSE).astype(int)
    text = "".join(f"{index},{count}\n" for index, count in enumerate(counts))
    np.testing.assert_array_equal(read_reference(write_file("pulse.csv", text))[0], counts)


def test_oscilloscope_export_gives_the_sample_rate():
    rows = "".join(f"{index},{value},\n" for index, value in enumerate(PULSE))
    text = f"X,CH1,Start,Increment,\nSequence,Volt,-2e-06,2e-08\n{rows}"
    pulse, sample_rate = read_reference(write_file("pulse.csv", text))
    np.testing.assert_array_equal(pulse, PULSE)
    assert sample_rate == pytest.approx(50e6)


def test_read_reference_raises_for_a_missing_value():
    with pytest.raises(InputError, match="missing values"):
        read_reference(write_file("pulse.txt", f"{LINES}NaN\n"))
