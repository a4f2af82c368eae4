import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocwise as rw
from rocwise.core.gate import admit, admit_table
from rocwise.core.labels import binary_labels
from rocwise.core.values import as_scores, as_series


def labels(values, positive=None):
    return binary_labels(as_series(values, "y"), positive=positive, name="y")


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 1],
        [0.0, 1.0, 1.0],
        np.array([0, 1, 1], dtype=np.float16),
        [False, True, True],
        ["0", "1", "1"],
        ["No", "yes ", "YES"],
        ["no", "Sì", "SÌ"],
        ["NO", "si", "si"],
        ["FALSE", "true", "True"],
        ["Negative", "positive", "POSITIVE"],
        pd.Categorical(["no", "yes", "yes"], categories=["yes", "maybe", "no"]),
        pd.array([False, True, True], dtype="boolean"),
        pl.Series(["no", "yes", "yes"]),
        pa.array([0, 1, 1]),
    ],
)
def test_evident_positive_classes(values):
    assert labels(values).is_positive.tolist() == [False, True, True]


@pytest.mark.parametrize("values", [[1, 2], [-1, 1], ["case", "control"], ["no", "true"]])
def test_other_labels_are_never_guessed(values):
    with pytest.raises(rw.InputError, match="positive class"):
        labels(values)


@pytest.mark.parametrize(
    ("values", "positive"),
    [([2, 1], "2"), ([2.0, 1.0], "2"), ([0, 1], 0), (["No", "Yes"], "no"), (["Aa", "AA"], "Aa")],
)
def test_a_stated_positive_class_may_be_typed_as_text(values, positive):
    assert labels(values, positive).is_positive.tolist() == [True, False]


@pytest.mark.parametrize(
    ("values", "positive", "message"),
    [
        (["AA", "Aa", "aa"], "AA", "3 labels"),
        ([0, 1, 2], None, "3 labels"),
        ([1, 1], None, "negative class is absent"),
        (["no", "No"], None, "positive class is absent"),
        (["case", "control"], "Case", "doesn't occur"),
    ],
)
def test_bad_labels(values, positive, message):
    with pytest.raises(rw.InputError, match=message):
        labels(values, positive)


@pytest.mark.parametrize(
    "score",
    [
        [1.0, np.nan, 3.0],
        [1, None, 3],
        np.ma.array([1, 2, 3], mask=[0, 1, 0]),
        pd.array([1, None, 3], dtype="Int64"),
        pl.Series([1.0, None, 3.0]),
    ],
)
def test_missing_values_are_refused_unless_dropped(score):
    with pytest.raises(rw.InputError, match=r"1 missing value \(1 in 'score'\)"):
        admit({"y": [0, 1, 1], "score": score})
    with pytest.warns(rw.RocwiseWarning, match="Dropped 1 row"):
        rows = admit({"y": [0, 1, 1], "score": score}, missing="drop")
    assert as_scores(rows.columns["score"]).values.tolist() == [1, 3]


BIG = [2**60, None, 2**60 + 1]


@pytest.mark.parametrize(
    "score",
    [
        BIG,
        [2**60, np.nan, 2**60 + 1],
        pd.array(BIG, dtype="Int64"),
        pl.Series(BIG),
        pa.array(BIG),
        np.ma.array([2**60, 0, 2**60 + 1], mask=[0, 1, 0]),
    ],
)
def test_a_missing_value_does_not_merge_large_integers(score):
    with pytest.warns(rw.RocwiseWarning):
        rows = admit({"score": score}, missing="drop")
    assert as_scores(rows.columns["score"]).values.tolist() == [2**60, 2**60 + 1]


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pa.table])
def test_other_tables_keep_large_integers_too(make):
    with pytest.warns(rw.RocwiseWarning):
        rows = admit_table(make({"score": BIG}), ["score"])
    assert as_scores(rows.columns["score"]).values.tolist() == [2**60, 2**60 + 1]


def test_a_table_shares_one_row_mask_and_zero_weights_are_absent():
    table = {"a": [1, None, 3, 4, 5], "unused": [None] * 5, "n": [1, 1, 0, 2, None]}
    with pytest.warns(rw.RocwiseWarning, match="2 rows.*1 in 'a', 1 in 'n'"):
        rows = admit_table(table, ["a"], frequency_weights="n")
    assert rows.kept.tolist() == [True, False, False, True, False]
    assert (rows.n_rows, rows.n_dropped) == (2, 2)
    assert rows.weighting.frequency.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frequency_weights": [1, 0.5]}, "whole numbers.*sampling_weights"),
        ({"sampling_weights": [1, -1]}, "negative weight"),
        ({"sampling_weights": [1, np.inf]}, "finite"),
        ({"sampling_weights": [0, 0]}, "Every weight is zero"),
        ({"frequency_weights": [1, 2**53]}, "limit"),
        ({"cluster": ["a", "a"]}, "single cluster"),
        ({"cluster": "site"}, "no table"),
        ({"cluster": [1, 2, 3]}, "same rows"),
        ({"cluster": pd.Series([1, 2], index=[1, 0])}, "index"),
        ({"cluster": np.ones((2, 2))}, "single column"),
    ],
)
def test_bad_weights_and_clusters(options, message):
    with pytest.raises(rw.InputError, match=message):
        admit({"y": pd.Series([0, 1])}, **options)


@pytest.mark.parametrize(
    ("score", "message"),
    [
        ([0.5, "<0.01"], "row 1 holds '<0.01'"),
        (pd.Categorical(["low", "high"]), "no order"),
        ([1j, 2j], "complex"),
    ],
)
def test_bad_scores(score, message):
    with pytest.raises(rw.InputError, match=message):
        as_scores(as_series(score, "score"))


def test_a_dask_collection_is_never_quietly_gathered():
    table = dask.dataframe.from_dict({"y": [0, 1], "x": [1, 2]}, npartitions=2)
    with pytest.raises(rw.InputError, match=r"rocwise\.distributed"):
        admit({"y": table["y"]})
    with pytest.raises(rw.InputError, match=r"rocwise\.distributed"):
        admit_table(table, ["y"])
