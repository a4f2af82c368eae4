"""Allowing for several tests at once."""

import numpy as np
from numpy.typing import ArrayLike

from rocwise.core.types import FloatArray


def holm(pvalues: ArrayLike) -> FloatArray:
    """Holm's (1979) step-down adjustment. A NaN stays NaN, and doesn't count as a test.

    >>> holm([0.01, 0.04, 0.03]).round(2)
    array([0.03, 0.06, 0.06])
    """
    adjusted = np.array(pvalues, dtype=np.float64)
    rising = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    scaled = adjusted[rising] * np.arange(len(rising), 0, -1)
    adjusted[rising] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
