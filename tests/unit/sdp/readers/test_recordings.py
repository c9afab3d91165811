from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from sdp import InputError, read
from sdp.readers.formats.wav import read_wav
from sdp.simulate import simulate_impact_recording

SAMPLE_RATE = 48000


def write_recording(path, times=(0.05,), sample_rate=SAMPLE_RATE, samples=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if samples is None:
        samples = simulate_impact_recording("sound", times, sample_rate)
    wavfile.write(path, sample_rate, np.round(32767 * samples).astype(np.int16))


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [("u1", 2**7, 128), ("i2", 2**15, 0), ("i4", 2**31, 0), ("f4", 1, 0)],
)
def test_read_wav_returns_equal_samples_at_every_bit_depth(dtype, scale, offset):
    expected = np.array([0, 0.5, -1, 0.25])
    channels = np.c_[np.zeros(4), expected]
    wavfile.write("a.wav", SAMPLE_RATE, (channels * scale + offset).astype(dtype))
    np.testing.assert_array_equal(read_wav(Path("a.wav"))[0], expected)


def test_read_takes_labels_from_subdirectories_and_specimens_from_recordings():
    write_recording("in/橡木/1.wav", [0.05, 0.2])
    write_recording("in/pine/1.WAV")
    Path("in/pine/._1.wav").write_text("system file")
    signals = read("in")
    assert signals.samples.tolist() == ["pine/1.WAV", "橡木/1.wav", "橡木/1.wav"]
    assert signals.labels.tolist() == ["pine", "橡木", "橡木"]
    assert signals.groups.tolist() == [0, 1, 1]
    assert signals.metadata["sample_rate"] == pytest.approx(SAMPLE_RATE)


def test_read_accepts_label_table_with_title_empty_rows_and_windows_paths():
    for name in ("x/a.wav", "x/b.wav", "c.wav"):
        write_recording(f"in/{name}")
    Path("in/Labels.csv").write_text(
        "Knocks\n\nFile;Label;Fold\nX\\A.wav;10;0\n;;\nb;20;-1\nc.wav;10;1\n"
    )
    signals = read("in")
    assert signals.labels.tolist() == ["10", "10", "20"]
    assert signals.folds.tolist() == [1, 0, -1]


def test_read_raises_for_misnamed_label_column_instead_of_using_subdirectories():
    write_recording("in/monday/a.wav")
    Path("in/labels.csv").write_text("file,species\na.wav,oak\n")
    with pytest.raises(InputError, match=r"`columns\.label`"):
        read("in")


def test_read_lists_every_mismatch_between_label_table_and_files():
    for name in ("x/a.wav", "y/a.wav", "b.wav"):
        write_recording(f"in/{name}")
    pd.DataFrame({"file": ["a.wav", "b.wav", "b", "z.wav"], "label": "k"}).to_csv("table.csv")
    with pytest.raises(InputError) as error:
        read("in", labels="table.csv")
    message = str(error.value)
    assert "matches 2 files" in message
    assert "listed twice" in message
    assert "'z.wav' matches no files" in message
    assert "not list x/a.wav" in message


def test_read_lists_every_invalid_recording_in_one_error():
    write_recording("in/good.wav")
    write_recording("in/silent.wav", samples=np.zeros(9000))
    write_recording("in/hiss.wav", samples=np.random.default_rng(0).normal(0, 0.01, SAMPLE_RATE))
    Path("in/short.wav").write_bytes(Path("in/good.wav").read_bytes()[:-1000])
    Path("in/text.wav").write_text("not sound")
    with pytest.raises(InputError) as error:
        read("in")
    assert all(f"{name}.wav" in str(error.value) for name in ("silent", "hiss", "short", "text"))
    assert "good.wav" not in str(error.value)


def test_read_raises_for_recordings_with_different_sample_rates():
    write_recording("in/a.wav")
    write_recording("in/b.wav", sample_rate=44100)
    with pytest.raises(InputError, match=r"(?s)44100 Hz.*b\.wav.*mixes sample rates"):
        read("in")
