"""Seeded tables for the validation tests."""

import numpy as np
import pandas as pd
from scipy import special


def study(n=200, seed=0, effect=1.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(size=n)})
    table["site"] = rng.choice(["north", "south", "west"], n)
    table["y"] = (rng.random(n) < special.expit(effect * table["x"] - 0.5)).astype(int)
    return table


def counts(seed=0):
    """A table of counts in `n`, and the same cases written out and shuffled."""
    rng = np.random.default_rng(seed)
    cells = pd.MultiIndex.from_product(
        [range(4), ["a", "b"], ["f", "m"], [0, 1]], names=["dose", "g", "sex", "y"]
    )
    table = cells.to_frame(index=False)
    table["n"] = rng.poisson(np.where(table["y"], 2 + 3 * table["dose"], 9))
    expanded = table.loc[table.index.repeat(table["n"])].drop(columns="n")
    return table, expanded.sample(frac=1, random_state=1).reset_index(drop=True)


def brute_auc(y, score, weights=None):
    y, score = np.asarray(y, dtype=bool), np.asarray(score)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights)
    wins = (np.sign(score[y, None] - score[~y]) + 1) / 2
    return np.average(wins, weights=np.outer(weights[y], weights[~y]))


def folds_of(result, table):
    """The training rows, held-out rows and held-out probabilities of each fold."""
    for _, fold in result.predictions.groupby("fold"):
        rows = table.index[fold["row"]]
        yield table.drop(rows), table.loc[rows], fold.iloc[:, 4:].squeeze(axis=1).to_numpy()
