"""A model's fields as plain JSON values, and back. Only the types declared here are ever built.

Faults in a record surface as `ValueError`, `KeyError` or `TypeError`.
"""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from rocwise.core.types import FloatArray
from rocwise.decisions.rule import Rule
from rocwise.models.design import Design
from rocwise.models.formula.records import read_array
from rocwise.models.glm import Glm
from rocwise.models.links import LINKS
from rocwise.models.multinomial import MultinomialModel

Model = Glm | MultinomialModel

_KINDS: dict[str, type[Model]] = {"glm": Glm, "multinomial": MultinomialModel}
_ROWS = "data"  # the one field that holds rows


def model_record(model: Model) -> dict[str, Any]:
    """Every field of a model but its rows."""
    kind = next(name for name, kind in _KINDS.items() if isinstance(model, kind))
    return {"kind": kind, **_plain(model)}


def read_model(record: Mapping[str, Any]) -> Model:
    """The model that `model_record` described."""
    model: Model = _read(record, _KINDS[record["kind"]])
    n_columns, width = len(model.design.column_names), len(model.parameters) // model.n_equations
    read_array(model.basis.centre, n_columns)
    read_array(model.basis.transform, n_columns, width)
    read_array(model.parameters, width * model.n_equations)
    read_array(model.parameter_covariance, model.n_parameters, model.n_parameters)
    read_array(model.class_weights, len(set(model.classes)))
    if (
        model.link not in LINKS
        or model.likelihood.n_classes != len(model.classes)
        or list(model.smooths) != [smooth.name for smooth in model.design.smooths]
        or not set(model.unmeasured) <= set(range(n_columns * model.n_equations))
    ):
        raise ValueError("its parts don't belong together")
    return model


def rule_record(rule: Rule) -> dict[str, Any]:
    """A rule; JSON has no infinity, so that is written as text."""
    threshold = float(rule.threshold)
    return {
        "threshold": threshold if math.isfinite(threshold) else str(threshold),
        "direction": rule.direction,
        "description": rule.description,
    }


def read_rule(record: Mapping[str, Any]) -> Rule:
    """The rule that `rule_record` described."""
    return Rule(float(record["threshold"]), record["direction"], _read(record["description"], str))


def _plain(value: Any) -> Any:
    if isinstance(value, Design):
        return value.to_dict()
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.name != _ROWS]
        return {name: _plain(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _read(value: Any, kind: Any) -> Any:
    if kind is Design:
        return Design.from_dict(value)
    if kind == FloatArray:
        return read_array(value, *np.shape(value))
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = get_type_hints(kind)
        names = [field.name for field in fields(kind) if field.name != _ROWS]
        return kind(**{name: _read(value[name], kinds[name]) for name in names})
    if get_origin(kind) is dict:
        return {key: _read(item, get_args(kind)[1]) for key, item in _read(value, dict).items()}
    if get_origin(kind) is tuple:
        return tuple(_read(item, get_args(kind)[0]) for item in _read(value, list))
    allowed = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    if type(value) not in allowed and not (type(value) is int and float in allowed):
        raise TypeError(f"a {type(value).__name__} stands where it can't")
    return value
