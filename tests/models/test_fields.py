import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from geotools.models.families import Poisson
from geotools.models.fields.lattice import LatticeField, find_lattice
from geotools.models.fields.term import Field
from geotools.models.terms import Linear
from tests.models.one_source import fit_model
from tests.simulated import landscape


@settings(max_examples=15)
@given(st.floats(0.1, 10), st.floats(0, 90))
def test_the_lattice_has_the_matern_covariance_at_any_scale_and_angle(scale, degrees):
    spots = (
        250 * (np.indices((16, 12)).reshape(2, -1).T @ [1, 1j]) * np.exp(1j * np.radians(degrees))
    )
    sites = np.column_stack([spots.real, spots.imag])
    field = LatticeField(find_lattice(sites))
    nodes = KDTree(field.locations).query(sites)[1]
    precision = field.precision(250 * scale)
    covariance = np.linalg.inv(precision.matrix.toarray())
    lag = np.maximum(cdist(sites, sites) / (250 * scale), 1e-9)
    np.testing.assert_allclose(covariance[np.ix_(nodes, nodes)], lag * special.k1(lag), atol=0.06)
    assert precision.log_determinant == pytest.approx(-np.linalg.slogdet(covariance)[1])


def test_scattered_or_distant_sites_are_no_lattice():
    square = np.indices((10, 10)).reshape(2, -1).T.astype(float)
    assert find_lattice(square) is not None
    assert find_lattice(np.random.default_rng(0).random((100, 2))) is None
    assert find_lattice(np.vstack([square, square + 500])) is None


@pytest.mark.parametrize(
    ("kind", "jitter", "route"),
    [
        ("matern", 0, "lattice"),
        ("matern", 450, "nearest neighbours"),
        ("exponential", 450, "nearest neighbours"),
    ],
)
def test_the_sparse_routes_agree_with_the_exact_one(kind, jitter, route):
    rng = np.random.default_rng(4)
    cells = landscape(4, side=25, scale=2.5, spread=0.8, kind=kind)
    cells[["x", "y"]] += rng.uniform(-jitter, jitter, (len(cells), 2))
    seen = cells.sample(520, random_state=rng)
    counts = rng.poisson(np.exp(seen["truth"] - 1))
    exact, quick = (
        fit_model(seen, counts, Poisson(), [Linear("forest"), Field("x", "y", kind, solver)])
        for solver in ("exact", "sparse")
    )
    assert quick.design.effects[0].route == route
    for name, value in exact.coefficients.items():
        assert quick.coefficients[name].estimate == pytest.approx(value.estimate, abs=value.se / 4)
        assert quick.coefficients[name].se == pytest.approx(value.se, rel=0.15)
    for name, value in exact.hyperparameters.items():
        assert quick.hyperparameters[name].estimate == pytest.approx(value.estimate, rel=0.12)
    first, second = exact.predict(cells), quick.predict(cells)
    assert np.corrcoef(first.effects_mode, second.effects_mode)[0, 1] > 0.998
    np.testing.assert_allclose(np.sqrt(second.variance), np.sqrt(first.variance), rtol=0.08)
