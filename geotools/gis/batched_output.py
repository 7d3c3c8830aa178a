"""An output too large to hold as one frame, which is made and written a piece at a time."""

import io
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from geotools.gis.vector_writing import arrow_stream, write_geopackage
from geotools.tables.csv_writing import csv_pieces


@dataclass(frozen=True)
class Pieces:
    """``frames()`` yields one or more frames with the same columns."""

    frames: Callable[[], Iterator[pd.DataFrame]]

    def whole(self) -> pd.DataFrame:
        return pd.concat(self.frames(), ignore_index=True)

    def write_csv(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as text:
            for number, frame in enumerate(self._filled()):
                text.writelines(itertools.islice(csv_pieces(frame), 1 if number else 0, None))

    def write_geopackage(self, path: Path, layer: str) -> None:
        frames = self._filled()
        write_geopackage(next(frames), path, layer, frames)

    def write_parquet(self, path: Path) -> None:
        from pyarrow import parquet

        frames = self._filled()
        first, header = next(frames), io.BytesIO()
        # Without rows, so that it states no extent.
        first.iloc[:0].to_parquet(header, index=False)
        schema = parquet.read_schema(header)
        with parquet.ParquetWriter(path, schema) as file:
            for batch in arrow_stream(first, frames):
                file.write_batch(batch.cast(schema))

    def _filled(self) -> Iterator[pd.DataFrame]:
        """Yield the frames that have rows, or else an empty one, all with types that agree."""
        is_empty = True
        for frame in self.frames():
            if len(frame):
                is_empty = False
                yield frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], "str"))
        if is_empty:
            yield frame
