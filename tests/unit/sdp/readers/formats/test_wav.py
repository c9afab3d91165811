import numpy as np
import pytest
from binary_files import make_wav
from instruments import write_file

from sdp import InputError
from sdp.readers.formats.wav import read_wav

SAMPLES = np.arange(-400, 400) * 20


@pytest.mark.parametrize(
    ("data_size", "riff_size"),
    [(0xFFFF_FFFF, 0xFFFF_FFFF), (0x7FFF_F000, 0x7FFF_F024), (0, 0), (0, 36), (None, 10**6)],
)
def test_file_with_unstated_length_is_read_to_its_end(data_size, riff_size):
    samples, sample_rate = read_wav(write_file("a.wav", make_wav(SAMPLES, data_size, riff_size)))
    np.testing.assert_array_equal(samples, SAMPLES / 32768)
    assert sample_rate == 8000


def test_incomplete_last_frame_of_a_stream_is_dropped():
    samples, _ = read_wav(write_file("a.wav", make_wav(SAMPLES, 0xFFFF_FFFF)[:-1]))
    assert len(samples) == len(SAMPLES) - 1


@pytest.mark.parametrize("data_size", [1602, 4_000_000_000])
def test_stated_length_beyond_the_file_is_truncation(data_size):
    with pytest.raises(InputError, match="truncated"):
        read_wav(write_file("a.wav", make_wav(SAMPLES, data_size, data_size + 36)))


def test_compressed_samples_are_not_reported_as_truncated():
    with pytest.raises(InputError, match="does not hold PCM"):
        read_wav(write_file("a.wav", make_wav(SAMPLES, format_code=7)))
