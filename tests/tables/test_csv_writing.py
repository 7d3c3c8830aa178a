import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from geotools.tables.csv_writing import csv_pieces


@given(st.lists(st.floats() | st.integers(-(10**17), 10**17).map(float), min_size=1, max_size=20))
def test_numbers_are_read_back_as_they_were(values):
    frame = pd.DataFrame({"row": range(len(values)), "value": np.array(values)})
    text = "".join(csv_pieces(frame))
    assert '"' not in text
    read = pd.read_csv(io.BytesIO(text.encode()), engine="pyarrow")
    pd.testing.assert_frame_equal(read, frame, check_exact=True)
