"""Reading a file of trials without mistaking its ids for quantities."""

import io
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from rocwise.core.columns import find_column
from rocwise.core.labels import label_key
from rocwise.tables.read import read_table


def read_trials(file: Path, columns: list[str], ids: str | None, **reading: Any) -> pd.DataFrame:
    """Read `columns`, keeping the `ids` as typed: participants 1.1 and 1.10 are two people."""
    piped = sys.stdin.buffer.read() if str(file) == "-" else None

    def read(**options: Any) -> pd.DataFrame:
        source = file if piped is None else io.BytesIO(piped)
        return read_table(source, columns=columns, **options, **reading)

    table = read()
    if ids is None:
        return table
    position = find_column(ids, table.columns)
    numbers = table.iloc[:, position].dropna().sort_values()
    if numbers.dtype.kind not in "iuf":
        return table
    cells = read(verbatim=True)
    typed = cells.iloc[:, find_column(ids, cells.columns)].loc[numbers.index]
    if typed.dtype.kind == "O":
        typed = typed.str.strip()
        is_first = ~typed.duplicated()
        if not numbers[is_first].map(label_key).eq(typed[is_first]).all():
            in_order = pd.CategoricalDtype(typed[is_first].tolist())
            table.isetitem(position, typed.reindex(table.index).astype(in_order).array)
    return table
