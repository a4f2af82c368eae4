"""Outcomes with their predicted probabilities, as they pass the gate."""

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError
from rocwise.core.gate import Rows, admit
from rocwise.core.labels import binary_labels
from rocwise.core.types import BoolArray, Column, FloatArray, Label, Missing
from rocwise.core.values import as_numbers


def admit_probabilities(
    y: Column, probability: Column, *, positive: Label | None, missing: Missing, **design: Column
) -> tuple[BoolArray, FloatArray, Rows]:
    """Which rows are positive, their probabilities, and the admitted rows."""
    rows = admit({"y": y, "probability": probability}, missing=missing, **design)
    labels = binary_labels(rows.columns["y"], positive=positive, name="y")
    return labels.is_positive, as_probabilities(rows.columns["probability"]), rows


def as_probabilities(values: pd.Series) -> FloatArray:
    """Read a column as numbers from 0 to 1."""
    array = as_numbers(values).astype(np.float64, copy=False)
    if (outside := (array < 0) | (array > 1)).any():
        at = int(outside.argmax())
        raise InputError(
            f"{values.name!r} must lie between 0 and 1, but row {values.index[at]} holds "
            f"{array[at]}; divide percentages by 100, or turn a marker into risks with rw.glm."
        )
    return array
