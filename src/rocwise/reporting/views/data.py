"""Results as strict JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from rocwise.core.results import Comparison, Estimate


def plain(value: object) -> object:
    """Lists, dicts and scalars only. JSON has no NaN or infinity: they become null and text."""
    if isinstance(value, Estimate | Comparison):
        value = asdict(value)
    elif isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, np.ndarray | np.generic | pd.Series):
        value = value.tolist()

    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value is pd.NA:
        return None
    return value if isinstance(value, str | int | float | None) else str(value)


def records(table: pd.DataFrame | None) -> pd.DataFrame | None:
    """A table with its index as columns, since `plain` keeps only those."""
    return None if table is None else table.reset_index()


def to_json(value: object) -> str:
    """Indented JSON text."""
    return json.dumps(plain(value), indent=2, allow_nan=False)
