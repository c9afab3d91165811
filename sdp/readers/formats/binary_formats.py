"""Registry entries of the binary formats, of JCAMP-DX, and of PerkinElmer's text form."""

from sdp.readers.formats import asd
from sdp.readers.formats.base import Format, Probe, match_bytes, search_text

_PACKAGE = "sdp.readers.formats"


def _is_asd(probe: Probe) -> bool:
    return not probe.text and bool(asd.SIGNATURE.match(probe.start))


def _match_nothing(probe: Probe) -> bool:
    return False


BINARY_FORMATS: tuple[Format, ...] = (
    Format(f"{_PACKAGE}.asd:read_asd", _is_asd, "asd"),
    # OPUS numbers its files. So does old ASD software, whose files match by signature.
    Format(f"{_PACKAGE}.opus:read_opus", match_bytes(rb"\n\n\xfe\xfe"), r"\d+"),
    Format(f"{_PACKAGE}.omnic:read_omnic", match_bytes(rb"Spectral (Data|Exte) File"), "spa|spg"),
    Format(f"{_PACKAGE}.perkin_elmer:read_perkin_elmer", match_bytes(rb"PEPE.{40}"), "sp|fsm"),
    Format(f"{_PACKAGE}.perkin_elmer:read_perkin_elmer_text", search_text(r'^"?PE\s.*\bPEDS')),
    # The other JASCO container is a compound file, as an .xls workbook is.
    Format(f"{_PACKAGE}.jws:read_jws", match_bytes(rb"L~S "), "jws"),
    Format(f"{_PACKAGE}.wdf:read_wdf", match_bytes(rb"WDF1[\0\1]\0\0\0"), "wdf"),
    # SPC has no signature.
    Format(f"{_PACKAGE}.spc:read_spc", _match_nothing, "spc"),
    Format(f"{_PACKAGE}.jcamp:read_jcamp", search_text(r"\A\s*##TITLE"), "jdx|dx|jcm|jcamp"),
    Format(f"{_PACKAGE}.matlab:read_matlab", match_bytes(rb"MATLAB \d\.\d MAT-file"), "mat"),
    Format(f"{_PACKAGE}.npy:read_numpy", match_bytes(rb"\x93NUMPY"), "npy|npz"),
    Format(f"{_PACKAGE}.parquet:read_parquet", match_bytes(rb"PAR1\x15"), "parquet|pq"),
)
