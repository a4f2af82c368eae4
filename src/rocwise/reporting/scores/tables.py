"""The tables of a report on scores."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from rocwise.metrics.estimates import estimate_table
from rocwise.reporting.blocks import Table
from rocwise.reporting.parts import classification
from rocwise.reporting.parts.estimates import METRIC_NAMES, estimate_cell, estimate_cells, stacked
from rocwise.reporting.parts.verdict import shown_label
from rocwise.reporting.scores.measuring import AUC, Difference, Marker
from rocwise.reporting.scores.request import Request
from rocwise.reporting.wording import ci_name, fixed, pvalue, significant


def auc_table(markers: Sequence[Marker], level: float) -> Table:
    """Each curve's AUC."""
    aucs = {marker.scored.name: marker.estimates[AUC] for marker in markers}
    shown = {
        "Score": list(aucs),
        f"AUC ({ci_name(level)})": list(map(estimate_cell, aucs.values())),
        "In words": [shown_label(auc.value) for auc in aucs.values()],
        "Mean d′": [fixed(marker.mean_dprime) for marker in markers],
    }
    methods = "; ".join(dict.fromkeys(auc.method for auc in aucs.values()))
    frame = estimate_table(aucs).rename_axis("score").reset_index()
    return Table("auc", f"The area under each ROC curve. Intervals: {methods}.", frame, shown)


def measure_table(markers: Sequence[Marker], level: float) -> Table:
    """Every other measure that was asked for."""
    tables = {one.scored.name: estimate_table(one.estimates).drop(AUC) for one in markers}
    frame = stacked(tables, "score")
    shown = {
        "Score": frame["score"].tolist(),
        "Measure": frame["metric"].tolist(),
        f"Estimate ({ci_name(level)})": estimate_cells(frame),
    }
    return Table("measures", "Other measures, with bootstrap intervals.", frame, shown, 2)


def difference_table(differences: Sequence[Difference], level: float) -> Table:
    """Each pair of curves, in each measure."""
    about = pd.DataFrame(
        [(one.a, one.b, one.measure, one.pvalue_holm) for one in differences],
        columns=["a", "b", "measure", "pvalue_holm"],
    )
    frame = about.join(pd.concat([one.test.to_frame() for one in differences], ignore_index=True))
    shown = {"Comparison": [f"{one.a} − {one.b}" for one in differences]}
    if about["measure"].nunique() > 1 or differences[0].measure != AUC:
        shown["Measure"] = about["measure"].tolist()
    n_labels = len(shown)
    shown[f"Difference ({ci_name(level)})"] = [
        estimate_cell(one.test.difference) for one in differences
    ]
    alternative = differences[0].test.alternative
    shown["p" if alternative == "two-sided" else f"p ({alternative})"] = [
        pvalue(one.test.pvalue) for one in differences
    ]
    if about["measure"].duplicated().any():
        shown["p (Holm)"] = list(map(pvalue, about["pvalue_holm"]))
    methods = "; ".join(dict.fromkeys(one.test.method for one in differences))
    caption = f"Differences between the curves. Tests: {methods}."
    return Table("comparisons", caption, frame, shown, n_labels)


def threshold_table(markers: Sequence[Marker], level: float, *, is_brief: bool = False) -> Table:
    """Each score's rule, with its performance on cases that didn't choose it."""
    rows: list[tuple[Any, ...]] = []
    for marker in markers:
        own, boot = marker.cut.confusion, marker.stability
        rates = (boot.out_of_bag.sensitivity, boot.out_of_bag.specificity) if boot else (None, None)
        limits = (boot.low, boot.high) if boot else (None, None)
        cut = marker.cut.threshold
        rows.append((marker.scored.name, cut, *limits, own.sensitivity, own.specificity, *rates))
    names = ["sensitivity", "specificity"]
    columns = ["score", "threshold", "low", "high", *(f"apparent_{name}" for name in names)]
    frame = pd.DataFrame(
        rows, columns=columns + [f"out_of_bag_{name}" for name in names], dtype=object
    )
    shown = {"Positive when": [rule_of(marker) for marker in markers]}
    policy = markers[0].cut.policy
    is_resampled = any(marker.stability for marker in markers)
    if is_resampled and not is_brief:
        shown[f"Threshold's {ci_name(level)}"] = [_limits(*row[2:4]) for row in rows]
    kind = "" if policy.is_fixed else ", apparent"
    shown[f"Sensitivity; specificity{kind}"] = [f"{fixed(r[4])}; {fixed(r[5])}" for r in rows]
    if is_resampled:
        shown["The same, out of bag"] = [f"{fixed(r[6])}; {fixed(r[7])}" for r in rows]
    caption = f"Thresholds at {policy.description}." + is_resampled * (
        " Out-of-bag figures come from cases that had no part in choosing the threshold, so they "
        "are the ones to quote."
    )
    return Table("thresholds", caption, frame, shown)


def metric_table(markers: Sequence[Marker], request: Request) -> Table:
    """Every confusion metric of each score at its threshold."""
    level = request.confidence_level
    tables = {
        marker.scored.name: classification.metric_rows(
            marker.cut.confusion, level, request.prevalence
        )
        for marker in markers
    }
    shown = {"": [METRIC_NAMES[name] for name in next(iter(tables.values())).index]}
    shown |= {name: estimate_cells(table) for name, table in tables.items()}
    kind = "Performance" if request.policy.is_fixed else "Apparent performance"
    target = (
        "" if request.prevalence is None else f" The target prevalence is {request.prevalence:g}."
    )
    caption = f"{kind} at the threshold ({ci_name(level)}).{target}"
    return Table("metrics", caption, stacked(tables, "score"), shown)


def hull_table(markers: Sequence[Marker]) -> Table:
    """The corners of each convex hull."""
    hulls = {one.scored.name: one.hull for one in markers if one.hull is not None}
    frame = stacked(hulls, "score")[["score", "threshold", "sensitivity", "specificity"]]
    shown = {
        "Score": frame["score"].tolist(),
        "Threshold": [
            classification.threshold_text(threshold, marker.scored.curve)
            for marker in markers
            for threshold in hulls[marker.scored.name]["threshold"].tolist()
        ],
        "Sensitivity": list(map(fixed, frame["sensitivity"])),
        "Specificity": list(map(fixed, frame["specificity"])),
    }
    caption = "The convex hull: the only thresholds that are best for some costs and prevalence."
    return Table("hull", caption, frame, shown)


def rule_of(marker: Marker) -> str:
    """``texture > 19.3``, and the group if there is one."""
    scored = marker.scored
    rule = classification.rule_text(scored.score, marker.cut_text, scored.curve)
    return rule if scored.group is None else f"{rule} ({scored.group})"


def _limits(low: object, high: object) -> str:
    words = [significant(end, 4) if isinstance(end, float) else str(end) for end in (low, high)]
    return "" if low is None else " to ".join(words)
