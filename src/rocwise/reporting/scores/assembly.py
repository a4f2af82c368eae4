"""Measured curves arranged as a document."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from rocwise import plot
from rocwise.core.results import Comparison
from rocwise.curves.path import RocPath
from rocwise.reporting.blocks import Block, Facts, Figure, Note, Paragraph, Section
from rocwise.reporting.document import Document
from rocwise.reporting.parts import classification, figures
from rocwise.reporting.parts.citations import methods_section
from rocwise.reporting.parts.estimates import test_words
from rocwise.reporting.parts.sample import Sample
from rocwise.reporting.parts.software import versions
from rocwise.reporting.parts.verdict import auc_label, reading
from rocwise.reporting.scores import tables
from rocwise.reporting.scores.measuring import AUC, Difference, Marker
from rocwise.reporting.scores.methods import methods
from rocwise.reporting.scores.request import Request
from rocwise.reporting.wording import with_interval

# Past so many curves, each no longer gets figures of its own.
MOST_IN_DETAIL = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """Everything that was measured."""

    request: Request
    sample: Sample
    markers: Sequence[Marker]
    differences: Sequence[Difference]
    omnibus: Comparison | None
    warnings: Sequence[str]


def assemble(found: Findings, source: str | None) -> Document:
    """The page, the summary and the JSON."""
    markers, level = found.markers, found.request.confidence_level
    facts, results = Facts(found.sample.facts()), _results(found)
    sections = [
        Section("Summary", [*_reading(markers), *results, *map(Note, found.warnings)]),
        Section("Data", [facts]),
        Section("Curves", _curves(found)),
        Section("Thresholds", _thresholds(found)),
    ]
    if len(markers) <= MOST_IN_DETAIL:
        sections += [_detail(marker, number) for number, marker in enumerate(markers, start=1)]
    text = methods(found.sample, markers, found.differences, found.omnibus, found.request)
    return Document(
        title=f"ROC analysis of {found.sample.outcome}",
        subtitle=source or "",
        sections=[*sections, methods_section([text])],
        summary=[facts, *results, tables.threshold_table(markers, level, is_brief=True)],
        data={
            **found.sample.to_dict(),
            "curves": [_curve_data(marker, found.request) for marker in markers],
            "comparisons": [
                {"a": one.a, "b": one.b, "measure": one.measure, **asdict(one.test)}
                | {"pvalue_holm": one.pvalue_holm}
                for one in found.differences
            ],
            "omnibus": found.omnibus,
            "notes": found.warnings,
            "seed": found.request.seed,
            "versions": versions(),
        },
    )


def _reading(markers: Sequence[Marker]) -> list[Block]:
    best = max(markers, key=lambda marker: marker.estimates[AUC].value)
    auc, name = best.estimates[AUC], best.scored.name
    opening = f"The AUC of {name} is" if len(markers) == 1 else f"The largest AUC, of {name}, is"
    return [Paragraph(f"{opening} {with_interval(auc)}. {reading(auc, 'it')}")]


def _results(found: Findings) -> list[Block]:
    markers, level = found.markers, found.request.confidence_level
    blocks: list[Block] = [tables.auc_table(markers, level)]
    if len(markers[0].estimates) > 1:
        blocks.append(tables.measure_table(markers, level))
    if found.omnibus is not None:
        words = f"The test that all the AUCs are equal ({found.omnibus.method})"
        blocks.append(Paragraph(f"{words}: {test_words(found.omnibus)}."))
    if found.differences:
        blocks.append(tables.difference_table(found.differences, level))
    return blocks


def _curves(found: Findings) -> list[Block]:
    request, markers = found.request, found.markers
    curves = {marker.scored.name: marker.scored.curve for marker in markers}
    bands = {one.scored.name: one.band for one in markers if one.band is not None}
    shaded = {"fpr": request.fpr} if request.fpr else {"tpr": request.tpr}
    caption = "The empirical ROC curves." if len(curves) > 1 else "The empirical ROC curve."
    caption += " Bands are pointwise." * request.band
    caption += " The partial area is shaded." * any(shaded.values())
    marks = {one.scored.name: one.cut.threshold for one in markers if len(markers) <= 2}
    drawings = [("roc", caption, partial(plot.roc, curves, band=bands, thresholds=marks, **shaded))]
    smoothed: dict[str, RocPath] = {m.scored.name: m.smoothed for m in markers if m.smoothed}
    if smoothed:
        drawings.append(("smoothed", f"Smoothed ({request.smooth}).", partial(plot.roc, smoothed)))
    if request.precision_recall:
        caption = "Precision against recall, which depends on this sample's prevalence."
        drawings.append(("precision-recall", caption, partial(plot.precision_recall, curves)))
    if request.det:
        caption = "The detection error trade-off, on axes where a binormal curve is straight."
        drawings.append(("det", caption, partial(plot.det, curves)))
    blocks: list[Block] = [Figure(*drawing, figures.SQUARE) for drawing in drawings]
    return [*blocks, tables.hull_table(markers)] if request.hull else blocks


def _thresholds(found: Findings) -> list[Block]:
    markers, request = found.markers, found.request
    counts = {marker.scored.name: marker.cut.confusion for marker in markers}
    caption = f"The {'' if request.policy.is_fixed else 'apparent '}confusion matrix."
    caption += " Counts are weighted." * ("sampling_weights" in found.sample.design)
    ties = [
        Note(f"For {marker.scored.name}, {len(marker.cut.ties):,} thresholds tie exactly.")
        for marker in markers
        if len(marker.cut.ties) > 1
    ]
    return [
        tables.threshold_table(markers, request.confidence_level),
        *ties,
        classification.counts_table("confusion", caption, counts),
        tables.metric_table(markers, request),
    ]


def _detail(marker: Marker, number: int) -> Section:
    scored, cut = marker.scored, marker.cut
    drawings = [
        figures.decision_space(scored.curve, cut.threshold, scored.score),
        *figures.against_threshold(scored.curve, cut.threshold, marker.mean_dprime),
    ]
    slider = classification.slider(
        scored.curve, cut.threshold, marker.cut_text, cut.confusion, score=scored.score
    )
    named = [replace(figure, name=f"score-{number}-{figure.name}") for figure in drawings]
    return Section(scored.name, [*named, slider])


def _curve_data(marker: Marker, request: Request) -> dict[str, object]:
    scored, cut, boot = marker.scored, marker.cut, marker.stability
    level = request.confidence_level
    return {
        "score": scored.score,
        "group": scored.group,
        "direction": scored.curve.direction,
        "auc": marker.estimates[AUC],
        "auc_label": auc_label(marker.estimates[AUC].value),
        "n_thresholds": marker.n_thresholds,
        "mean_dprime": marker.mean_dprime,
        "measures": {name: one for name, one in marker.estimates.items() if name != AUC},
        "threshold": {
            "value": cut.threshold,
            "rule": cut.policy.description,
            "ties": cut.ties,
            "interval": boot and {"low": boot.low, "high": boot.high},
        },
        "apparent_confusion": classification.confusion_data(
            cut.confusion, level, request.prevalence
        ),
        "out_of_bag": boot and boot.to_frame()["out_of_bag"].to_dict(),
        "band": marker.band,
        "hull": marker.hull,
    }
