"""What the figures of observers share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from rocwise.core.errors import InputError
from rocwise.plot.style import COLOURS, GUIDE, axes_or_new, plain_text
from rocwise.sdt import groups
from rocwise.sdt.rating_fit import RatingFit
from rocwise.sdt.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "os^Dv"
MOST_LEGEND_ENTRIES = 12
# Evenly spaced in z, so that a curve stays smooth where it is steep.
FALSE_ALARM_RATES = special.ndtr(np.concatenate([[-np.inf], np.linspace(-5, 5, 81), [np.inf]]))


def rate_axes(ax: "Axes | None") -> "Axes":
    """The unit square of hit and false-alarm rates, with the line of chance."""
    ax = axes_or_new(ax, square=True)
    ax.plot([0, 1], [0, 1], color=GUIDE, linewidth=0.8, linestyle=":")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="False-alarm rate", ylabel="Hit rate")
    return ax


def styled_cells(frame: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each group and condition's rows, with the colour, marker and label of its points."""
    for position, (labels, rows) in enumerate(groups.cells(frame)):
        yield (
            rows,
            {
                "color": COLOURS[position % len(COLOURS)],
                "marker": MARKERS[position % len(MARKERS)],
                "label": plain_text(", ".join(map(str, labels.values()))) or "Observed",
            },
        )


def rating_layers(
    result: RatingFit | Study,
) -> Iterator[tuple[pd.DataFrame, list[RatingFit], dict[str, Any], dict[str, Any]]]:
    """Each group and condition's points and fits, with the styles of both."""
    if isinstance(result, RatingFit):
        line: dict[str, Any] = {"color": COLOURS[0], "label": "Fitted"}
        yield result.points(), [result], {"color": COLOURS[1], "label": "Observed"}, line
        return
    if not isinstance(result, Study):
        raise InputError("This figure takes the result of rw.sdt.ratings or rw.sdt.trials.")
    points, is_crowded = result.points(), len(result.fits) > 4
    for rows, dots in styled_cells(result.counts.keys):
        fits = [fit for row in rows.index if (fit := result.fits[row]) is not None]
        line = {"color": dots["color"]}
        if is_crowded:
            dots |= {"s": 11, "alpha": 0.7, "linewidths": 0}
            line |= {"linewidth": 0.7, "alpha": 0.35}
        yield points[points["row"].isin(rows.index)], fits, dots, line


def add_legend(ax: "Axes") -> None:
    """A legend in the corner that observers leave empty, if it helps and fits."""
    if 1 < len(ax.get_legend_handles_labels()[1]) <= MOST_LEGEND_ENTRIES:
        ax.legend(loc="lower right", frameon=False)
