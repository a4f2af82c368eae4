"""The empirical ROC curve."""

import math
import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError, check_choice
from rocwise.core.gate import Rows, admit, admit_table
from rocwise.core.labels import binary_labels, find_label
from rocwise.core.results import Estimate, Result
from rocwise.core.types import BoolArray, Column, FloatArray, Label, Missing, NumberArray, Table
from rocwise.core.values import as_scores
from rocwise.core.weighting import Weighting
from rocwise.curves.auc_intervals import analytic_interval
from rocwise.curves.cases import Cases
from rocwise.curves.cutpoints import thresholds_of
from rocwise.curves.delong import row_placements, spread_of
from rocwise.curves.tally import Direction, Tally
from rocwise.metrics import rates
from rocwise.metrics.confusion import CELLS, Confusion


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Result):
    """An empirical ROC curve."""

    cases: Cases
    positive: Label = True
    negative: Label = False
    levels: tuple[Label, ...] | None = None
    name: str | None = None
    n_dropped: int = 0

    @property
    def auc(self) -> float:
        return self.cases.auc

    @property
    def direction(self) -> Direction:
        return self.cases.direction

    @property
    def tally(self) -> Tally:
        return self.cases.ranked[0]

    @property
    def n_positive(self) -> int:
        return self.cases.sizes[0]

    @property
    def n_negative(self) -> int:
        return self.cases.sizes[1]

    @property
    def n_rows(self) -> int:
        return len(self.cases.scores)

    @cached_property
    def thresholds(self) -> NumberArray:
        return thresholds_of(self.tally.scores, self.direction)

    def placements(self) -> FloatArray:
        return row_placements(self.cases)

    def auc_interval(self, method: str = "auto", *, confidence_level: float = 0.95) -> Estimate:
        return analytic_interval(
            self.auc, spread_of(self.cases), method=method, confidence_level=confidence_level
        )

    def points(self) -> pd.DataFrame:
        counts = self.tally.counts()
        columns = {"threshold": self.thresholds, **dict(zip(CELLS, counts, strict=True))}
        names = ("sensitivity", "specificity", "dprime")
        return pd.DataFrame(columns | {name: rates.METRICS[name](*counts) for name in names})

    def at(self, threshold: Any) -> Confusion:
        cases = self.cases
        if self.levels is not None:
            threshold = find_label(threshold, list(self.levels), option="threshold", name="score")
        if not isinstance(threshold, numbers.Real) or threshold != threshold:
            raise InputError(f"threshold must be a number, not {threshold!r}.")
        higher = self.direction == "higher"
        called = cases.scores > threshold if higher else cases.scores < threshold
        return Confusion.of(cases.is_positive, called, cases.weighting)

    def mean_dprime(self) -> float:
        dprime = rates.dprime(*self.tally.counts())
        finite = dprime[np.isfinite(dprime)]
        return float(finite.mean()) if finite.size else math.nan

    def to_frame(self) -> pd.DataFrame:
        return self.points()

    def _headline(self) -> str:
        return f"AUC {self.auc:.4g}, {self.n_positive:,} positive, {self.n_negative:,} negative"


def roc(
    y: Column,
    score: Column,
    *,
    table: Table | None = None,
    positive: Label | None = None,
    direction: Direction = "higher",
    missing: Missing = "error",
    frequency_weights: Column | None = None,
    sampling_weights: Column | None = None,
    cluster: Column | None = None,
) -> Curve:
    """The ROC curve of a score."""
    design = {
        "frequency_weights": frequency_weights,
        "sampling_weights": sampling_weights,
        "cluster": cluster,
    }
    if table is None:
        rows = admit({"y": y, "score": score}, missing=missing, **design)
        return curve_from(rows, "y", "score", positive=positive, direction=direction)
    rows = admit_table(table, [y, score], as_labels=[y], **design)
    return curve_from(rows, y, score, positive=positive, direction=direction)


def curve_from(
    rows: Rows, y: str, score: str, *, positive: Label | None, direction: Direction = "higher"
) -> Curve:
    """The curve of two columns that have passed the gate; several scores can share `rows`."""
    labels = binary_labels(rows.columns[y], positive=positive, name=y)
    scores = as_scores(rows.columns[score])
    curve = curve_of(labels.is_positive, scores.values, rows.weighting, direction=direction)
    cases = replace(curve.cases, kept=rows.kept)
    return Curve(cases, labels.positive, labels.negative, scores.levels, score, rows.n_dropped)


def curve_of(
    is_positive: BoolArray,
    scores: NumberArray,
    weighting: Weighting | None = None,
    *,
    direction: Direction = "higher",
    positive: Label = True,
    negative: Label = False,
    name: str | None = None,
    n_dropped: int = 0,
) -> Curve:
    """The curve of arrays that are already checked: complete, and with both classes."""
    check_choice("direction", direction, get_args(Direction))
    cases = Cases(is_positive.copy(), scores.copy(), weighting or Weighting(), direction)
    return Curve(cases, positive, negative, None, name, n_dropped)
