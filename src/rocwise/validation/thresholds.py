"""A threshold policy followed inside a training set, and judged outside it."""

import math
from dataclasses import replace

import numpy as np

from rocwise.core.types import FloatArray
from rocwise.curves.curve import curve_of
from rocwise.decisions.policy import Policy
from rocwise.decisions.search import UnreachableError
from rocwise.decisions.threshold import best_threshold
from rocwise.validation.folds import Run
from rocwise.validation.predictions import Predictions


def threshold_of(training: Predictions, policy: Policy) -> float:
    """The policy's threshold, or NaN if no cut meets its requirement."""
    weighting = replace(training.weighting, cluster=None)
    try:
        curve = curve_of(training.is_positive, training.scores, weighting)
        return float(best_threshold(curve, policy).threshold)
    except UnreachableError:
        return math.nan


def applicable(threshold: float, policy: Policy) -> float:
    """Where no cut has the required predictive value, the call it vouches for is never made."""
    if math.isnan(threshold):
        return -math.inf if policy.method == "npv" else math.inf
    return threshold


def fold_thresholds(run: Run, policy: Policy) -> FloatArray:
    """The threshold that each training set of the first repeat chooses."""
    thresholds = []
    for fold in run.repeats[0]:
        assert fold.fitted is not None
        training = fold.held if policy.is_fixed else fold.fitted.predict(run.training(fold.part))
        thresholds.append(threshold_of(training, policy))
    return np.array(thresholds)
