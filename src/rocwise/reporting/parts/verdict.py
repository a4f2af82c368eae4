"""An AUC in words."""

from rocwise.core.errors import check_proportion
from rocwise.core.results import Estimate
from rocwise.reporting.wording import percent


def auc_label(auc: float) -> str:
    """The customary word for an AUC (after Hosmer and Lemeshow, 2000).

    Above 0.5 it is "poor", from 0.7 "acceptable", from 0.8 "excellent" and from 0.9 "outstanding".

    >>> import rocwise as rw
    >>> [rw.auc_label(auc) for auc in (0.4, 0.5, 0.629, 0.8)]
    ['worse than chance', 'chance', 'poor', 'excellent']
    """
    check_proportion("auc", auc, ends=True)
    if auc <= 0.5:
        return "chance" if auc == 0.5 else "worse than chance"
    bands = {"outstanding": 0.9, "excellent": 0.8, "acceptable": 0.7, "poor": 0.5}
    return next(word for word, least in bands.items() if auc >= least)


def shown_label(auc: float) -> str:
    """The word for an AUC as it is printed, so that 0.700 never reads "poor"."""
    return auc_label(round(auc, 3))


def reading(auc: Estimate, what: str) -> str:
    """What an AUC and its interval mean, for a reader new to them; `what` names the score."""
    if auc.low <= 0.5 <= auc.high:
        return (
            "The interval includes 0.5, so these data don't show that it does better than chance."
        )
    if auc.high < 0.5:
        return "That is worse than chance: negative cases tend to rank above positive ones."
    value, low, high = map(shown_label, (auc.value, auc.low, auc.high))
    spread = "" if low == high else f" (the interval runs from {low} to {high})"
    return (
        f"Of a positive and a negative case picked at random, {what} ranks the positive one first "
        f"{percent(auc.value)} of the time, which is customarily called {value}{spread}."
    )
