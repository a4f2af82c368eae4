"""From counts or rates, as a user gives them, to checked stimulus-response tables."""

from typing import get_args

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError, check_choice
from rocwise.core.types import Column
from rocwise.sdt.arguments import broadcast, place, require_counts, require_rates
from rocwise.sdt.corrections import Cells, Correction, settle
from rocwise.sdt.detection import COUNTS, RATES, Design, YesNo, measure

_TRIALS = ("n_signal", "n_noise")


def yes_no(
    *,
    hits: Column = None,
    misses: Column = None,
    false_alarms: Column = None,
    correct_rejections: Column = None,
    hit_rate: Column = None,
    false_alarm_rate: Column = None,
    n_signal: Column = None,
    n_noise: Column = None,
    correction: Correction = "auto",
    design: Design = "yes_no",
) -> YesNo:
    """d′, the criterion and the other measures in `YesNo`, from four counts or from two rates.

    Each may be a number or an array. Rates need `n_signal` and `n_noise` to be corrected or to
    get standard errors.

    A rate of 0 or 1 needs a `correction`. "loglinear" makes every rate (k + 0.5)/(n + 1) (Hautus,
    1995), and "half" replaces only 0 and 1, by 1/(2n) and 1 − 1/(2n). "auto" corrects nothing
    unless some rate is extreme; then it warns, and applies "loglinear" to every table in the call.

    For ``design="2afc"``, count a signal in the first position as a signal trial, and choosing
    the first position as yes.

    >>> import rocwise as rw
    >>> rw.sdt.yes_no(hits=40, misses=10, false_alarms=20, correct_rejections=30)
    YesNo(d′ 1.095, c -0.2941)
    >>> rw.sdt.yes_no(hit_rate=[0.8, 0.35], false_alarm_rate=[0.4, 0.07]).dprime.round(4)
    array([1.095 , 1.0905])
    """
    check_choice("design", design, get_args(Design))
    check_choice("correction", correction, get_args(Correction))
    values = hits, misses, false_alarms, correct_rejections, hit_rate, false_alarm_rate
    named = zip((*COUNTS, *RATES, *_TRIALS), (*values, n_signal, n_noise), strict=True)
    given = {name: value for name, value in named if value is not None}
    cells = _cells(given)
    for kind, n_trials in {"signal": cells.n_signal, "noise": cells.n_noise}.items():
        if (n_trials == 0).any():
            raise InputError(
                f"There are no {kind} trials{place(np.asarray(n_trials == 0))}, and no correction "
                "can stand in for them; d′ needs both signal and noise trials."
            )
    is_counted = tuple(given) != RATES
    if not is_counted and (correction in ("loglinear", "half") or cells.is_extreme.any()):
        raise InputError(
            f"{_extreme(cells) if cells.is_extreme.any() else 'These are rates'}, and a correction "
            "needs the numbers of trials; add n_signal= and n_noise=."
        )
    if correction == "none" and cells.is_extreme.any():
        raise InputError(
            f"{_extreme(cells)}, so d′ isn't finite without a correction; "
            'use correction="loglinear" or correction="half".'
        )
    index = next((value.index for value in given.values() if isinstance(value, pd.Series)), None)
    if index is not None and cells.hits.shape != (len(index),):
        index = None
    return measure(cells, settle(correction, cells), design, is_counted=is_counted, index=index)


def _cells(given: dict[str, Column]) -> Cells:
    if tuple(given) not in (COUNTS, RATES, (*RATES, *_TRIALS)):
        raise InputError(
            "Give all of hits=, misses=, false_alarms= and correct_rejections=, or else hit_rate= "
            "and false_alarm_rate=, with both n_signal= and n_noise= if they are known."
        )
    arrays = dict(zip(given, broadcast(**given), strict=True))
    for name, values in arrays.items():
        (require_rates if name in RATES else require_counts)(name, values)
    if "hits" in arrays:
        return Cells(**arrays)
    n_signal, n_noise = (arrays.get(name, 1.0) for name in _TRIALS)
    hits, false_alarms = arrays["hit_rate"] * n_signal, arrays["false_alarm_rate"] * n_noise
    if "n_signal" in arrays:  # 0.07 × 100 is 7, whatever floating point says
        hits, false_alarms = (
            np.where(np.isclose(count, np.round(count), rtol=1e-12, atol=0), np.round(count), count)
            for count in (hits, false_alarms)
        )
    return Cells(hits, false_alarms, n_signal - hits, n_noise - false_alarms)


def _extreme(cells: Cells) -> str:
    return f"A hit or false-alarm rate is 0 or 1{place(cells.is_extreme)}"
