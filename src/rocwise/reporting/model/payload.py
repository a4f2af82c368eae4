"""The report's numbers, for JSON."""

from rocwise.curves.binormal import dprime_from_auc
from rocwise.reporting.model.findings import Binary, Findings, Multiclass, Reduced
from rocwise.reporting.model.regression import coefficient_frame
from rocwise.reporting.model.summary import cautions
from rocwise.reporting.parts.classification import confusion_data
from rocwise.reporting.parts.verdict import auc_label
from rocwise.reporting.views.data import records


def payload(found: Findings) -> dict[str, object]:
    """Figures are out of sample unless their key says "apparent"."""
    model, scheme, performance = found.model, found.scheme, found.performance
    fit = ("formula", "link", "firth", "loglik", "deviance", "null_deviance", "aic", "bic")
    plan = ("method", "label", "seed", "n_folds", "n_repeats", "test_size", "n_resamples")
    return {
        **found.sample.to_dict(),
        **{name: getattr(model, name) for name in (*fit, "pseudo_r2")},
        "events_per_parameter": found.events_per_parameter,
        "coefficients": coefficient_frame(found),
        "term_tests": records(found.effects.term_tests),
        "marginal_effects": records(found.effects.marginal_effects),
        "smooths": {name: smooth.edf for name, smooth in model.smooths.items()},
        "auc": found.auc,
        "auc_label": auc_label(found.auc.value),
        "apparent_auc": found.apparent_auc,
        "validation": {name: getattr(scheme, name) for name in plan}
        | {
            "remedies": found.remedies,
            "optimism": records(found.optimism),
            "test_set": found.test_sample and found.test_sample.to_dict(),
        },
        **_performance(performance, found.level),
        "reduced": found.reduced and _reduced(found.reduced),
        "classifiers": found.ranking and records(found.ranking.to_frame()),
        "subgroups": found.subgroups
        and records(found.subgroups.to_frame().rename_axis(["group", "metric"])),
        "notes": [*cautions(found), *found.warnings],
    }


def _performance(found: Binary | Multiclass, level: float) -> dict[str, object]:
    return _binary(found, level) if isinstance(found, Binary) else _multiclass(found, level)


def _binary(binary: Binary, level: float) -> dict[str, object]:
    cut = binary.cut
    return {
        "apparent_curve": {
            "auc": binary.apparent_delong,
            "n_thresholds": binary.n_thresholds,
            "mean_dprime": binary.mean_dprime,
            "dprime_from_auc": dprime_from_auc(binary.curve.auc),
        },
        "threshold": {
            "value": cut.threshold,
            "rule": cut.policy.description,
            "ties": cut.ties,
            "interval": binary.cut_interval,
        },
        "confusion": confusion_data(binary.confusion, level, binary.prevalence),
        "apparent_confusion": confusion_data(cut.confusion, level, binary.prevalence),
        "calibration": binary.calibration and binary.calibration.to_frame().to_dict("index"),
        "net_benefit": binary.net_benefit and binary.net_benefit.to_frame(),
    }


def _multiclass(found: Multiclass, level: float) -> dict[str, object]:
    matrix = found.confusion
    return {
        "class_aucs": found.aucs,
        "confusion": {
            "counts": matrix.counts,
            "metrics": matrix.summary(confidence_level=level).to_dict("index"),
            "per_class": records(matrix.per_class(confidence_level=level)),
        },
        "calibration": {
            label: one.to_frame().to_dict("index") for label, one in found.calibrations.items()
        },
    }


def _reduced(reduced: Reduced) -> dict[str, object]:
    return {
        "formula": reduced.model.formula,
        "test": reduced.test,
        "auc": reduced.auc,
        "auc_difference": reduced.difference,
        "apparent_auc": reduced.apparent_auc,
        "apparent_auc_interval": reduced.apparent_delong,
        "apparent_auc_difference": reduced.apparent_difference,
    }
