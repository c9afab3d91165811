"""Reading speed against specdal and pandas.

python benchmarks/reading.py ASD_DIRECTORY
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import specdal
from timing import describe_machine, time_jobs

import sdp
from training.reports.tables import convert_to_table


def report_times(title, peer, ours):
    """Print the time of both functions, and their ratio."""
    seconds = time_jobs({"peer": peer, "ours": ours}, round_count=5)
    ratio = seconds["peer"] / seconds["ours"]
    print(f"{title}: peer {seconds['peer']:.3f} s, ours {seconds['ours']:.3f} s, ratio {ratio:.2f}")


def main():
    """Time the reading of the ASD files and of their table, at one and ten times the size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    print(describe_machine())
    signals = sdp.read(directory)
    with tempfile.TemporaryDirectory() as temporary_directory:
        for repeat_count in (1, 10):
            copies_directory = Path(temporary_directory, f"{repeat_count}")
            table_path = Path(temporary_directory, f"{repeat_count}.csv")
            copies_directory.mkdir()
            for copy_index in range(repeat_count):
                for file in directory.glob("*.asd"):
                    shutil.copy(file, copies_directory / f"{copy_index}-{file.name}")
            repeated = signals.take(np.tile(np.arange(len(signals)), repeat_count))
            convert_to_table(repeated).to_csv(table_path, index=False, float_format="%.6g")
            report_times(
                f"{len(repeated)} ASD files, against specdal",
                lambda path=copies_directory: specdal.Collection("all", directory=str(path)),
                lambda path=copies_directory: sdp.read(path),
            )
            report_times(
                f"A table of {repeated.values.shape}, against pandas",
                lambda path=table_path: pd.read_csv(path),
                lambda path=table_path: sdp.read(path),
            )


if __name__ == "__main__":
    main()
