"""Find rows that repeat another."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geotools.core.threads import in_threads, slices
from geotools.records.records import Records

_MIX = np.uint64(0x9E3779B97F4A7C15)
_ROWS_PER_STEP = 1 << 16


def repeated(records: Records, by_id: bool) -> NDArray[np.bool_]:
    """Mark each kept row that equals an earlier one in all that was read of it.

    With ``by_id`` the two must also share an identifier; otherwise identifiers are ignored.
    """
    content = records.frame.drop(columns="id", errors="ignore")
    eligible = records.kept & records.frame["id"].notna().to_numpy() if by_id else records.kept
    # A fingerprint finds the few rows that are worth comparing in full.
    prints = _fingerprints(content)
    ordered = prints[eligible]
    ordered.sort()
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    suspects = eligible & pd.Series(prints, copy=False).isin(shared).to_numpy()
    marks = np.zeros(len(content), bool)
    # Column by column, since Arrow filters text without first joining its chunks.
    compared = (records.frame if by_id else content).items()
    marks[suspects] = pd.DataFrame(
        {name: cells.array[suspects] for name, cells in compared}
    ).duplicated()
    return marks


def _fingerprints(frame: pd.DataFrame) -> NDArray[np.uint32]:
    names = frame.columns.intersection(["x", "y", "cell", "species", "date", "observer"])
    columns = [frame[name].values for name in names]
    bits = [c.codes if isinstance(c, pd.Categorical) else c.view(np.uint64) for c in columns]
    prints = np.empty(len(frame), np.uint32)

    def mix(part: slice) -> None:
        mixed = np.zeros(len(prints[part]), np.uint64)
        for column in bits:
            mixed = (mixed ^ column[part].astype(np.uint64)) * _MIX
        prints[part] = mixed >> 32

    in_threads(mix, slices(len(frame), _ROWS_PER_STEP))
    return prints
