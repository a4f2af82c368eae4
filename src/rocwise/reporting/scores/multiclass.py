"""The report on scores for an outcome with more than two classes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from rocwise import plot
from rocwise.core.errors import InputError
from rocwise.core.gate import admit_table
from rocwise.core.labels import class_labels
from rocwise.core.types import Column
from rocwise.curves.multiclass import multiclass_auc_interval, one_vs_rest
from rocwise.metrics.estimates import estimate_table
from rocwise.reporting.blocks import Block, Facts, Figure, Note, Section, Table
from rocwise.reporting.document import Document
from rocwise.reporting.notes import collected_warnings
from rocwise.reporting.parts.citations import methods_section
from rocwise.reporting.parts.estimates import estimate_cell
from rocwise.reporting.parts.figures import SQUARE
from rocwise.reporting.parts.software import software_sentence, versions
from rocwise.reporting.scores.curves import sample_of
from rocwise.reporting.scores.methods import cited
from rocwise.reporting.scores.request import Request
from rocwise.reporting.wording import ci_name


def column_of(score: str) -> tuple[str, str]:
    """The class and the column of a score given as ``CLASS=COLUMN``, or named for its class."""
    label, _, column = score.partition("=")
    return label, column or label


def multiclass_report(
    table: pd.DataFrame,
    outcome: str,
    scores: Sequence[str],
    design: Mapping[str, Column],
    request: Request,
    source: str | None,
) -> Document:
    """Hand and Till's AUC, and each class against the rest if each has a score."""
    columns = dict(map(column_of, scores))
    if len(columns) < len(scores):
        raise InputError("Two scores are for the same class; give each class one.")
    with collected_warnings() as warnings:
        rows = admit_table(table, [outcome, *columns.values()], as_labels=[outcome], **design)
        y, weighting = rows.columns[outcome], rows.weighting
        given = {label: rows.columns[column] for label, column in columns.items()}
        weights: dict[str, Any] = {
            "frequency_weights": weighting.frequency,
            "sampling_weights": weighting.sampling,
            "cluster": weighting.cluster,
        }
        options = weights | request.resampling | {"method": request.bootstrap_method}
        is_single = len(given) == 1
        overall = multiclass_auc_interval(
            y, next(iter(given.values())) if is_single else given, **options
        )
        curves = {} if is_single else one_vs_rest(y, given, **weights)
        aucs = {
            label: curve.auc_interval(request.method, **request.resampling)
            for label, curve in curves.items()
        }
    codes, classes = class_labels(y)
    sample = sample_of(rows, outcome, classes, codes, design)
    estimates = {"All pairs of classes (Hand-Till)": overall}
    estimates |= {f"{label} against the rest": auc for label, auc in aucs.items()}
    heading = f"AUC ({ci_name(request.confidence_level)})"
    shown = {"": list(estimates), heading: list(map(estimate_cell, estimates.values()))}
    areas = Table(
        "auc", "The areas under the curves.", estimate_table(estimates).reset_index(), shown
    )
    blocks: list[Block] = [Facts(sample.facts()), areas]
    drawn = {str(label): curve for label, curve in curves.items()}
    figure = Figure("roc", "Each class against the rest.", partial(plot.roc, drawn), SQUARE)
    kinds = cited([auc.method for auc in aucs.values()])
    own = f" Each class's AUC against the rest has an interval by {kinds}."
    text = (
        f"{sample.description()} The AUC was averaged over the pairs of classes (Hand and Till, "
        f"2001), with a {overall.method} interval from {request.n_resamples:,} resamples (seed "
        f"{request.seed}).{own * bool(aucs)} {software_sentence()}"
    )
    return Document(
        title=f"ROC analysis of {outcome}",
        subtitle=source or "",
        sections=[
            Section("Summary", [*blocks, *map(Note, warnings), *[figure] * bool(curves)]),
            methods_section([text]),
        ],
        summary=blocks,
        data={
            **sample.to_dict(),
            "auc": overall,
            "curves": [
                {"class": label, "score": columns.get(str(label)), "auc": auc}
                for label, auc in aucs.items()
            ],
            "comparisons": [],
            "notes": warnings,
            "seed": request.seed,
            "versions": versions(),
        },
    )
