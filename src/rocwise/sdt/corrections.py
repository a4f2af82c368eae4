"""What to do about hit and false-alarm rates of 0 or 1, whose z-scores are infinite."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from rocwise.core.errors import check_choice, counted, warn
from rocwise.core.types import BoolArray, FloatArray

Correction: TypeAlias = Literal["auto", "none", "loglinear", "half"]

DESCRIPTIONS = {
    "none": "no correction",
    "loglinear": "log-linear correction",
    "half": "1/(2N) correction",
}


class Cells(NamedTuple):
    """Stimulus-response tables, in the order that the metrics take their cells."""

    hits: FloatArray
    false_alarms: FloatArray
    misses: FloatArray
    correct_rejections: FloatArray

    @property
    def n_signal(self) -> FloatArray:
        """The number of signal trials."""
        return self.hits + self.misses

    @property
    def n_noise(self) -> FloatArray:
        """The number of noise trials."""
        return self.false_alarms + self.correct_rejections

    @property
    def is_extreme(self) -> BoolArray:
        """Which tables have a rate of 0 or 1."""
        return np.asarray(np.min(self, axis=0) == 0)

    def take(self, which: BoolArray) -> "Cells":
        """Some of the tables."""
        return Cells(*(cell[which] for cell in self))


def settle(correction: Correction, cells: Cells) -> Correction:
    """Turn "auto" into one rule for all the tables, so that they stay comparable."""
    check_choice("correction", correction, get_args(Correction))
    if correction != "auto":
        return correction
    if not cells.is_extreme.any():
        return "none"
    warn(describe_automatic(int(cells.is_extreme.sum()), cells.hits.size))
    return "loglinear"


def describe_automatic(n_extreme: int, n_tables: int) -> str:
    """Say why "auto" corrected."""
    rule = "the log-linear correction (0.5 added to each count) was applied"
    if n_tables == 1:
        return f"A rate is 0 or 1, so {rule}."
    found = f"{n_extreme:,} of {counted(n_tables, 'table')} {'has' if n_extreme == 1 else 'have'}"
    return f"{found} a rate of 0 or 1, so {rule} to all of them."


def corrected(cells: Cells, correction: Correction) -> Cells:
    """Add 0.5 to every cell ("loglinear"), or move half a trial into each empty one ("half")."""
    if correction == "loglinear":
        return Cells(*(cell + 0.5 for cell in cells))
    if correction == "half":
        totals = [cells.n_signal, cells.n_noise] * 2
        return Cells(*(np.clip(cell, 0.5, n - 0.5) for cell, n in zip(cells, totals, strict=True)))
    return cells
