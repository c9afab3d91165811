import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdp
from sdp import Columns, InputError

CLEAN = """sample,label,group,1100,1102.5,1105
a,010,t1,0.5,0.25,1
b,紫檀,t2,0.125,2,-3.5
c,NA,t3,1,2,4
"""
VALUES = [[0.5, 0.25, 1], [0.125, 2, -3.5], [1, 2, 4]]


def read_text(tmp_path, text, **options):
    path = tmp_path / "scans.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return sdp.read(path, **options)


VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": 'Bark "survey, 2026, 12\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n   \n"),
    "case and spaces": CLEAN.replace("sample,label", " Sample , LABEL"),
    "prefixed": CLEAN.replace(",11", ",X11"),
    "units": CLEAN.replace("1100,1102.5,1105", "1100 nm,1102.5 nm,1105 nm"),
    "index column": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "other numbers": CLEAN.replace("\n", ",7\n").replace("1105,7", "1105,moisture"),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_table_variants_give_the_same_result(tmp_path, text):
    signals = read_text(tmp_path, text)
    assert signals.values.tolist() == VALUES
    assert signals.axis.tolist() == [1100, 1102.5, 1105]
    assert signals.labels.tolist() == ["010", "紫檀", "NA"]
    assert signals.specimens.tolist() == ["t1", "t2", "t3"]


def test_gzip_is_read_unless_damaged(tmp_path):
    path, compressed = tmp_path / "scans.CSV.GZ", gzip.compress(CLEAN.encode())
    path.write_bytes(compressed)
    assert sdp.read(path).values.tolist() == VALUES
    path.write_bytes(compressed[:-12])
    with pytest.raises(InputError, match="damaged"):
        sdp.read(path)


@given(st.permutations(range(5)))
def test_channels_are_sorted_ascending(tmp_path_factory, order):
    text = f"label,{','.join(map(str, order))}\nx,{','.join(str(i * i) for i in order)}\n"
    assert read_text(tmp_path_factory.mktemp("t"), text).values.tolist() == [[0, 1, 4, 9, 16]]


INVALID_TABLES = {
    "line 3, column '1102.5' holds 'high'": CLEAN.replace("0.125,2", "0.125,high"),
    "line 3, column '1102.5' holds 'NaN'": CLEAN.replace("0.125,2", "0.125,NaN"),
    "line 3, column '1102.5' holds 'inf'": CLEAN.replace("0.125,2", "0.125,inf"),
    "line 5, column '1102.5' is empty": "title\n\n" + CLEAN.replace("0.125,2", "0.125,"),
    "line 4, column '1105' is empty": CLEAN[:-3],
    "line 2, column 'label' is empty": CLEAN.replace("010", " "),
    "two channels have the axis value 1100": CLEAN.replace("1105", "1100"),
    "line 2 has more cells": CLEAN.replace("0.25", "0,25"),
    "line 2 has more cells than": 'label,1,2\n"a\nb",1,2,3,4\n',
    "line 4 has more cells": CLEAN.replace("1,2,4", "1,2,4,5"),
    "decimals or thousands": 'label,1,2\nx,"1,234",987\n',
    "column 'target' holds '1,146'": 'target,1,2\n"1,146",1,2\n889,1,3\n',
    "'1,102.5' is not an unambiguous axis value": CLEAN.replace("1102.5", '"1,102.5"'),
    "'1,105' is not an unambiguous axis value": CLEAN.replace("1105", '"1,105"'),
    "An earlier row has 't1'": CLEAN.replace("t3", "T1"),
    "not UTF-8": CLEAN.encode("gbk"),
    "no header row": "",
    "no rows": CLEAN.splitlines()[0],
    "both labels and targets": "label,target,1,2\nx,1,2,3\n",
    "A fold must be an integer": "label,fold,1,2\nx,0.5,2,3\n",
    "counts cannot be converted": "y_unit,1,2\nabsorbance,2,3\ncounts,2,3\n",
}


@pytest.mark.parametrize("message", INVALID_TABLES)
def test_invalid_table_raises_with_its_location(tmp_path, message):
    with pytest.raises(InputError, match=re.escape(message)) as error:
        read_text(tmp_path, INVALID_TABLES[message])
    assert "scans.csv" in str(error.value)


def test_column_options_select_other_names(tmp_path):
    text = CLEAN.replace("label,group", "Species,Tree")
    signals = read_text(tmp_path, text, columns=Columns(label="species", group="tree"))
    assert (signals.labels[1], signals.specimens[1]) == ("紫檀", "t2")
    with pytest.raises(InputError, match=r"no column 'wood'.*Species"):
        read_text(tmp_path, text, columns=Columns(label="wood"))


def test_empty_labels_are_allowed_for_prediction(tmp_path):
    assert read_text(tmp_path, CLEAN.replace("010", ""), truth=False).labels is None


def test_repeated_sample_name_is_one_specimen(tmp_path):
    signals = read_text(tmp_path, "sample,label,1,2\na,x,1,2\nb,x,1,3\na,x,1,4\na,y,1,5\n")
    np.testing.assert_array_equal(signals.groups, [0, 1, 0, 2])
