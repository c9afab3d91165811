"""Simulated text exports of instruments, written from the formats' descriptions."""

from dataclasses import dataclass

import numpy as np
from instruments import AXIS, SCAN

PERCENT = 100 * SCAN
DARK = np.full(len(AXIS), 500.0)
REFERENCE = np.linspace(9000, 12000, len(AXIS))
COUNTS = DARK + SCAN * (REFERENCE - DARK)
SAMPLE_INTERVAL = 2e-8
TIMES = SAMPLE_INTERVAL * (np.arange(40) - 10)
PULSE = np.round(np.sin(np.arange(40)), 6)


@dataclass(frozen=True)
class Export:
    """A file's text and the result of reading it."""

    text: str
    values: np.ndarray | list[np.ndarray]
    x_unit: str | None
    y_unit: str | None

    @property
    def axis(self):
        return {"s": TIMES, "um": AXIS / 1000}.get(self.x_unit, AXIS)


def format_rows(*columns, separator=",", end="", number_format=".6f"):
    rows = (
        separator.join(f"{x:{number_format}}" for x in row) for row in zip(*columns, strict=True)
    )
    return "".join(f"{row}{end}\n" for row in rows)


def make_sed(names, *columns):
    header = "Comment: \nVersion: 2.2\nWavelength Range: 1000,1156\nChannels: 40\nData:\n"
    return header + "\t".join(names) + "\n" + format_rows(*columns, separator="\t")


def make_sig(axis=AXIS, overlap="Preserve"):
    header = "/*** Spectra Vista SIG Data ***/\nname= a.sig\nunits= Radiance, Radiance\n"
    header += f"factors= 0.9, 1.0, 1.0 [Overlap: {overlap}, Matching Type: None]\ndata= \n"
    return header + format_rows(axis, REFERENCE, COUNTS, PERCENT, separator="  ")


def make_avantes(names, units, *columns):
    header = "12 \nIntegration time [ms]:   12.00\nAveraging Nr. [scans]: 20\n"
    header += "Data measured with spectrometer [name]: 1U1" + "\0" * 50
    return f"{header}\n{names}\n{units}\n\n" + format_rows(AXIS, *columns, separator=";")


def make_tds(*pulses):
    settings = [
        ["Record Length,4.000000e+01"] * 2,
        [f"Sample Interval,{SAMPLE_INTERVAL:e}"] * 2,
        [","] * 2,
        ["Source,CH1", "Source,CH2"],
        ["Vertical Units,V"] * 2,
        ["Horizontal Units,s"] * 2,
    ]
    settings += [[","] * 2] * (len(TIMES) - len(settings))
    groups = (
        [
            f"{setting},,{time:.12f},{pulse[row]:11.6f},"
            for setting, pulse in zip(cells, pulses, strict=False)
        ]
        for row, (time, cells) in enumerate(zip(TIMES, settings, strict=True))
    )
    return "".join(",".join(group) + "\n" for group in groups)


def make_tektronix(names="CH1", *pulses, times=TIMES):
    header = "Model,MSO0\nFirmware Version,1.0\n\nHorizontal Units,s\n"
    header += f"Sample Interval,{SAMPLE_INTERVAL}\nRecord Length,40\nGating,0.0% to 100.0%\n"
    header += f"Vertical Units,V\n,\nLabel,\nTIME,{names}\n"
    return header + format_rows(times, *pulses or [PULSE], number_format=".6e")


OCEAN_HEADER = "Date: Mon Jan 01 00:00:00 GMT 2024\nNumber of Pixels in {}Spectrum: 40\n"
JASCO_HEADER = "TITLE\tboard\nDATA TYPE\t{}\nORIGIN\tJASCO\nXUNITS\t{}\nYUNITS\t{}\nNPOINTS\t40\n"
CARY_FOOTER = "\n1,\nCollection Time: 1/2/2024\nPeak Table\n1100.0,0.5\n1050.0,0.4\n"
MAP_SCANS = [COUNTS, COUNTS + 5, COUNTS + 9]
MAP_ROWS = "".join(
    format_rows(np.full(40, x), np.zeros(40), AXIS[::-1], scan[::-1], separator="\t")
    for x, scan in zip((0, 5, 5), MAP_SCANS, strict=True)
)

EXPORTS = {
    "percent.sed": Export(
        make_sed(
            ["Wvl", "Norm. DN (Ref.)", "Norm. DN (Target)", "Reflect. %"],
            *(AXIS, REFERENCE, COUNTS, PERCENT),
        ),
        PERCENT,
        "nm",
        "reflectance_percent",
    ),
    "numbered.sed": Export(
        make_sed(
            ["Chan.#", "Wvl", "-log Reflect.", "Reflect. [1.0]", "Tgt./Ref. %"],
            *(np.arange(40), AXIS, -np.log10(SCAN), SCAN, PERCENT),
        ),
        SCAN,
        "nm",
        "reflectance",
    ),
    "radiance.sed": Export(
        make_sed(["Wvl", "Rad. (Ref.)", "Rad. (Target)"], AXIS, REFERENCE, COUNTS),
        COUNTS,
        "nm",
        "radiance",
    ),
    "svc.sig": Export(make_sig(), PERCENT, "nm", "reflectance_percent"),
    "avantes.ttt": Export(
        make_avantes(
            "Wave   ;Dark     ;Ref      ;Sample   ;Transmittance",
            "[nm]   ;[counts] ;[counts] ;[counts] ;[% transmittance] ",
            *(DARK, REFERENCE, COUNTS, PERCENT),
        ).replace(".", ","),
        PERCENT,
        "nm",
        "transmittance_percent",
    ),
    "avantes-scope.txt": Export(
        make_avantes(
            "Wave   ;Sample   ;Dark     ;Reference;Scope",
            "[nm]   ;[counts] ;[counts] ;[counts] ",
            *(COUNTS, DARK, REFERENCE),
        ),
        COUNTS,
        "nm",
        "counts",
    ),
    "avantes-irradiance.tit": Export(
        make_avantes(
            "Wave   ;Dark     ;Ref      ;Sample   ;Absolute Irradiance  ;Photon Counts",
            "[nm]   ;[counts] ;[counts] ;[counts] ;[µWatt/cm²/nm]       ;[µMol/s/m²/nm]",
            *(DARK, REFERENCE, COUNTS, SCAN, SCAN / 50),
        ),
        SCAN,
        "nm",
        "irradiance",
    ),
    "oceanview.txt": Export(
        "Data from a.txt Node\n\nXAxis mode: Wavelengths\n"
        + OCEAN_HEADER.format("")
        + ">>>>>Begin Spectral Data<<<<<\n"
        + format_rows(AXIS, PERCENT, separator="\t"),
        PERCENT,
        "nm",
        None,
    ),
    "oceanview-series.txt": Export(
        "Data from a.txt Node\n\nXAxis mode: Wavelengths\n>>>>>Begin Spectral Data<<<<<\n\t\t"
        + format_rows(*AXIS[:, None], separator="\t")
        + "".join(
            f"2024-01-01 10:00:0{i}.000\t170410320{i}000\t"
            + format_rows(*scan[:, None], separator="\t")
            for i, scan in enumerate(MAP_SCANS)
        ),
        MAP_SCANS,
        "nm",
        None,
    ),
    "spectrasuite.Master.Transmission": Export(
        "SpectraSuite Data File\n++++++++\n"
        + OCEAN_HEADER.format("Processed ")
        + ">>>>>Begin Processed Spectral Data<<<<<\n"
        + format_rows(AXIS, PERCENT, separator="\t")
        + ">>>>>End Processed Spectral Data<<<<<\n",
        PERCENT,
        None,
        "transmittance_percent",
    ),
    "ocean.JazIrrad": Export(
        "Jaz Absolute Irradiance File\n++++++++\n"
        + OCEAN_HEADER.format("Processed ")
        + ">>>>>Begin Processed Spectral Data<<<<<\nW\tD\tS\tP\n"
        + format_rows(AXIS, DARK, COUNTS, SCAN, separator="\t")
        + ">>>>>End Processed Spectral Data<<<<<\n>>>>>Begin Calibration Data<<<<<\n"
        + format_rows(REFERENCE),
        SCAN,
        "nm",
        "irradiance",
    ),
    "jasco.txt": Export(
        JASCO_HEADER.format("INFRARED SPECTRUM", "1/CM", "%T")
        + "Y2UNITS\tHT[V]\nXYDATA\n"
        + format_rows(AXIS, PERCENT, DARK, separator="\t")
        + "\n##### Extended Information\n[Comments]\n4\tcm-1\n",
        PERCENT,
        "cm-1",
        "transmittance_percent",
    ),
    "jasco-raman.csv": Export(
        (JASCO_HEADER.format("RAMAN SPECTRUM", "1/CM", "INTENSITY") + "XYDATA\n").replace("\t", ",")
        + format_rows(AXIS, COUNTS),
        COUNTS,
        "cm-1",
        "raman_intensity",
    ),
    "shimadzu.txt": Export(
        "##TITLE=board\n##DATA TYPE=INFRARED SPECTRUM\n##XUNITS=1/CM\n##YUNITS=Abs\n"
        + format_rows(AXIS, SCAN, separator="  \t", end=" "),
        SCAN,
        "cm-1",
        "absorbance",
    ),
    "ecostress.spectrum.txt": Export(
        "Name: Oak\nType: Reference\nParticle Size: 45 µm\nX Units: Wavelength (micrometers)\n"
        "Y Units:Reflectance (percent)\nNumber of X Values: 40\nAdditional Information: none\n\n"
        + format_rows(AXIS[::-1] / 1000, PERCENT[::-1], separator="   "),
        PERCENT,
        "um",
        "reflectance_percent",
    ),
    "usgs.asc": Export(
        "line 15 title\nline 17 to end:  3-columns of data:\n"
        "     wavelength    reflectance    standard deviation\n--------\nOak X1  W1R1Bb AREF\n"
        "-1.23e34 -1.23e34 0.0\n" + format_rows(AXIS / 1000, SCAN, SCAN / 90, separator="    "),
        SCAN,
        "um",
        "reflectance",
    ),
    "microlab.asp": Export(
        "40\n1156\n1000\n1\n2\n4\n" + format_rows(SCAN[::-1]), SCAN, "cm-1", "absorbance"
    ),
    "cary.csv": Export(
        "Baseline 100%T,,oak,,ash,,\n"
        + "Wavelength (nm),%T," * 3
        + "\n"
        + format_rows(AXIS, DARK / 5, AXIS, PERCENT, AXIS, PERCENT / 2, end=",")
        + CARY_FOOTER,
        [PERCENT, PERCENT / 2],
        "nm",
        "transmittance_percent",
    ),
    "perkin-elmer.csv": Export(
        "Created as New Dataset,board\ncm-1,A\n" + format_rows(AXIS[::-1], SCAN[::-1]),
        SCAN,
        "cm-1",
        "absorbance",
    ),
    "nirscan.csv": Export(
        "Start Wavelength (nm):,1000,,\nDigital Resolution:,40,,\n"
        "Wavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"
        + format_rows(AXIS, SCAN, REFERENCE, COUNTS),
        SCAN,
        "nm",
        "absorbance",
    ),
    "renishaw.txt": Export(
        "#X\t\t#Y\t\t#Wave\t\t#Intensity\n" + MAP_ROWS, MAP_SCANS, None, "intensity"
    ),
    "renishaw-headerless.txt": Export(MAP_ROWS, MAP_SCANS, None, None),
    "tektronix-tds.csv": Export(make_tds(PULSE), PULSE, "s", "volts"),
    "tektronix-mso.csv": Export(make_tektronix(), PULSE, "s", "volts"),
    "rigol-sequence.csv": Export(
        f"X,CH1,Start,Increment,\nSequence,Volt,{TIMES[0] * 3.2:e},{SAMPLE_INTERVAL:e}\n"
        + "".join(f"{22 + i},{value:e},\n" for i, value in enumerate(PULSE)),
        PULSE,
        "s",
        "volts",
    ),
    "rigol-seconds.csv": Export(
        "X,CH1,\nSecond,Volt,\n" + format_rows(TIMES, PULSE, end=",", number_format=".6e"),
        PULSE,
        "s",
        "volts",
    ),
    "rigol-memory.csv": Export(
        f"CH1V,t0 ={TIMES[0]:e}, tInc = {SAMPLE_INTERVAL:e},\n" + format_rows(PULSE, end=",,"),
        PULSE,
        "s",
        "volts",
    ),
}
