"""t tests over participants, with standardised effects and their intervals."""

import math

import numpy as np
from scipy import special

from rocwise.core.types import FloatArray
from rocwise.core.wald import wald_test

# Values that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-12
# Past this the noncentral t distribution can't be computed, and an effect gets no interval.
_LARGEST_T = 1e4


def one_sample(values: FloatArray, null: float, confidence_level: float) -> dict[str, float]:
    """The mean with its t interval and test; just the mean if there is no spread to go by."""
    if not varies(values):
        return {"estimate": float(values.mean())} if len(values) else {}
    sd, n = float(values.std(ddof=1)), len(values)
    return {"sd": sd} | _test(values.mean(), sd / math.sqrt(n), n - 1, null, confidence_level)


def paired(differences: FloatArray, confidence_level: float) -> dict[str, float]:
    """The paired t test, with Cohen's d_z: the mean difference over the differences' sd."""
    row, n = one_sample(differences, 0.0, confidence_level), len(differences)
    if "sd" in row:
        row |= _effect(row["estimate"] / row.pop("sd"), math.sqrt(n), n - 1, confidence_level)
    return row


def independent(first: FloatArray, second: FloatArray, confidence_level: float) -> dict[str, float]:
    """Welch's t test, with Cohen's d: the difference over the pooled sd."""
    sizes = np.array([len(first), len(second)])
    if not sizes.all():
        return {}
    difference = float(first.mean() - second.mean())
    if sizes.min() < 2 or not (varies(first) or varies(second)):
        return {"estimate": difference}
    variances = np.array([first.var(ddof=1), second.var(ddof=1)])
    shares, df_pooled = variances / sizes, int(sizes.sum()) - 2
    df = float(shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum())
    effect = difference / math.sqrt(variances @ (sizes - 1) / df_pooled)
    return _test(difference, math.sqrt(shares.sum()), df, 0.0, confidence_level) | _effect(
        effect, 1 / math.sqrt((1 / sizes).sum()), df_pooled, confidence_level
    )


def varies(values: FloatArray) -> bool:
    """Whether there are two values that truly differ."""
    return len(values) > 1 and bool(np.ptp(values) > _ROUNDING * max(1, np.abs(values).max()))


def _test(value: float, se: float, df: float, null: float, level: float) -> dict[str, float]:
    test = wald_test(value, se, method="t", confidence_level=level, df=df, null=null)
    assert test.difference is not None
    limits = {"low": test.difference.low, "high": test.difference.high}
    results = {"statistic": test.statistic, "df": df, "pvalue": test.pvalue}
    return {"estimate": float(value), "se": se} | limits | results


def _effect(effect: float, scale: float, df: int, level: float) -> dict[str, float]:
    """Invert the noncentral t distribution of effect × scale (Steiger and Fouladi, 1997)."""
    from scipy.optimize import brentq

    t, tail = effect * scale, (1 - level) / 2
    if abs(t) > _LARGEST_T:
        return {"effect": effect}

    def excess(shift: float, wanted: float) -> float:
        # SciPy answers NaN far out in a tail.
        return float(np.nan_to_num(special.nctdtr(df, shift, t), nan=float(shift < t))) - wanted

    # The noncentrality is t × √(χ²/df) plus a standard normal, so these bounds hold both limits.
    scaled = t * np.sqrt(special.chdtri(df, [tail / 4, 1 - tail / 4]) / df)
    bounds = scaled.min() + special.ndtri(tail / 4), scaled.max() - special.ndtri(tail / 4)
    low, high = (brentq(excess, *bounds, args=(wanted,)) / scale for wanted in (1 - tail, tail))
    return {"effect": effect, "effect_low": low, "effect_high": high}
