"""Refusing, before any work starts, the options that a report on a cluster doesn't have."""

from collections.abc import Mapping

from rocwise.curves.remote import unavailable

_BOOTSTRAPPED = "with its bootstrap interval"
_WHAT = {
    "n_folds": "Cross-validation (n_folds=)",
    "n_repeats": "Cross-validation (n_repeats=)",
    "n_resamples": "A bootstrap (n_resamples=)",
    "test": "A separate test set (test=)",
    "by": "Performance by subgroup (by=)",
    "against": "Comparison with other classifiers (against=)",
    "outcomes": "A report on several outcomes",
    "group": "A curve for each group (group=)",
    "multiclass": "A report on scores for several classes (multiclass=True)",
    "fpr": f"A partial AUC {_BOOTSTRAPPED} (fpr=)",
    "tpr": f"A partial AUC {_BOOTSTRAPPED} (tpr=)",
    "standardize": f"A partial AUC {_BOOTSTRAPPED} (standardize=True)",
    "specificity": f"A point of the curve {_BOOTSTRAPPED} (specificity=)",
    "sensitivity": f"A point of the curve {_BOOTSTRAPPED} (sensitivity=)",
    "smooth": "Smoothing (smooth=)",
    "band": "A bootstrap band (band=True)",
    "precision_recall": "The precision-recall curve",
    "hull": "The convex hull",
}


def refuse_given(options: Mapping[str, object]) -> None:
    """Refuse the first of these options that was given."""
    for name, value in options.items():
        if value is not None and value is not False and value not in ((), []):
            raise unavailable(_WHAT[name])
