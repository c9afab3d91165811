"""Registry entries of the text exports of instruments."""

from sdp.readers.formats.base import Format, search_text

_PACKAGE = "sdp.readers.formats"
# A cell boundary, in any of the separators that a spreadsheet may have saved the file with.
_NEXT = r'[" ]*[,;\t|][" ]*'
_CARY_MODES = r"Abs|%T|%R|F\(R\)|Log ?\(1/R\)|Intensity \(a\.u\.\)"
_NO_JCAMP_LABEL = r"\A(?![\s\S]*## ?(JCAMP|XY|PEAK|NTUPLES|DATA TABLE))"
_RIGOL_HEADERS = (
    rf"X{_NEXT}.*Start{_NEXT}Increment",
    rf'.*CH ?\d.*\n+"?Second{_NEXT}',
    rf"X{_NEXT}CH ?\d \(V\)",
    rf"Time ?\(s\){_NEXT}CH\dV",
    r"CH\dV.*tInc",
)

TEXT_FORMATS: tuple[Format, ...] = (
    Format(
        f"{_PACKAGE}.spectral_evolution:read_sed",
        search_text(r'^"?Data:', r'^"?(Chan\W+)?Wvl\b'),
        "sed",
    ),
    Format(f"{_PACKAGE}.svc:read_sig", search_text(r"/\*\*\* Spectra Vista"), "sig"),
    Format(
        f"{_PACKAGE}.avantes:read_avantes",
        search_text(r'^"?Integration time', r'^"?Wave\b.*\n+"?\['),
        "ttt|trt|tat|tit",
    ),
    Format(
        f"{_PACKAGE}.ocean:read_ocean",
        # A time series starts with a row of wavelengths, and is read as a table.
        search_text(r">>> ?Begin [\w ]*Spectral Data ?<<<.*\n++(?![\t,;])"),
    ),
    Format(f"{_PACKAGE}.jasco_text:read_jasco_text", search_text(r'^"?XUNITS', r'^"?XYDATA\W*$')),
    Format(
        f"{_PACKAGE}.annotated_pairs:read_annotated_pairs",  # Shimadzu FTIR
        search_text(r'^"?##YUNITS=', r'^[ "]*\d', _NO_JCAMP_LABEL),
    ),
    Format(
        f"{_PACKAGE}.annotated_pairs:read_annotated_pairs",  # ECOSTRESS and ASTER
        search_text(r'^"?X Units:', r'^"?Y Units:', r'^"?Number of X Values:'),
    ),
    Format(f"{_PACKAGE}.usgs:read_usgs", search_text(r"to end: +3-columns of data")),
    Format(f"{_PACKAGE}.usgs:reject_values_without_axis", search_text(r"\A *s\w+ Record=\d+:")),
    Format(
        f"{_PACKAGE}.agilent:read_asp",
        search_text(r"\A\d+\n(\d{3,5}[.,]\d+\n){2}[123]\n\d{1,3}\n\d+\n"),
        "asp",
    ),
    Format(
        f"{_PACKAGE}.agilent:read_cary",
        search_text(
            rf'[,;\t]"*\n+"?Wave(length|number) \(.{{1,8}}\){_NEXT}({_CARY_MODES})"?[,;\t]'
        ),
    ),
    Format(
        f"{_PACKAGE}.renishaw_text:read_renishaw_map",
        search_text(r'^"?#\w+\W+(#\w+\W+){0,3}#Wave\W+#Intensity'),
    ),
    Format(
        f"{_PACKAGE}.renishaw_text:read_renishaw_map",
        # Without a header: the leading coordinates repeat on each row.
        search_text(r"\A((?:[-\d.,]++\t){1,3})[-\d.,]++\t[-\d.,]++\n(\1[-\d.,]++\t[-\d.,]++\n){8}"),
    ),
    Format(
        f"{_PACKAGE}.oscilloscope:read_tektronix",
        search_text(rf'^"?Record Length{_NEXT}\d', rf'^"?Sample Interval{_NEXT}\d'),
    ),
    Format(f"{_PACKAGE}.oscilloscope:read_rigol", search_text(f'^"?({"|".join(_RIGOL_HEADERS)})')),
)
