import numpy as np
import pytest

from rocwise.core.covariance import scatter_of
from rocwise.core.weighting import Weighting


@pytest.mark.parametrize("clustered", [False, True])
def test_blocks_and_weights_equal_the_sample_covariance_of_the_expanded_units(clustered):
    rng = np.random.default_rng(0)
    values, sampling = rng.normal(size=(40, 3)), rng.uniform(1, 5, 40)
    frequency, cluster = rng.integers(1, 4, 40), 2 * rng.integers(0, 7, 40)
    weighting = Weighting(frequency, sampling, cluster if clustered else None)

    units = np.repeat(values * sampling[:, None], frequency, axis=0)
    if clustered:
        member = np.repeat(cluster, frequency)
        units = np.array([units[member == code].sum(axis=0) for code in set(cluster)])
    expected = len(units) * np.cov(units.T)

    blocks = [(rows, values[rows]) for rows in (slice(0, 13), slice(13, 40))]
    np.testing.assert_allclose(scatter_of(blocks, weighting).covariance(), expected)
