import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale, scale

from sedkit.core.errors import InputError
from sedkit.features.normalisation import Moments
from sedkit.features.pca import fit_pca

RANDOM = np.random.default_rng(0)
DATA = (RANDOM.normal(size=(300, 6)) @ RANDOM.normal(size=(6, 6)) * [1, 10, 100, 1, 1, 0.1] + 3).astype("f4")


@given(st.lists(st.integers(0, 300), max_size=8))
def test_moments_of_any_split_equal_numpys(cuts):
    data = DATA + np.float32(1e5)
    jobs = [Moments(), Moments(), Moments()]
    for number, piece in enumerate(np.split(data, sorted(cuts))):
        jobs[number % 3].accumulate(piece)
    total = Moments()
    for job in jobs:
        total.merge(job)
    assert total.count == sum(job.count for job in jobs) == 300
    np.testing.assert_allclose(total.mean, data.mean(axis=0, dtype=np.float64), rtol=1e-6)
    np.testing.assert_allclose(total.std, data.std(axis=0, dtype=np.float64), rtol=1e-6)


def test_a_constant_column_is_not_scaled():
    assert Moments().accumulate(np.array([[-23.1, 0], [-23.1, 4]], np.float32)).std.tolist() == [1, 2]


def test_pca_equals_scikit_learns():
    weight, bias = fit_pca(np.split(DATA, [0, 1, 100]), 4, 0.9)
    found = DATA @ weight + bias
    expected = minmax_scale(PCA(4).fit_transform(scale(DATA.astype(np.float64))), (-0.9, 0.9))
    np.testing.assert_allclose(found * np.sign(np.sum(found * expected, axis=0)), expected, atol=1e-4)


def test_components_beyond_the_rank_are_zero():
    weight, bias = fit_pca([DATA[:3]], 5, 0.9)
    np.testing.assert_allclose(np.abs(DATA[:3] @ weight + bias).max(axis=0), [0.9, 0.9, 0, 0, 0], atol=1e-4)


def test_pca_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match="7 components"):
        fit_pca([DATA], 7, 0.9)
    with pytest.raises(TypeError, match="more than once"):
        fit_pca(iter([DATA]), 2, 0.9)
