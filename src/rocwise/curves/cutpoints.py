"""Thresholds between distinct scores, each of which reproduces its counts when applied."""

import numpy as np

from rocwise.core.types import NumberArray
from rocwise.curves.tally import Direction

_LARGEST_EXACT_INTEGER = 2**53


def thresholds_of(scores: NumberArray, direction: Direction) -> NumberArray:
    """The len + 1 thresholds of a tally's scores, from calling everyone positive to no one."""
    first = -np.inf if direction == "higher" else np.inf
    return np.concatenate([[first], between(scores[:-1], scores[1:]), [-first]])


def between(uncalled: NumberArray, called: NumberArray) -> NumberArray:
    """A threshold for each pair of neighbouring scores, in either direction.

    It is their midpoint, or else the score that isn't called positive. Integers past 2^53 get
    Python integers, in an array of objects.
    """
    if uncalled.dtype.kind in "iu" and uncalled.size:
        ends = (uncalled[0], called[-1])
        if max(abs(int(end)) for end in ends) > _LARGEST_EXACT_INTEGER:
            start, gap = uncalled.astype(object), called.astype(object) - uncalled.astype(object)
            return np.asarray(start + np.sign(gap) * (abs(gap) // 2))
    wide = np.result_type(uncalled.dtype, np.float64)
    start, end = uncalled.astype(wide), called.astype(wide)
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        middle = (start + end) / 2
        middle = np.where(np.isinf(middle), start / 2 + end / 2, middle)
        is_inside = (np.minimum(start, end) < middle) & (middle < np.maximum(start, end))
        if called.dtype.kind == "f":
            # NumPy rounds a Python float to the precision of the array it is compared with.
            is_inside &= middle.astype(called.dtype) != called
    return np.where(is_inside, middle, start)
