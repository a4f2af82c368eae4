"""Curves of equal sensitivity, with observed hit and false-alarm rates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocwise.core.errors import InputError
from rocwise.plot.observers import FALSE_ALARM_RATES, add_legend, rate_axes, styled_cells
from rocwise.plot.style import GUIDE, INK
from rocwise.sdt import theory
from rocwise.sdt.detection import YesNo
from rocwise.sdt.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def isosensitivity(
    observed: YesNo | Study | None = None,
    *,
    dprimes: Sequence[float] = (0.5, 1, 2, 3),
    ax: "Axes | None" = None,
) -> "Axes":
    """The equal-variance curve of each d′, with a point for each observed table.

    The points are the rates that d′ was computed from, after any correction.

    >>> import rocwise as rw
    >>> observed = rw.sdt.yes_no(hit_rate=[0.8, 0.6], false_alarm_rate=[0.4, 0.2])
    >>> ax = rw.plot.isosensitivity(observed, dprimes=[0.5, 1.09, 2])
    """
    frame = None if observed is None else observed.to_frame()
    if frame is not None and "hit_rate" not in frame:
        raise InputError("This figure needs yes/no answers; give response= or threshold=.")
    ax = rate_axes(ax)
    stretch = 2**0.5 if observed is not None and observed.design == "2afc" else 1
    for dprime in dprimes:
        hit_rates = theory.isosensitivity(dprime * stretch, FALSE_ALARM_RATES)
        ax.plot(FALSE_ALARM_RATES, hit_rates, color=GUIDE, linewidth=0.9)
        # Few observers are this lenient, so the label seldom hides a point.
        spot = theory.predict(dprime * stretch, -0.9)
        ax.text(
            spot.false_alarm_rate,
            spot.hit_rate,
            f"d′ = {dprime:.3g}",
            color=INK,
            fontsize=8,
            ha="center",
            va="center",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
        )
    if frame is not None:
        for rows, style in styled_cells(frame):
            ax.scatter(
                rows["false_alarm_rate"], rows["hit_rate"], s=26, alpha=0.8, zorder=4, **style
            )
    add_legend(ax)
    return ax
