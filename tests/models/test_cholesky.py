import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial import KDTree

from geotools.core import threads
from geotools.models import cholesky
from geotools.models.cholesky import Cholesky, Pattern
from geotools.models.fields.lattice import LatticeField, find_lattice
from geotools.models.structures import values_on


def random_problem(seed, size, layout):
    rng = np.random.default_rng(seed)
    places = rng.random((size, 2)) + 5 * rng.integers(2, size=(size, 1))
    near = KDTree(places).query(places, k=range(1, min(4, size) + 1))[1]
    rows = np.repeat(np.arange(size), near.shape[1])
    root = sparse.csr_array((rng.normal(size=near.size), (rows, near.ravel())), (size, size))
    matrix = sparse.csr_array(root.T @ root + sparse.eye_array(size))
    guides = {"true": places, "misleading": rng.random((size, 2)), "all alike": np.zeros((size, 2))}
    return matrix, Pattern(matrix, guides[layout])


@given(
    st.integers(0, 999), st.integers(1, 400), st.sampled_from(["true", "misleading", "all alike"])
)
def test_agrees_with_dense_algebra(seed, size, layout):
    matrix, pattern = random_problem(seed, size, layout)
    factor = Cholesky(pattern, values_on(pattern.structure, matrix))
    inverse = np.linalg.inv(matrix.toarray())
    assert factor.log_determinant == pytest.approx(np.linalg.slogdet(matrix.toarray())[1])
    np.testing.assert_allclose(factor.solve(np.eye(size)), inverse, atol=1e-10)
    np.testing.assert_allclose(factor.selected_inverse, inverse[matrix.nonzero()], atol=1e-10)
    draws = factor.colour(np.eye(size))
    np.testing.assert_allclose(draws @ draws.T, inverse, atol=1e-10)


@pytest.mark.parametrize("layout", ["true", "misleading", "all alike"])
def test_searched_cuts_agree_with_dense_algebra(layout):
    matrix, pattern = random_problem(1, 1300, layout)
    selected = Cholesky(pattern, values_on(pattern.structure, matrix)).selected_inverse
    expected = np.linalg.inv(matrix.toarray())[matrix.nonzero()]
    np.testing.assert_allclose(selected, expected, atol=1e-10)


@pytest.mark.parametrize("count", [1, 3])
def test_threads_change_no_digit(count, monkeypatch):
    def inverse():
        matrix, pattern = random_problem(1, 1300, "true")
        return Cholesky(pattern, values_on(pattern.structure, matrix)).selected_inverse

    alone = inverse()
    monkeypatch.setattr(cholesky, "_WORTH_THREADS", 0)
    monkeypatch.setattr(cholesky, "_MOST_KEPT_PLACES", 0)
    monkeypatch.setattr(threads, "THREADS", count)
    np.testing.assert_array_equal(inverse(), alone)
    test_an_indefinite_matrix_is_refused()


def test_a_lattice_has_a_smaller_factor_when_cut_diagonally():
    field = LatticeField(find_lattice(np.indices((100, 100), float).reshape(2, -1).T))
    diagonal, straight = (Pattern(field.structure, at) for at in (field.layout, field.locations))
    assert diagonal.starts[-1] < 0.95 * straight.starts[-1]


def test_an_indefinite_matrix_is_refused():
    matrix, pattern = random_problem(1, 400, "true")
    with pytest.raises(np.linalg.LinAlgError):
        Cholesky(pattern, -values_on(pattern.structure, matrix))
