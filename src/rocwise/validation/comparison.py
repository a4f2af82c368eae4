"""Paired differences between models that were validated on the same splits."""

import numpy as np

from rocwise.core.errors import InputError
from rocwise.core.results import Comparison
from rocwise.validation.areas import MeanArea
from rocwise.validation.folds import Run
from rocwise.validation.result import Validation


def compare_validations(first: Validation, second: Validation) -> Comparison:
    """The out-of-sample difference in AUC, first − second, paired case by case within folds.

    Its variance is DeLong's, widened for the overlap of training sets (Nadeau and Bengio, 2003).
    For bootstrap validations it is the difference in their accompanying cross-validation.

    >>> import rocwise as rw
    >>> full = rw.validate("vote ~ age + selfLR", rw.example("anes96"))
    >>> rw.compare_validations(full, full.with_formula("vote ~ age")).difference.low > 0.2
    True
    """
    for given in (first, second):
        if not isinstance(given, Validation):
            raise InputError(f"Expected the result of rw.validate, not {type(given).__name__}.")
    if not _have_same_splits(first.run, second.run):
        raise InputError(
            "The two validations weren't run on the same splits of the same rows; validate a "
            "formula with every column, and get the others from its .with_formula()."
        )
    return paired_difference(first.run, second.run, first.auc.confidence_level)


def paired_difference(first: Run, second: Run, confidence_level: float) -> Comparison:
    """`compare_validations` for runs known to share their splits."""
    gaps = [
        [ours.area - theirs.area for ours, theirs in zip(*pair, strict=True)]
        for pair in zip(first.repeats, second.repeats, strict=True)
    ]
    return MeanArea.of(gaps, first.scheme.overlap_factor).test(confidence_level)


def _have_same_splits(first: Run, second: Run) -> bool:
    def arrays(run: Run) -> list[object]:
        tested, weighting = run.tested, run.tested.cases.weighting
        rows = [tested.kind, tested.given.source_rows, tested.cases.outcome]
        parts = [(part.rows, part.counts) for folds in run.parts for part in folds]
        return [*rows, weighting.sampling, weighting.cluster, *(a for pair in parts for a in pair)]

    ours, theirs = arrays(first), arrays(second)
    return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))  # type: ignore[arg-type]
