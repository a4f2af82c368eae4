"""The parts agree before any statistic is computed. These run without a cluster."""

import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rocwise as rw
from tests.distributed.tables import assert_same, awkward, of_frames, study

TABLE = study()


def halves(first, second):
    """The study in two partitions, each with some columns replaced."""
    return of_frames([TABLE[:450].assign(**first), TABLE[450:].assign(**second)])


def test_one_warning_counts_the_dropped_rows_of_every_partition():
    table = TABLE.assign(x=TABLE.x.mask((TABLE.index < 40) | (TABLE.index % 100 == 99)))
    table["site"] = table.site.mask(table.index % 200 == 0)
    with pytest.warns(rw.RocwiseWarning) as ours:
        model = rw.distributed.glm("y ~ x + site", awkward(table))
    with pytest.warns(rw.RocwiseWarning) as theirs:
        expected = rw.glm("y ~ x + site", table)
    assert [str(one.message) for one in ours] == [str(one.message) for one in theirs]
    assert model.n_dropped == expected.n_dropped == 53
    assert_same(model, expected)
    parted = awkward(table)
    with pytest.raises(
        rw.InputError, match=r"49 missing values \(49 in 'x'\), first in partition 1"
    ):
        rw.distributed.roc(parted.y, parted.x)


def test_types_that_differ_between_partitions_are_agreed():
    parted = halves(
        {
            "y": lambda t: t.y * 1.0,
            "patient": lambda t: t.patient * 1.0,
            "tied": lambda t: t.tied.astype("Int8"),
        },
        {
            "site": lambda t: t.site.astype("category"),
            "patient": lambda t: t.patient.astype("category"),
        },
    )
    fit = {"formula": "y ~ tied + site", "cluster": "patient"}
    assert_same(rw.distributed.glm(table=parted, **fit), rw.glm(table=TABLE, **fit))


def test_labels_are_agreed():
    words = halves(
        {"y": lambda t: np.where(t.y, "Yes", "No")}, {"y": lambda t: np.where(t.y, "YES", "no")}
    )
    expected = rw.roc(TABLE.y, TABLE.x).auc
    assert rw.distributed.roc("y", "x", table=words).auc == pytest.approx(expected, rel=1e-12)
    apart = halves({"y": "case"}, {"y": "control"})
    with pytest.raises(rw.InputError, match="positive class of 'y' must be stated"):
        rw.distributed.roc("y", "x", table=apart)
    assert rw.distributed.roc("y", "x", table=apart, positive="case").n_positive == 450


def test_floats_in_one_partition_do_not_round_the_integers_of_another():
    large = pd.DataFrame({"y": [0, 1, 0, 1], "s": 2**60 + np.arange(4)})
    parted = of_frames([large, pd.DataFrame({"y": [0, 0], "s": [1.0, np.nan]})])
    with pytest.warns(rw.RocwiseWarning, match="Dropped 1 row"):
        assert rw.distributed.roc("y", "s", table=parted).auc == 5 / 6


def test_declared_categories_keep_their_order_where_a_partition_lacks_some():
    table = TABLE.assign(site=pd.Categorical(TABLE.site, ["west", "east", "north", "South"]))
    first = table[:450].assign(site=lambda t: t.site.cat.remove_unused_categories())
    model = rw.distributed.glm("y ~ site", of_frames([first, table[450:]]))
    assert_same(model, rw.glm("y ~ site", table))


def ordered(*levels):
    return pd.Categorical(["a", "b"] * 225, levels, ordered=True)


@pytest.mark.parametrize(
    ("first", "second", "options", "complaint"),
    [
        ({"y": 1}, {"y": 1}, {}, "only one class"),
        ({}, {"y": 2}, {}, "3 labels"),
        ({}, {"y": lambda t: t.z}, {}, "recode it"),
        (
            {},
            {"x": "high"},
            {},
            "numbers such as .* in partition 0, but text such as 'high' in partition 1",
        ),
        (
            {"x": ordered("a", "b")},
            {"x": ordered("b", "a")},
            {},
            "ordered categories of 'x' differ",
        ),
        ({"x": np.nan}, {"x": np.nan}, {}, "Every row has a missing value"),
        ({}, {"weight": -1}, {"sampling_weights": "weight"}, "In partition 1: .*negative weight"),
        ({}, {}, {"frequency_weights": "weight"}, "whole numbers"),
        ({"count": 0}, {"count": 0}, {"frequency_weights": "count"}, "Every weight is zero"),
        ({"patient": 1}, {"patient": 1.0}, {"cluster": "patient"}, "single cluster"),
        ({}, {}, {"cluster": "ward"}, "no column 'ward'"),
        ({}, {}, {"cluster": np.arange(900)}, "has no partitions"),
    ],
)
def test_refusals(first, second, options, complaint):
    with pytest.raises(rw.InputError, match=complaint):
        rw.distributed.roc("y", "x", table=halves(first, second), **options)


def test_numbers_stored_as_text_are_judged_over_all_partitions():
    with pytest.raises(rw.InputError, match="numbers stored as text"):
        rw.distributed.glm("y ~ dose", halves({"dose": ["1", "2"] * 225}, {"dose": "3"}))


def test_collections_that_do_not_line_up_are_refused():
    parted = dd.from_pandas(TABLE, npartitions=2)
    backwards = of_frames([TABLE[:450][::-1], TABLE[450:]])
    for score, complaint in (
        (backwards.x, "rows of 'x' differ"),
        (dd.from_pandas(TABLE, npartitions=3).x, "2 partitions but 'x' has 3"),
        (da.zeros((900, 2)), "2 dimensions"),
    ):
        with pytest.raises(rw.InputError, match=complaint):
            rw.distributed.roc(parted.y, score)
    with pytest.raises(rw.InputError, match="no rows"):
        rw.distributed.glm("y ~ x", of_frames([TABLE[:0]]))
    with pytest.raises(rw.InputError, match="Expected a Dask DataFrame"):
        rw.distributed.glm("y ~ x", TABLE)


def test_one_machine_never_collects_a_dask_collection():
    parted = dd.from_pandas(TABLE, npartitions=2)
    for attempt in (
        lambda: rw.glm("y ~ x", parted),
        lambda: rw.glm("y ~ x", {"y": parted.y, "x": parted.x}),
        lambda: rw.glm("y ~ x", TABLE, cluster=parted.patient),
        lambda: rw.validate("y ~ x", parted),
        lambda: rw.report("y ~ x", parted),
        lambda: rw.roc(parted.y, parted.x),
        lambda: rw.roc(TABLE.y, da.zeros(900)),
        lambda: rw.roc("y", "x", table=parted),
        lambda: rw.calibration(parted.y, parted.x),
    ):
        with pytest.raises(rw.InputError, match=r"use rocwise\.distributed"):
            attempt()


def test_without_dask_rocwise_imports_and_says_what_to_install():
    script = """
import sys
sys.modules["dask"] = sys.modules["distributed"] = None
from rocwise import *
from rocwise.distributed import *
try:
    glm("y ~ x", None)
except InputError as error:
    print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "install rocwise with its [dask] extra" in done.stdout
