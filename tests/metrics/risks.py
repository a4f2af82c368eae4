"""The overconfident risk model and the four designs of tests/reference/decisions.R."""

import numpy as np
from scipy.special import expit

import rocwise as rw

_table = rw.example("wisconsin")
Y = _table["malignant"].to_numpy()
RISK = expit(
    -19 + 0.37 * _table["texture"] + 80 * _table["smoothness"] + 20 * _table["symmetry"]
).to_numpy()
_weighted = {"sampling_weights": 1 + np.arange(1, len(Y) + 1) % 5 * 0.7 + Y}
_clustered = {"cluster": np.floor(_table["radius"].to_numpy() * 3)}
DESIGNS = {
    "plain": {},
    "weighted": _weighted,
    "clustered": _clustered,
    "both": _weighted | _clustered,
}
