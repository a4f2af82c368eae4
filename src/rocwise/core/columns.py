"""Finding the columns a user names, and refusing those that can't be used."""

import difflib
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from rocwise.core.errors import InputError, listed
from rocwise.core.types import Table


def as_table(table: Table) -> pd.DataFrame:
    """A pandas view of a pandas, Polars or Arrow table, or of a dict of columns."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, Mapping):
        return pd.DataFrame(dict(table))
    import narwhals

    try:
        return pd.DataFrame(narwhals.from_native(table, eager_only=True).to_pandas())
    except TypeError:
        raise InputError(
            f"Expected a table such as a pandas DataFrame, not {type(table).__name__}; "
            "rw.read_table reads one from a file."
        ) from None


def find_column(name: str, available: Iterable[object]) -> int:
    """The position of the one column that `name` means."""
    names = [str(column) for column in available]
    matches = [position for position, column in enumerate(names) if column == name]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are called {name!r}; rename all but one.")
    if not matches:
        nearest = difflib.get_close_matches(name, names, n=1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"there are {listed(names)}."
        raise InputError(f"There is no column {name!r}; {hint}")
    return matches[0]


def select_columns(
    table: pd.DataFrame, names: Iterable[str], *, as_labels: Collection[str] = ()
) -> dict[str, pd.Series]:
    """The columns in use, under the names they were asked for by.

    `as_labels` names those the user has declared to be labels, whatever they look like.
    """
    return {name: table.iloc[:, find_column(name, table.columns)] for name in names}
