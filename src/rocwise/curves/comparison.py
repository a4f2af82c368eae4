"""Comparing two curves."""

import math

import numpy as np

from rocwise.core.results import Comparison
from rocwise.core.wald import wald_test
from rocwise.curves.curve import Curve
from rocwise.curves.delong import joint_spread
from rocwise.curves.pairing import check_pairing


def compare(
    a: Curve, b: Curve, *, paired: bool | None = None, confidence_level: float = 0.95
) -> Comparison:
    """DeLong's test of AUC(a) − AUC(b)."""
    check_pairing([a, b], paired)
    if not paired:
        raise NotImplementedError
    spread = joint_spread([a.cases, b.cases], np.array([[1.0, -1.0]]))
    se = math.sqrt(spread.variance())
    return wald_test(
        a.auc - b.auc, se, method="paired DeLong", confidence_level=confidence_level, df=spread.df
    )
