"""How often tests of curves reject a true null at the 5% level, and the power of planned sizes."""

import math
import sys

import numpy as np

import rocwise as rw
from simulations._scores import Design, shift_for

RUNS = 4000
RESAMPLING_RUNS = 1500
LEAST, MOST = 0.035, 0.065
AUC = 0.75

PLAIN, SAMPLED = Design(150), Design(300, sampled=True)
CLUSTERED, EVERYTHING = Design(50, clustered=True), Design(50, True, sampled=True, repeated=True)


def two_curves(*, paired=True, **options):
    def pvalue(design, generator):
        a, b = design.curves(generator, [AUC - options.get("margin", 0), AUC])
        b = b if paired else design.curves(generator, [AUC])[0]
        return rw.compare(a, b, paired=paired, n_resamples=199, rng=generator, **options).pvalue

    return pvalue


def four_curves(design, generator):
    return rw.compare_all(design.curves(generator, [AUC] * 4), paired=True).omnibus.pvalue


VENKATRAMAN, UNPAIRED = {"method": "venkatraman"}, {"paired": False}
# Test, design and runs. Every row but those in NO_TARGET must lie between LEAST and MOST.
ROWS = {
    "paired DeLong, 150 cases": (two_curves(), PLAIN, RUNS),
    "unpaired DeLong, 150 cases each": (two_curves(**UNPAIRED), PLAIN, RUNS),
    "paired DeLong, sampling weights": (two_curves(), SAMPLED, RUNS),
    "paired DeLong, 50 clusters ignored": (two_curves(), Design(50, True, ignored=True), RUNS),
    "paired DeLong, 20 clusters": (two_curves(), Design(20, True), RUNS),
    "paired DeLong, 50 clusters": (two_curves(), CLUSTERED, RUNS),
    "paired DeLong, 50 clusters of one class each": (two_curves(), Design(50, True, True), RUNS),
    "paired DeLong, 50 clusters and both weights": (two_curves(), EVERYTHING, RUNS),
    "unpaired DeLong, 50 clusters and both weights": (two_curves(**UNPAIRED), EVERYTHING, RUNS),
    "non-inferiority at its margin, 50 clusters": (two_curves(margin=0.05), CLUSTERED, RUNS),
    "omnibus of four, 50 clusters": (four_curves, CLUSTERED, RESAMPLING_RUNS),
    "bootstrap, 50 clusters and both weights": (
        two_curves(method="bootstrap"),
        EVERYTHING,
        RESAMPLING_RUNS,
    ),
    "bootstrap of a partial AUC, 50 clusters": (
        two_curves(fpr=(0, 0.3)),
        CLUSTERED,
        RESAMPLING_RUNS,
    ),
    "paired Venkatraman, five-point scores": (
        two_curves(**VENKATRAMAN),
        Design(150, levels=5),
        RESAMPLING_RUNS,
    ),
    "paired Venkatraman, 50 clusters and both weights": (
        two_curves(**VENKATRAMAN),
        EVERYTHING,
        RESAMPLING_RUNS,
    ),
    "unpaired Venkatraman, 50 clusters and both weights": (
        two_curves(**VENKATRAMAN, **UNPAIRED),
        EVERYTHING,
        RESAMPLING_RUNS,
    ),
}
NO_TARGET = {
    "paired DeLong, 50 clusters ignored",
    "paired DeLong, 20 clusters",
    "paired Venkatraman, five-point scores",
}


def sizes() -> bool:
    print("| test | runs | rejected |\n|---|---|---|")
    is_met = True
    for seed, (name, (pvalue, design, runs)) in enumerate(ROWS.items()):
        generator = np.random.default_rng([4, seed])
        size = np.mean([pvalue(design, generator) <= 0.05 for _ in range(runs)])
        print(f"| {name} | {runs:,} | {size:.3f} |", flush=True)
        is_met &= name in NO_TARGET or LEAST <= size <= MOST
    return is_met


def planned_power() -> bool:
    print("\n| planned for a power of 0.8 | Obuchowski: cases a class | power | DeLong | power |")
    print("|---|---|---|---|---|")
    generator, is_met = np.random.default_rng(5), True
    for auc, reference, correlation in [(0.8, 0.7, 0.5), (0.9, 0.85, 0.7), (0.85, 0.75, 0)]:
        row = f"| {auc} against {reference}, correlation {correlation} |"
        for method in ("obuchowski", "delong"):
            plan = rw.power(auc, reference, correlation=correlation, power=0.8, method=method)
            n = math.ceil(plan.n_positive)
            runs = range(RESAMPLING_RUNS)
            power = np.mean([is_found(generator, n, auc, reference, correlation) for _ in runs])
            row += f" {n} | {power:.3f} |"
            is_met &= power >= 0.77 and (method == "obuchowski" or power <= 0.84)
        print(row, flush=True)
    return is_met


def is_found(generator, n: int, auc: float, reference: float, correlation: float) -> bool:
    y = np.arange(2 * n) < n
    first, other = generator.standard_normal((2, 2 * n))
    second = correlation * first + math.sqrt(1 - correlation**2) * other
    a, b = rw.roc(y, first + y * shift_for(auc)), rw.roc(y, second + y * shift_for(reference))
    return rw.compare(a, b, paired=True).pvalue <= 0.05


def main() -> int:
    return 0 if all([sizes(), planned_power()]) else 1


if __name__ == "__main__":
    sys.exit(main())
