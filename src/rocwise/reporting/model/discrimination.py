"""The report's section on how well the model ranks cases."""

import math
from functools import partial

import pandas as pd

from rocwise import plot
from rocwise.core.results import Comparison
from rocwise.curves.binormal import dprime_from_auc
from rocwise.reporting.blocks import Block, Facts, Figure, Paragraph, Section, Table
from rocwise.reporting.model.findings import Binary, Findings, Multiclass, Reduced
from rocwise.reporting.parts import figures
from rocwise.reporting.parts.estimates import METRIC_NAMES, estimate_cell, test_words
from rocwise.reporting.parts.verdict import shown_label
from rocwise.reporting.wording import ci_name, fixed, pvalue, with_span
from rocwise.validation.ranking import Ranking

RISK = "Predicted risk"


def discrimination_section(found: Findings) -> Section:
    """The AUC, the curves, and the comparisons with other models."""
    performance = found.performance
    blocks: list[Block] = [_auc_table(found)]
    if found.reduced is not None:
        blocks += [Paragraph("The full against the reduced model:"), reduced_facts(found.reduced)]
    if isinstance(performance, Binary):
        blocks += _curves(performance, found.reduced)
    else:
        blocks += _class_curves(performance, found.level)
    if found.optimism is not None:
        blocks.append(_optimism_table(found.optimism))
    if found.ranking is not None:
        blocks.append(ranking_table(found.ranking, found.level))
    return Section("Discrimination", blocks)


def reduced_facts(reduced: Reduced) -> Facts:
    """The test that decides comes first."""
    method = reduced.test.method
    facts = {
        "Reduced model": reduced.model.formula,
        f"{method[0].upper()}{method[1:]} test": test_words(reduced.test),
    }
    if reduced.apparent_difference is not None:
        facts["Apparent gain in AUC"] = (
            f"{test_words(reduced.apparent_difference)}, by DeLong's test, which is too cautious "
            "for nested models"
        )
    if reduced.difference is not None:
        facts["Out-of-sample gain in AUC"] = test_words(reduced.difference)
    return Facts(facts)


def ranking_table(ranking: Ranking, level: float) -> Table:
    """Every classifier, best first."""
    frame, name = ranking.to_frame().reset_index(), ci_name(level)
    gaps: list[Comparison | None] = [ranking.differences.get(one) for one in ranking.aucs]
    shown = {
        "Classifier": list(ranking.aucs),
        f"AUC ({name})": list(map(estimate_cell, ranking.aucs.values())),
        f"Lead over {ranking.baseline}": [
            estimate_cell(gap.difference) if gap else "" for gap in gaps
        ],
        "p (Holm)": ["" if math.isnan(p) else pvalue(p) for p in frame["pvalue_holm"]],
    }
    caption = (
        f"Other classifiers on the same splits ({ranking.scheme.label}), with paired differences. "
        "The best of several is flattered by having been picked."
    )
    return Table("classifiers", caption, frame, shown)


def _auc_table(found: Findings) -> Table:
    performance, reduced = found.performance, found.reduced
    delong = performance.apparent_delong if isinstance(performance, Binary) else None
    models = {"Full" if reduced else "Model": (found.auc, found.apparent_auc, delong)}
    if reduced is not None:
        models["Reduced"] = (reduced.auc, reduced.apparent_auc, reduced.apparent_delong)
    rows = [
        (name, auc.value, auc.low, auc.high, apparent)
        + ((own.low, own.high) if own else (math.nan, math.nan))
        for name, (auc, apparent, own) in models.items()
    ]
    columns = ["model", "auc", "low", "high", "apparent_auc", "apparent_low", "apparent_high"]
    shown = {
        "": list(models),
        f"Out-of-sample AUC ({ci_name(found.level)})": [with_span(*row[1:4]) for row in rows],
        "In words": [shown_label(row[1]) for row in rows],
        "Apparent AUC": [with_span(*row[4:]) for row in rows],
    }
    kind = (
        "The area under the ROC curve" if isinstance(performance, Binary) else "Hand and Till's AUC"
    )
    caption = (
        f"{kind} on new cases ({found.scheme.label}), and on the cases that the model was fitted "
        "to (apparent), which tends to flatter it."
    ) + " Apparent intervals are DeLong's." * (delong is not None)
    return Table("auc", caption, pd.DataFrame(rows, columns=columns), shown)


def _curves(binary: Binary, reduced: Reduced | None) -> list[Block]:
    curve, threshold, mean = binary.curve, binary.cut.threshold, binary.mean_dprime
    curves = {"Full model" if reduced else "Model": curve}
    if reduced is not None and reduced.curve is not None:
        curves["Reduced model"] = reduced.curve
    words, theory = f"The apparent curve has {binary.n_thresholds:,} thresholds.", ""
    if math.isfinite(mean):
        words += (
            f" The mean of their finite d′ values is {fixed(mean)}, and the apparent AUC implies "
            f"a d′ of {fixed(dprime_from_auc(curve.auc))}."
        )
        theory = ", with the equal-variance normal curve of the mean d′"
    draw = partial(plot.roc, curves, dprime=mean if theory else None)
    return [
        Paragraph(words),
        figures.decision_space(curve, threshold, RISK),
        Figure("roc", f"The empirical ROC curve (apparent){theory}.", draw, figures.SQUARE),
        *figures.against_threshold(curve, threshold, mean),
    ]


def _class_curves(found: Multiclass, level: float) -> list[Block]:
    rows = [(label, auc.value, auc.low, auc.high) for label, auc in found.aucs.items()]
    shown = {
        "Class": list(map(str, found.aucs)),
        f"Out-of-sample AUC ({ci_name(level)})": list(map(estimate_cell, found.aucs.values())),
        "Apparent AUC": [fixed(curve.auc) for curve in found.curves.values()],
    }
    frame = pd.DataFrame(rows, columns=["class", "auc", "low", "high"])
    curves = {str(label): curve for label, curve in found.curves.items()}
    caption = "Each class's ROC curve against the rest (apparent)."
    return [
        Table("class-auc", "Each class against all the others.", frame, shown),
        Figure("roc", caption, partial(plot.roc, curves), figures.SQUARE),
    ]


def _optimism_table(optimism: pd.DataFrame) -> Table:
    frame = optimism.reset_index()
    shown = {"": [METRIC_NAMES[name] for name in frame["metric"]]}
    for column in ("apparent", "optimism", "corrected"):
        shown[column.capitalize()] = list(map(fixed, frame[column]))
    caption = (
        "Optimism: how much better a model does on its own resample than on the original cases."
    )
    return Table("optimism", caption, frame, shown)
