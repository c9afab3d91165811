from pathlib import Path

import pytest

from sdp import InputError
from sdp.readers.roles import Block, Role, select_result

PATH = Path("scan.txt")
DARK = Block("Dark", Role.DARK, "counts")
SAMPLE = Block("Sample", Role.RAW, "counts")
ABSORBANCE = Block("A", Role.RESULT, "absorbance")
TRANSMITTANCE = Block("T", Role.RESULT, "transmittance_percent")
UNKNOWN = Block("Other", Role.UNKNOWN)


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ([DARK, SAMPLE, TRANSMITTANCE], [2]),
        ([TRANSMITTANCE, ABSORBANCE, ABSORBANCE], [1, 2]),
        ([DARK, SAMPLE], [1]),
        ([DARK, UNKNOWN], [1]),
    ],
)
def test_result_is_selected_by_role_and_quantity(blocks, expected):
    indices, (note,) = select_result(PATH, blocks, None)
    assert indices == expected
    assert f"'{blocks[0].name}'" in note


def test_no_note_when_no_block_is_omitted():
    assert select_result(PATH, [ABSORBANCE], None) == ([0], ())


def test_part_overrides_roles():
    assert select_result(PATH, [DARK, ABSORBANCE], "dark")[0] == [0]
    with pytest.raises(InputError, match=r"no part 'white'.*'Dark'"):
        select_result(PATH, [DARK, ABSORBANCE], "white")


@pytest.mark.parametrize(
    "blocks",
    [
        [DARK],
        [UNKNOWN, UNKNOWN],
        [UNKNOWN, ABSORBANCE],
        [Block("a", Role.RESULT, "counts"), Block("b", Role.RESULT, "kubelka_munk")],
    ],
)
def test_ambiguous_roles_raise_and_name_the_option(blocks):
    with pytest.raises(InputError, match=r"scan\.txt.*`part`"):
        select_result(PATH, blocks, None)
