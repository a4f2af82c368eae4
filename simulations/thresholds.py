"""Coverage of the 95% intervals for confusion metrics, net benefit, calibration and a threshold."""

import math
import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

import rocwise as rw

TARGET = 0.92
N_SAMPLES = 1000
THRESHOLD = 0.3
METRICS = [
    "sensitivity",
    "ppv",
    "youden",
    "positive_likelihood_ratio",
    "diagnostic_odds_ratio",
    "dprime",
    "f1",
    "mcc",
]
CALIBRATION = ["intercept", "slope", "observed_expected", "brier", "scaled_brier", "log_loss"]
SCENARIOS = {
    "80 cases": {"n": 80},
    "400 cases, rare": {"n": 400, "centre": -3.2},
    "400 weighted": {"n": 400, "weighted": True},
    "40 clusters of 10": {"n": 400, "cluster_size": 10},
}


def draw(rng, n, centre=-0.7, weighted=False, cluster_size=1):
    """A risk model that omits one cause. Clusters share that cause and half the risk's variance."""
    cluster = np.arange(n) // cluster_size
    shared, omitted = rng.normal(size=(2, cluster[-1] + 1))[:, cluster]
    log_odds = centre + shared + rng.normal(size=n)
    y = rng.random(n) < expit(log_odds + 0.8 * omitted)
    design = {"cluster": cluster} if cluster_size > 1 else {}
    if weighted:  # positives and high risks are sampled more often
        chance = 0.25 + 0.35 * y + 0.4 * expit(log_odds)
        kept = rng.random(n) < chance
        y, log_odds, design = y[kept], log_odds[kept], {"sampling_weights": 1 / chance[kept]}
    return y, expit(log_odds), design


def intervals(y, risk, design):
    table, calibration = rw.roc(y, risk, **design).at(THRESHOLD), rw.calibration(y, risk, **design)
    found = {name: table.interval(name) for name in METRICS} | {"ppv_at(0.05)": table.ppv_at(0.05)}
    found |= {name: getattr(calibration, name) for name in CALIBRATION}
    rows = {name: (each.value, each.low, each.high) for name, each in found.items()}
    benefit = rw.net_benefit(y, risk, thresholds=THRESHOLD, **design).to_frame()
    rows["net_benefit"] = tuple(benefit.loc[0, ["net_benefit", "low", "high"]])
    return pd.DataFrame(rows, index=["value", "low", "high"])


def coverage(rng, n, **options):
    """An interval that is NaN counts as a miss."""
    truth = intervals(*draw(rng, 4_000_000, options.get("centre", -0.7))).loc["value"]
    drawn = 2 * n if options.get("weighted") else n  # about half are kept
    samples = (intervals(*draw(rng, drawn, **options)) for _ in range(N_SAMPLES))
    return sum((s.loc["low"] <= truth) & (truth <= s.loc["high"]) for s in samples) / N_SAMPLES


def threshold_coverage(rng, truth, method, **options):
    """A normal marker with d′ = 1.5, in 60 positive and 90 negative cases."""
    y, n_samples, covered = np.arange(150) < 60, 400, 0
    for _ in range(n_samples):
        cut = rw.best_threshold(rw.roc(y, rng.normal(1.5 * y)), method, **options)
        found = cut.bootstrap(n_resamples=399, rng=rng)
        covered += found.low <= truth <= found.high
    return covered / n_samples


def show(table):
    print("| interval | " + " | ".join(table.columns) + " |")
    print("|---" * (table.shape[1] + 1) + "|")
    for name, row in table.iterrows():
        print(f"| {name} | " + " | ".join(f"{share:.3f}" for share in row) + " |")
    print()
    return bool((table >= TARGET).all(axis=None))


def main():
    warnings.simplefilter("error")
    rng = np.random.default_rng(7)
    metrics = pd.DataFrame({name: coverage(rng, **options) for name, options in SCENARIOS.items()})
    costs = {"cost_fp": 1, "cost_fn": 3, "prevalence": 0.4}
    thresholds = {
        "youden": threshold_coverage(rng, 0.75, "youden"),
        "cost": threshold_coverage(rng, 0.75 - math.log(2) / 1.5, "cost", **costs),
    }
    for rate in (0.9, 0.99):
        found = threshold_coverage(rng, 1.5 - ndtri(rate), "sensitivity", at_least=rate)
        thresholds[f"sensitivity of {rate}"] = found
    met = [show(metrics), show(pd.DataFrame({"150 cases": thresholds}))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
