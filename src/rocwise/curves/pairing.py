"""Checking that curves said to be paired describe the same rows."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from rocwise.core.errors import InputError, counted
from rocwise.core.types import NumberArray
from rocwise.curves.curve import Curve

_WAY_OUT = "build the curves from the same rows, or pass paired=False for independent samples"


def check_pairing(curves: Sequence[Curve], paired: bool | None) -> None:
    """Refuse to guess `paired`, and refuse paired curves whose rows differ."""
    for curve in curves:
        if not isinstance(curve, Curve):
            raise InputError(f"Expected a curve from rw.roc, not {type(curve).__name__}.")
    if not isinstance(paired, bool | np.bool_):
        raise InputError(
            "Say whether the curves score the same cases (paired=True) or come from "
            "independent samples (paired=False)."
        )
    if paired:
        for first, second in combinations(curves, 2):
            _check_same_rows(first, second)


def _check_same_rows(first: Curve, second: Curve) -> None:
    a, b = first.cases, second.cases
    both_labelled = a.index is not None and b.index is not None
    same_labels = a.index is not None and b.index is not None and a.index.equals(b.index)
    # Unique row labels identify the cases, however each curve came by them.
    is_identified = same_labels and a.index is not None and (a.kept is b.kept or a.index.is_unique)
    if not is_identified and not _same(a.kept, b.kept) and (first.n_dropped or second.n_dropped):
        raise InputError(
            f"The curves left out different rows ({counted(first.n_dropped, 'row')} and "
            f"{counted(second.n_dropped, 'row')} with missing values), so their cases don't pair "
            "up; drop every row that misses either score before building them."
        )
    if first.n_rows != second.n_rows:
        raise InputError(
            f"Paired curves need the same rows, but these have {first.n_rows:,} and "
            f"{second.n_rows:,}; {_WAY_OUT}."
        )
    if both_labelled and not same_labels:
        raise InputError(f"The index of the paired curves' rows differs; {_WAY_OUT}.")
    if not _same(a.is_positive, b.is_positive):
        raise InputError(
            "The outcomes of the paired curves differ, first at position "
            f"{int((a.is_positive != b.is_positive).argmax())}; {_WAY_OUT}."
        )
    for what, ours, theirs in (
        ("frequency weights", a.weighting.frequency, b.weighting.frequency),
        ("sampling weights", a.weighting.sampling, b.weighting.sampling),
        ("clusters", a.weighting.cluster, b.weighting.cluster),
        ("rows of weight zero", *((None, None) if is_identified else (a.kept, b.kept))),
    ):
        if not _same(ours, theirs):
            raise InputError(f"The {what} of the paired curves differ; give both the same.")


def _same(ours: NumberArray | None, theirs: NumberArray | None) -> bool:
    if ours is None or theirs is None:
        return ours is theirs
    return np.array_equal(ours, theirs)
