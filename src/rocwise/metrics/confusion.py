"""The two-by-two table of a classifier's calls, with its metrics."""

import math
import numbers
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rocwise.core.covariance import Scatter
from rocwise.core.errors import InputError
from rocwise.core.results import Result
from rocwise.core.types import BoolArray
from rocwise.core.weighting import Weighting
from rocwise.metrics import rates

CELLS = ("tp", "fp", "fn", "tn")


class _Rate:
    """An attribute that computes the metric it is named after."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._metric = rates.METRICS[name]
        self.__doc__ = self._metric.__doc__

    def __get__(self, table: "Confusion", owner: type | None = None) -> float:
        return self if table is None else float(self._metric(*table.cells))


@dataclass(frozen=True, repr=False, kw_only=True)
class Confusion(Result):
    """Counts of true and false positives and negatives, and the metrics that follow.

    >>> import rocwise as rw
    >>> rw.Confusion(tp=11, fp=5, fn=6, tn=15).specificity
    0.75
    """

    tp: float
    fp: float
    fn: float
    tn: float
    design: Scatter | None = field(default=None, compare=False)

    sensitivity = _Rate()
    specificity = _Rate()
    ppv = _Rate()
    npv = _Rate()
    false_positive_rate = _Rate()
    false_negative_rate = _Rate()
    accuracy = _Rate()
    baseline_accuracy = _Rate()
    balanced_accuracy = _Rate()
    youden = _Rate()
    f1 = _Rate()
    mcc = _Rate()
    kappa = _Rate()
    positive_likelihood_ratio = _Rate()
    negative_likelihood_ratio = _Rate()
    diagnostic_odds_ratio = _Rate()
    dprime = _Rate()
    criterion = _Rate()
    prevalence = _Rate()

    def __post_init__(self) -> None:
        for name, count in zip(CELLS, self.cells, strict=True):
            if not isinstance(count, numbers.Real) or not 0 <= count < math.inf:
                raise InputError(f"{name} must be a count of zero or more, not {count!r}.")
            object.__setattr__(self, name, np.asarray(count).item())

    @classmethod
    def of(cls, is_positive: BoolArray, is_called: BoolArray, weighting: Weighting) -> "Confusion":
        """Count checked rows. With sampling weights or clusters, intervals are design-based."""
        cell = 2 * (~is_called).view(np.uint8) + (~is_positive).view(np.uint8)
        counts = np.bincount(cell, weighting.weights, 4)
        if weighting.sampling is None:
            counts = counts.astype(np.int64)
        tp, fp, fn, tn = counts.tolist()
        return cls(tp=tp, fp=fp, fn=fn, tn=tn)

    @property
    def cells(self) -> tuple[float, float, float, float]:
        """``(tp, fp, fn, tn)``."""
        return self.tp, self.fp, self.fn, self.tn

    def f_beta(self, beta: float = 1.0) -> float:
        """The F score in which sensitivity counts `beta` times as much as PPV."""
        return float(rates.f_beta(*self.cells, beta))

    def to_frame(self) -> pd.DataFrame:
        """Every metric."""
        return pd.DataFrame({"value": {name: getattr(self, name) for name in rates.METRICS}})

    def _headline(self) -> str:
        return ", ".join(f"{name}={count}" for name, count in zip(CELLS, self.cells, strict=True))
