"""A separate test table, read exactly as the training table was."""

from dataclasses import replace

import numpy as np

from rocwise.core.columns import as_table, select_columns
from rocwise.core.errors import InputError, counted, listed
from rocwise.core.labels import label_key
from rocwise.core.types import Column, Table
from rocwise.models.cases import Cases, model_cases


def separate_cases(
    training: Cases,
    table: Table,
    test: Table,
    *,
    frequency_weights: Column | None = None,
    sampling_weights: Column | None = None,
    cluster: Column | None = None,
) -> Cases:
    """The complete cases of `test`, coded like the `training` cases that came from `table`."""
    design = {
        "frequency_weights": frequency_weights,
        "sampling_weights": sampling_weights,
        "cluster": cluster,
    }
    for option, values in design.items():
        if values is not None and not isinstance(values, str):
            raise InputError(f"With test=, {option}= must name a column that both tables have.")
    is_grouped, formula = training.group_repeats is not None, training.formula
    extra = training.columns.keys() - set(formula.columns)
    try:
        cases = model_cases(
            formula, test, multiclass=not is_grouped, also_complete=sorted(extra), **design
        )
    except InputError as error:
        raise InputError(f"In the test table: {error}") from error
    if _are_the_same(training, cases):
        raise InputError("The test table holds the training rows; give it others, or drop test=.")
    if cluster is not None:
        _check_clusters_apart(cluster, (table, training), (test, cases))
    known, found = ([label_key(label) for label in part.classes] for part in (training, cases))
    if set(known) != set(found):
        raise InputError(
            f"{formula.outcome_name!r} has {listed(training.classes)} in the training table but "
            f"{listed(cases.classes)} in the test table; both need the same classes."
        )
    codes = np.array([known.index(key) for key in found])
    return replace(cases, outcome=codes[cases.outcome], classes=training.classes)


def _are_the_same(training: Cases, test: Cases) -> bool:
    """A few categories can repeat a whole table by chance, if their counts don't."""
    return training.n_rows == test.n_rows and all(
        np.array_equal(ours, theirs)  # type: ignore[arg-type]
        for ours, theirs in [
            (training.weighting.frequency, test.weighting.frequency),
            *((values, test.columns.get(name)) for name, values in training.columns.items()),
        ]
    )


def _check_clusters_apart(name: str, *sides: tuple[Table, Cases]) -> None:
    ours, theirs = (
        {
            label_key(label)
            for label in select_columns(as_table(table), [name], as_labels=[name])[name]
            .iloc[cases.source_rows]
            .unique()
        }
        for table, cases in sides
    )
    if shared := sorted(ours & theirs):
        raise InputError(
            f"Both tables hold {counted(len(shared), 'cluster')} of {name!r} "
            f"({listed(shared, most=3)}), so the test cases aren't new; keep each cluster in one "
            "table, or rename them if they are different."
        )
