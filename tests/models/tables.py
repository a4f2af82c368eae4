"""The tables that the tests of fits share."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

import rocwise as rw

LINKS = ["logit", "probit", "cloglog"]
SHOWN = [0, 49, 199, 332]


def prepared(name):
    """A bundled table with the weights and clusters that tests/reference/models.R adds."""
    return _prepared(name).copy()


@cache
def _prepared(name):
    table = rw.example(name).dropna().reset_index(drop=True)
    i = np.arange(len(table))
    table = table.assign(count=1 + i % 3, weight=5 + (7 * i) % 11, group=(i // 3) % 60)
    if name == "penguins":
        table = table.assign(male=table["sex"] == "male", gentoo=table["species"] == "Gentoo")
    return table


def simulated(seed, n_rows=200):
    """Two numbers and a factor, with a binary outcome `y` and a three-class outcome `kind`."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n_rows))
    g = rng.choice(["p", "q", "r"], n_rows)
    y = rng.random(n_rows) < special.expit(a - 0.5 * b + 0.6 * (g == "q"))
    kind = (np.column_stack([0 * a, a, b]) + rng.gumbel(size=(n_rows, 3))).argmax(axis=1)
    return pd.DataFrame({"y": y, "kind": kind, "a": a, "b": b, "g": g})
