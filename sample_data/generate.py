"""Write the simulated files in this folder again. The seeds are fixed, in each subject."""

from pathlib import Path

from geotools.doors.samples import write_samples

if __name__ == "__main__":
    write_samples(Path(__file__).parent)
