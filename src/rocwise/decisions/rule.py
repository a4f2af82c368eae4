"""A decision rule: a threshold, and which side of it is positive."""

import math
import numbers
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rocwise.core.errors import InputError, check_choice
from rocwise.core.gate import admit
from rocwise.core.types import BoolArray, Column
from rocwise.core.values import as_scores


@dataclass(frozen=True)
class Rule:
    """Call a case positive when ``score > threshold`` (``<`` if `direction` is "lower").

    `description` says in words how the threshold was chosen. A threshold of -inf (+inf if
    `direction` is "lower") calls everyone positive, whatever their score.

    >>> import rocwise as rw
    >>> rw.Rule(0.5).apply([0.2, 0.5, 0.7]).tolist()
    [False, False, True]
    """

    threshold: float
    direction: Literal["higher", "lower"] = "higher"
    description: str = ""

    def __post_init__(self) -> None:
        check_choice("direction", self.direction, ["higher", "lower"])
        if not isinstance(self.threshold, numbers.Real) or math.isnan(self.threshold):
            raise InputError(f"threshold must be a number, not {self.threshold!r}.")
        object.__setattr__(self, "threshold", np.asarray(self.threshold).item())

    def apply(self, scores: Column) -> BoolArray:
        """Whether each score is called positive. Missing scores are refused."""
        values = as_scores(admit({"scores": scores}).columns["scores"]).values
        if self.threshold == (-math.inf if self.direction == "higher" else math.inf):
            return np.ones(len(values), dtype=bool)
        threshold = np.asarray(self.threshold)
        return values > threshold if self.direction == "higher" else values < threshold
