"""Binormal samples with a known AUC, under the designs that the curve simulations share."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

import rocwise as rw


def shift_for(auc: float, signal_sd: float = 1.0) -> float:
    """The mean of the positive class that gives this AUC against N(0, 1)."""
    return special.ndtri(auc) * math.hypot(1, signal_sd)


@dataclass(frozen=True)
class Design:
    """`units` clusters of 1 to 9 cases, or that many single cases; 40% are positive.

    Half of each score's variance is shared within a cluster's class. With `pure`, a cluster holds
    one class. With `sampled`, cases with a high first score are kept a quarter as often and
    weighted to match, so ignoring the weights biases the AUC. With `repeated`, a row stands for
    1 to 3 cases of its cluster.
    """

    units: int
    clustered: bool = False
    pure: bool = False
    sampled: bool = False
    repeated: bool = False
    ignored: bool = False
    levels: int | None = None

    def curves(self, generator: np.random.Generator, aucs: list[float]) -> list[rw.Curve]:
        """A curve for each AUC, on the same cases, their scores correlated 0.5."""
        sizes = (
            generator.integers(1, 10, self.units) if self.clustered else np.ones(self.units, int)
        )
        unit = np.arange(self.units).repeat(sizes)
        y = generator.random(len(unit)) < 0.4
        y = y[np.cumsum(sizes) - 1][unit] if self.pure else y
        shared = _correlated(generator, len(aucs), 2 * self.units)[:, 2 * unit + y]
        noise = (shared + _correlated(generator, len(aucs), len(unit))) / math.sqrt(2)
        scores = noise + np.outer([shift_for(auc) for auc in aucs], y)
        chance = np.where(self.sampled & (scores[0] > 1), 0.25, 1.0)
        kept = generator.random(len(unit)) < chance
        if self.levels:
            scores = np.digitize(scores, np.linspace(-0.5, 1.5, self.levels - 1))
        design = {
            "cluster": unit[kept] if self.clustered else None,
            "sampling_weights": 1 / chance[kept] if self.sampled else None,
            "frequency_weights": generator.integers(1, 4, kept.sum()) if self.repeated else None,
        }
        return [
            rw.roc(y[kept], score[kept], **({} if self.ignored else design)) for score in scores
        ]


def _correlated(generator: np.random.Generator, n_scores: int, n_rows: int) -> np.ndarray:
    draws = generator.standard_normal((n_scores + 1, n_rows))
    return (draws[1:] + draws[0]) / math.sqrt(2)
