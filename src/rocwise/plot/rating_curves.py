"""Rating ROC points with their fitted curves."""

from typing import TYPE_CHECKING

from rocwise.plot.observers import FALSE_ALARM_RATES, add_legend, rate_axes, rating_layers
from rocwise.sdt.rating_fit import RatingFit
from rocwise.sdt.study import Study
from rocwise.sdt.theory import isosensitivity

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def rating_roc(result: RatingFit | Study, *, ax: "Axes | None" = None) -> "Axes":
    """The observed ROC points and the fitted curve, of one fit or of every participant.

    >>> import rocwise as rw
    >>> fit = rw.sdt.ratings(signal=[3, 2, 2, 11, 33], noise=[33, 6, 6, 11, 2])
    >>> ax = rw.plot.rating_roc(fit)
    """
    layers = list(rating_layers(result))
    ax = rate_axes(ax)
    for points, fits, dots, line in layers:
        ax.scatter(points["false_alarm_rate"], points["hit_rate"], zorder=3, **dots)
        for fit in fits:
            hit_rates = isosensitivity(fit.mean, FALSE_ALARM_RATES, sd=fit.sd)
            ax.plot(FALSE_ALARM_RATES, hit_rates, **line)
    add_legend(ax)
    return ax
