"""Net benefit against the threshold."""

from typing import TYPE_CHECKING

from rocwise.decisions.net_benefit import NetBenefit
from rocwise.plot.style import BAND_ALPHA, GUIDE, INK, axes_or_new, line_style, plain_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def net_benefit(result: NetBenefit, *, label: str = "Model", ax: "Axes | None" = None) -> "Axes":
    """The decision curve with its band, beside treating everyone and no one.

    Draw a second model on the same `ax` to compare them. Thresholds that no case passes, and net
    benefits far below zero, are out of view.

    >>> import rocwise as rw
    >>> curve = rw.net_benefit([0, 0, 1, 1], [0.1, 0.4, 0.3, 0.9])
    >>> rw.plot.net_benefit(curve).get_ylabel()
    'Net benefit'
    """
    ax, table = axes_or_new(ax), result.to_frame()
    at = table["threshold"]
    n_drawn = sum(line.get_gid() == "net-benefit" for line in ax.get_lines())
    if n_drawn == 0:
        ax.plot(at, table["treat_all"], color=GUIDE, linestyle="--", lw=1.2, label="Treat all")
        ax.axhline(0, color=INK, linestyle=":", linewidth=1.2, label="Treat none")
    style = line_style(n_drawn)
    marker = "o" if len(table) < 10 else None
    ax.plot(at, table["net_benefit"], label=plain_text(label), gid="net-benefit", marker=marker)
    ax.get_lines()[-1].set(**style)
    colour = str(style["color"])
    ax.fill_between(at, table["low"], table["high"], color=colour, alpha=BAND_ALPHA, linewidth=0)

    in_use = at[table["treated"] > 0]
    right = min(1.1 * in_use.max(), 1.0) if len(in_use) else at.max()
    top = max(result.prevalence, table["high"].max())
    if n_drawn:
        right, top = max(right, ax.get_xlim()[1]), max(top, ax.get_ylim()[1] / 1.05)
    ax.set(xlim=(0, right), ylim=(-0.2 * top, 1.05 * top))
    ax.set(xlabel="Risk threshold", ylabel="Net benefit")
    ax.legend(loc="upper right", frameon=False, fontsize="small")
    return ax
