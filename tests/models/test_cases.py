import numpy as np
import pandas as pd
import pytest

import rocwise as rw
from rocwise.models.cases import model_cases


@pytest.fixture
def table():
    columns = {
        "y": ["no", "yes", "no", "yes", "yes", "no"],
        "x": [1, 2, np.nan, 4, 5, 6],
        "z": [1, np.nan, 3, 4, 5, 6],
        "g": ["b", "Cc", "a", "a", "b", "Cc"],
        "w": [1, 2, 3, 0, 1, 2],
    }
    return pd.DataFrame(columns, index=list("uvwxyz"))


def test_dropped_rows_are_counted_and_the_rest_can_be_traced(table):
    with pytest.warns(rw.RocwiseWarning, match="2 rows"):
        cases = model_cases("y ~ x + g", table, frequency_weights="w", also_complete=["Z"])
    assert (cases.n_rows, cases.n_dropped, cases.missing_by_column) == (3, 2, {"x": 1, "z": 1})
    assert cases.source_rows.tolist() == [0, 4, 5]
    assert (cases.outcome.tolist(), cases.classes) == ([0, 1, 0], ["no", "yes"])
    assert cases.column("Z").tolist() == [1, 5, 6]
    assert cases.with_formula("y ~ Z").formula.text == "y ~ z"
    assert cases.with_formula("y ~ . - x").formula.text == "y ~ g"
    with pytest.raises(rw.InputError, match="same outcome"):
        cases.with_formula("z ~ x")


def test_dot_leaves_out_weights_given_by_name_or_as_the_column(table):
    table = table[["y", "g", "w"]]
    for weights, text in (("w", "y ~ g"), (table.w, "y ~ g"), (table.w + 1, "y ~ g + w")):
        assert model_cases("y ~ .", table, sampling_weights=weights).formula.text == text


def test_subsets_keep_rows_together(table):
    cases = model_cases("y ~ g", table, cluster="g").take(np.array([5, 1, 2]))
    cases = cases.with_frequencies(np.array([2, 3, 0]))
    assert cases.source_rows.tolist() == [5, 1]
    assert cases.outcome.tolist() == [0, 1]
    assert cases.columns["g"].tolist() == ["Cc", "Cc"]
    assert cases.weighting.frequency.tolist() == [2, 3]
    assert cases.weighting.n_clusters == 1


@pytest.mark.parametrize(
    ("outcome", "options", "classes", "codes"),
    [
        ("I(w > 1)", {}, [False, True], [0, 1, 1, 0, 0, 1]),
        ("w > 1", {"positive": "FALSE"}, [True, False], [1, 0, 0, 1, 1, 0]),
        ('I(g == "a")', {}, [False, True], [0, 0, 1, 1, 0, 0]),
        ("ifelse(w > 1, 0, 1)", {}, [0, 1], [1, 0, 0, 1, 1, 0]),
        ("factor(y)", {}, ["no", "yes"], [0, 1, 0, 1, 1, 0]),
        ("g", {"multiclass": True}, ["a", "b", "Cc"], [1, 2, 0, 0, 1, 2]),
        ('relevel(g, ref = "b")', {"multiclass": True}, ["b", "a", "Cc"], [0, 2, 1, 1, 0, 2]),
    ],
)
def test_outcomes(table, outcome, options, classes, codes):
    cases = model_cases(f"{outcome} ~ 1", table, **options)
    assert (cases.classes, cases.outcome.tolist()) == (classes, codes)


def test_grouped_counts_become_weighted_rows():
    table = {"s": [2, 0, 0, 3], "n": [5, 0, 4, 3], "x": [1, 2, 3, 4], "w": [2, 1, 1, 1]}
    cases = model_cases("cbind(s, n - s) ~ x", table, frequency_weights="w")
    assert cases.columns["x"].tolist() == [1, 1, 3, 4]
    assert cases.outcome.tolist() == [1, 0, 0, 1]
    assert cases.weighting.frequency.tolist() == [4, 6, 4, 3]
    assert cases.group_repeats.tolist() == [2, 2, 1, 1]
    assert cases.source_rows.tolist() == [0, 0, 2, 3]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("cbind(w, 2 - w) ~ g", {}, "negative weight or count, but row w holds -1"),
        ("cbind(w/2, w) ~ g", {}, "whole numbers"),
        ("cbind(w, 0 * w) ~ g", {}, "no failures"),
        ("cbind(w, g) ~ 1", {}, "holds labels"),
        ("cbind(w, w) ~ g", {"positive": 0}, "without positive="),
        ("I(w/100) ~ g", {}, "holds proportions"),
        ("y + w ~ g", {}, "holds labels"),
        ("poly(w, 2) ~ g", {}, "can't stand there"),
        ("g ~ w", {}, "3 labels"),
        ("I(w > 9) ~ g", {"multiclass": True}, "only one class"),
    ],
)
def test_bad_outcomes(table, formula, options, message):
    with pytest.raises(rw.InputError, match=message):
        model_cases(formula, table, **options)


def test_a_measurement_is_no_multiclass_outcome():
    with pytest.raises(rw.InputError, match="the limit is 50"):
        model_cases("radius ~ texture", rw.example("wisconsin"), multiclass=True)
