"""Tables of estimates with their intervals."""

from collections.abc import Mapping

import pandas as pd

from rocwise.core.results import Comparison, Estimate
from rocwise.reporting.wording import fixed, p_equals, significant, with_interval, with_span

METRIC_NAMES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity (hit rate)",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "ppv_at_prevalence": "Positive predictive value at the target prevalence",
    "npv_at_prevalence": "Negative predictive value at the target prevalence",
    "false_positive_rate": "False-positive rate",
    "false_negative_rate": "False-negative rate",
    "accuracy": "Accuracy",
    "baseline_accuracy": "Accuracy of always naming the largest class",
    "balanced_accuracy": "Balanced accuracy",
    "youden": "Youden's J",
    "f1": "F1 score",
    "mcc": "Matthews correlation",
    "kappa": "Cohen's kappa",
    "positive_likelihood_ratio": "Positive likelihood ratio",
    "negative_likelihood_ratio": "Negative likelihood ratio",
    "diagnostic_odds_ratio": "Diagnostic odds ratio",
    "dprime": "d′",
    "criterion": "Criterion c",
    "prevalence": "Prevalence",
    "intercept": "Calibration intercept",
    "joint_intercept": "Recalibration intercept",
    "slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "observed_expected": "Observed / expected",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
    "log_loss": "Log loss",
}


def estimate_cell(estimate: Estimate | None) -> str:
    """``value (low to high)``, or nothing."""
    return "" if estimate is None else with_span(estimate.value, estimate.low, estimate.high)


def estimate_cells(table: pd.DataFrame) -> list[str]:
    """Each row of a table of estimates as ``value (low to high)``, or with the reason for a gap."""
    cells = []
    for value, low, high, note in table[["value", "low", "high", "note"]].to_numpy():
        cell = with_span(value, low, high, 3 if abs(value) < 10 else 1)
        cells.append(cell if not note else note if pd.isna(value) else f"{cell}; {note}")
    return cells


def stacked(tables: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    """Indexed tables as one flat one, with a first column `name` that tells them apart."""
    return pd.concat(tables, names=[name]).reset_index()


def test_words(test: Comparison) -> str:
    """A test for running text: its difference, if it has one, its statistic and its p-value."""
    statistic = fixed(test.statistic, 2)
    if test.df is None:
        words = f"{'statistic' if test.difference is None else 'z'} = {statistic}"
    else:
        df = f"{test.df:,.0f}" if float(test.df).is_integer() else significant(test.df)
        words = f"{'statistic' if test.difference is None else 't'} = {statistic} on {df} df"
    words = f"{words}, {p_equals(test.pvalue)}"
    return words if test.difference is None else f"{with_interval(test.difference)}, {words}"
