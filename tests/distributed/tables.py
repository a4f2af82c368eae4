"""A study, and ways to cut it into awkward partitions."""

from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

DESIGNS = {
    "plain": {},
    "frequency": {"frequency_weights": "count"},
    "sampling": {"sampling_weights": "weight"},
    "cluster": {"cluster": "patient"},
    "all": {"frequency_weights": "count", "sampling_weights": "weight", "cluster": "clinic"},
}
every_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def study(n=900, seed=0):
    """Rows 0-39 are all negative, rows 40-59 all weigh nothing, and one site comes only last."""
    rng = np.random.default_rng(seed)
    patient = rng.integers(n // 3, size=n)
    x, z = rng.normal(size=(2, n))
    risk = x + 0.5 * z + rng.normal(size=n // 3)[patient] - 0.5
    table = pd.DataFrame(
        {
            "y": (rng.logistic(size=n) < risk).astype(int),
            "x": x,
            "z": z,
            "tied": np.round(x + rng.normal(size=n)),
            "site": rng.choice(["north", "South", "west"], n),
            "kind": np.array(list("abc"))[(rng.gumbel(size=(n, 3)) + np.c_[x, z, 0 * x]).argmax(1)],
            "count": rng.integers(4, size=n),
            "weight": rng.lognormal(size=n) * 50,
            "patient": patient,
            "clinic": [f"c{one % 45}" for one in patient],
        }
    )
    table.loc[:39, "y"] = 0
    table.loc[40:59, "count"] = 0
    table.loc[n - 40 :, "site"] = "east"
    return table


def of_frames(frames):
    """A Dask DataFrame with exactly these partitions, whatever their dtypes."""
    parts = [dask.delayed(frame, traverse=False) for frame in frames]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(parts, meta=frames[0][:0], verify_meta=False)


def awkward(table):
    """Two empty partitions, one of a single class, one without weight and one of a single row."""
    edges = [0, 0, 40, 60, 61, len(table) // 2, len(table) // 2, len(table) - 100, len(table)]
    return of_frames([table[start:stop] for start, stop in pairwise(edges)])


def assert_same(ours, theirs):
    """Two tables, or two results that give tables, agree to 1e-9."""
    ours, theirs = (
        one if isinstance(one, pd.DataFrame) else one.to_frame() for one in (ours, theirs)
    )
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, atol=1e-12)
