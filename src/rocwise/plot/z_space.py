"""Rating ROC points on z axes, where the normal model is a straight line."""

from typing import TYPE_CHECKING

import numpy as np

from rocwise.plot.observers import add_legend, rating_layers
from rocwise.plot.style import GUIDE, axes_or_new
from rocwise.sdt.rating_fit import RatingFit
from rocwise.sdt.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def zroc(result: RatingFit | Study, *, ax: "Axes | None" = None) -> "Axes":
    """The zROC: observed points, and the fitted line of slope 1/sd across the fitted criteria.

    A point with a rate of 0 or 1 has no finite z and isn't drawn, though the fit uses it.

    >>> import rocwise as rw
    >>> fit = rw.sdt.ratings(signal=[3, 2, 2, 11, 33], noise=[33, 6, 6, 11, 2])
    >>> ax = rw.plot.zroc(fit)
    """
    layers = list(rating_layers(result))
    ax, reach = axes_or_new(ax, square=True), 2.0
    for points, fits, dots, line in layers:
        z = points[["z_false_alarm", "z_hit"]].to_numpy()
        z = z[np.isfinite(z).all(axis=1)]
        reach = np.abs(z).max(initial=reach)
        ax.scatter(z[:, 0], z[:, 1], zorder=3, **dots)
        for fit in fits:
            ends = fit.criteria[[0, -1]] + [-0.2, 0.2]
            ax.plot(-ends, (fit.mean - ends) / fit.sd, **line)
    limits = (-reach - 0.3, reach + 0.3)
    ax.plot(limits, limits, color=GUIDE, linewidth=0.8, linestyle=":")
    ax.set(xlim=limits, ylim=limits, xlabel="z(false-alarm rate)", ylabel="z(hit rate)")
    add_legend(ax)
    return ax
