"""Means and contrasts over a table with one row for each participant and condition."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError
from rocwise.core.multiplicity import holm
from rocwise.core.types import FloatArray
from rocwise.sdt import ttests

FACTORS = ("group", "condition")
MOST_CONTRASTS = 2000
_TEST = ["se", "low", "high", "statistic", "df", "pvalue"]
_CONTRAST = [
    *("measure", "kind", "first", "second", "within", "n_first", "n_second", "n_left_out"),
    *("difference", *_TEST, "pvalue_holm", "effect", "effect_low", "effect_high", "flag"),
]


def cells(frame: pd.DataFrame) -> Iterator[tuple[dict[str, object], pd.DataFrame]]:
    """The rows of each group and condition, with their labels."""
    if not (factors := [name for name in FACTORS if name in frame]):
        yield {}, frame
        return
    for labels, rows in frame.groupby(factors, observed=True):
        yield dict(zip(factors, labels, strict=True)), rows


def means(frame: pd.DataFrame, measure: str, null: float | None, level: float) -> pd.DataFrame:
    """One measure's mean in each group and condition."""
    rows = []
    for labels, members in cells(frame):
        values = members[measure].dropna().to_numpy()
        row = ttests.one_sample(values, null or 0.0, level)
        if null is None:
            row |= dict.fromkeys(["statistic", "df", "pvalue"], np.nan)
        sizes = {"n": len(values), "n_flagged": len(members) - len(values)}
        numbers = {name: row.get(name, np.nan) for name in ["estimate", "sd", *_TEST]}
        rows.append({"measure": measure} | labels | sizes | numbers)
    table = pd.DataFrame(rows).rename(columns={"estimate": "mean"})
    table.insert(len(table.columns) - 3, "null", np.nan if null is None else null)
    return table


def n_contrasts(frame: pd.DataFrame) -> int:
    """How many contrasts each measure has."""
    n_groups, n_conditions = (frame[name].nunique() if name in frame else 1 for name in FACTORS)
    group_pairs, condition_pairs = (n * (n - 1) // 2 for n in (n_groups, n_conditions))
    return condition_pairs * (n_groups + group_pairs) + group_pairs * n_conditions


def contrasts(frame: pd.DataFrame, measure: str, level: float) -> pd.DataFrame:
    """One measure's contrasts: between conditions, between groups, and their interaction."""
    if (total := n_contrasts(frame)) > MOST_CONTRASTS:
        raise InputError(
            f"These groups and conditions make {total:,} contrasts, past the limit of "
            f"{MOST_CONTRASTS:,}; merge some, or model the participants' table yourself."
        )
    rows = list(_contrasts(_by_group(frame, measure), level)) if "participant" in frame else []
    table = pd.DataFrame(rows).rename(columns={"estimate": "difference"})
    table = table.reindex(columns=_CONTRAST).assign(measure=measure)
    is_tested = table["pvalue"].notna()
    is_small = np.minimum(table["n_first"], table["n_second"]) < 2
    flags = np.select([is_tested, is_small], ["", "fewer than two participants"], "no variation")
    return table.assign(pvalue_holm=holm(table["pvalue"]), flag=flags)


def _by_group(frame: pd.DataFrame, measure: str) -> dict[Any, pd.DataFrame]:
    """For each group, its participants' values with a column for each condition."""
    unnamed = pd.Categorical([""] * len(frame))
    full = frame.assign(**{name: unnamed for name in FACTORS if name not in frame})
    conditions = full["condition"].cat.categories
    return {
        group: rows.pivot(index="participant", columns="condition", values=measure).reindex(
            columns=conditions
        )
        for group, rows in full.groupby("group", observed=True)
    }


def _contrasts(groups: dict[Any, pd.DataFrame], level: float) -> Iterator[dict[str, object]]:
    conditions = list(next(iter(groups.values())).columns)
    for first, second in combinations(conditions, 2):
        for group, values in groups.items():
            gaps = (values[first] - values[second]).to_numpy()
            complete = _present(gaps)
            yield {
                **{"kind": "conditions", "first": first, "second": second, "within": group},
                **{"n_first": len(complete), "n_second": len(complete)},
                "n_left_out": len(gaps) - len(complete),
                **ttests.paired(complete, level),
            }
    for first, second in combinations(groups, 2):
        names, pair = {"first": first, "second": second}, (groups[first], groups[second])
        for condition in conditions:
            samples = [values[condition].to_numpy() for values in pair]
            yield {"kind": "groups", "within": condition} | names | _between(samples, level)
        for one, other in combinations(conditions, 2):
            samples = [(values[one] - values[other]).to_numpy() for values in pair]
            within = {"kind": "interaction", "within": f"{one} − {other}"}
            yield within | names | _between(samples, level)


def _between(samples: list[FloatArray], level: float) -> dict[str, object]:
    first, second = map(_present, samples)
    n_left_out = sum(map(len, samples)) - len(first) - len(second)
    sizes = {"n_first": len(first), "n_second": len(second), "n_left_out": n_left_out}
    return {**sizes, **ttests.independent(first, second, level)}


def _present(values: FloatArray) -> FloatArray:
    return values[~np.isnan(values)]
