import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from geotools.publish import colours
from geotools.publish.classes import classify
from geotools.publish.content import Style

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
numbers = st.one_of(
    st.lists(st.floats(-1e12, 1e12, width=64) | st.just(np.nan), min_size=1),
    st.lists(st.integers(0, 3000), min_size=1),
    st.lists(st.floats(1000, 1000.001), min_size=1),
)


def classes_of(values, ramp="sequential", **settings):
    return classify(pd.Series(values), Style("a", "A", ramp, **settings))


@given(numbers, st.sampled_from(["sequential", "diverging"]))
def test_every_value_lies_in_its_class_and_the_legend_is_unambiguous(values, ramp):
    classes = classes_of(values, ramp)
    assert len(set(classes.labels)) == len(set(classes.colours)) == len(classes.labels) <= 10
    for value, code in zip(values, classes.codes, strict=True):
        if np.isnan(value):
            assert classes.colours[code] == colours.NO_VALUE
        else:
            assert classes.limits[code] <= value <= classes.limits[code + 1]
            assert code == 0 or value > classes.limits[code]
    assert classes_of(values[::-1], ramp).labels == classes.labels


def test_skewed_counts_spread_over_the_classes_with_zeros_apart():
    counts = np.floor(np.random.default_rng(1).lognormal(0.5, 1.6, 5000))
    classes = classes_of([*counts, 100_000])
    assert classes.labels[:3] == ("0", "1", "2")
    shares = np.bincount(classes.codes) / len(counts)
    assert shares.min() > 0 and shares[1:].max() < 0.2


def test_small_shares_are_not_taken_for_zeros():
    classes = classes_of([0, 0, 1e-6, 0.3, 0.6, 1])
    assert classes.labels[:2] == ("0", "> 0 – 0.2")
    assert classes.codes[:3].tolist() == [0, 0, 1]


@pytest.mark.parametrize("breaks", [None, (-1, -0.1, 0.1, 0.5, 1, 9)])
def test_a_diverging_ramp_is_centred_on_zero_however_lopsided_the_values(breaks):
    classes = classes_of([-0.9, 0, 0.9, 2, 4], "diverging", breaks=breaks)
    below, zero, above = (classes.colours[code] for code in classes.codes[:3])
    assert zero == colours.along("diverging", [0.5])[0]
    assert to_rgb(below)[0] > to_rgb(below)[2] and to_rgb(above)[0] < to_rgb(above)[2]


@pytest.mark.parametrize(
    ("values", "ends"), [([-0.33, 0, 0.38], (-0.33, 0.38)), ([0.1, 0.2, 0.38], (-0.05, 0.38))]
)
def test_a_diverging_legend_reaches_no_further_than_the_values_and_zero(values, ends):
    limits = classes_of(values, "diverging").limits
    assert (limits[0], limits[-1]) == ends


@pytest.mark.parametrize("count", [1, 20])
def test_the_first_rank_is_the_darkest(count):
    classes = classes_of(range(1, count + 1), "rank")
    assert classes.colours[classes.codes[0]] == colours.RAMPS["rank"][-1]


def test_given_breaks_are_widened_to_hold_every_value():
    assert classes_of([-1.5, 0.5, 7], breaks=(0, 1, 2)).limits == (-1.5, 0, 1, 2, 7)


def test_rare_categories_share_one_entry():
    classes = classes_of([*"aabbccddeeffgg", "h", "i", None])
    assert classes.labels == (*"abcdefg", "Other", "No value")
    assert classes.codes[-3:].tolist() == [7, 7, 8]


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize("ramp", colours.RAMPS)
def test_ramps_darken_steadily_for_colour_blind_readers(ramp, vision):
    runs = [(0.5, 0, 4), (0.5, 1, 4)] if ramp == "diverging" else [(0, 1, 8)]
    for run in runs:
        linear = np.array([to_rgb(c) for c in colours.along(ramp, np.linspace(*run))]) ** 2.2
        seen = (linear @ np.transpose(VISION[vision])).clip(0, 1)
        lightness = 116 * np.cbrt(seen @ [0.2126, 0.7152, 0.0722]) - 16
        assert np.diff(lightness).max() < -5
