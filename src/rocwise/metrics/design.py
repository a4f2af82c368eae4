"""What a weighted or clustered sample says about the variance of its four cells."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rocwise.core.covariance import Scatter, scatter_of
from rocwise.core.types import FloatArray, NumberArray
from rocwise.core.weighting import Weighting

_BLOCK_ROWS = 1 << 18


@dataclass(frozen=True, eq=False)
class CellDesign:
    """The scatter of the cells' weights over independent units, and the cases in each cell.

    Designs of disjoint units add.
    """

    scatter: Scatter
    cases: FloatArray

    @classmethod
    def of(cls, cell: NumberArray, weighting: Weighting) -> "CellDesign":
        """Summarise rows coded 0 to 3, for tp, fp, fn and tn."""
        cases = np.bincount(cell, weighting.frequency, 4).astype(np.float64)

        def indicators() -> Iterator[tuple[slice, FloatArray]]:
            for start in range(0, max(len(cell), 1), _BLOCK_ROWS):
                rows = slice(start, start + _BLOCK_ROWS)
                yield rows, np.eye(4).take(cell[rows], axis=0)

        return cls(scatter_of(indicators(), weighting), cases)

    def __add__(self, other: "CellDesign") -> "CellDesign":
        return CellDesign(self.scatter + other.scatter, self.cases + other.cases)

    def effective_units(self, among: FloatArray) -> float:
        """Kish's (Σ w)² / Σ w² over the units' weights in the cells marked 1."""
        squares = among @ self.scatter.products @ among
        return float((among @ self.scatter.total) ** 2 / squares) if squares else 0.0
