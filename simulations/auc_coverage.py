"""How often 95% intervals for a curve hold the true value."""

import itertools
import sys
import warnings

import numpy as np
from scipy import integrate, special

import rocwise as rw
from simulations._scores import Design, shift_for

RUNS = 4000
BOOTSTRAP_RUNS = 1000
SIZES = [(10, 10), (20, 20), (20, 80), (10, 200), (50, 50), (100, 400)]
AUCS = [0.6, 0.8, 0.9, 0.95]
LEAST, MOST_ON_AVERAGE = 0.92, 0.965
DESIGNS = {
    "20 clusters": Design(20, clustered=True),
    "50 clusters": Design(50, clustered=True),
    "50 clusters, ignored": Design(50, clustered=True, ignored=True),
    "50 clusters of one class each": Design(50, clustered=True, pure=True),
    "sampling weights, about 230 cases": Design(300, sampled=True),
    "50 clusters and both kinds of weight": Design(50, True, sampled=True, repeated=True),
}


def covers(estimate: rw.Estimate, truth: float) -> bool:
    return estimate.low <= truth <= estimate.high


def binormal_sample(generator, n_positive, n_negative, auc, signal_sd=1.0) -> rw.Curve:
    y = np.arange(n_positive + n_negative) < n_positive
    noise = generator.standard_normal(len(y))
    return rw.roc(y, np.where(y, shift_for(auc, signal_sd) + signal_sd * noise, noise))


def coverage(curves, truth: float) -> np.ndarray:
    """Of the default interval, and of DeLong's."""
    hits = [[covers(c.auc_interval(m), truth) for m in ("auto", "delong")] for c in curves]
    return np.mean(hits, axis=0)


def grid() -> bool:
    print("| positives, negatives | auto: least | auto: mean | DeLong: least | DeLong: mean |")
    print("|---|---|---|---|---|")
    table = []
    for seed, sizes in enumerate(SIZES):
        generator = np.random.default_rng([1, seed])
        table.append(
            [
                coverage((binormal_sample(generator, *sizes, auc, sd) for _ in range(RUNS)), auc)
                for auc, sd in itertools.product(AUCS, [1, 2])
            ]
        )
        summarise(f"{sizes[0]}, {sizes[1]}", np.array(table[-1]))
    cells = np.concatenate(table)
    summarise(f"all {len(cells)} cells", cells)
    print(f"\nDeLong is under {LEAST} in {np.sum(cells[:, 1] < LEAST)} cells.\n")
    return cells[:, 0].min() >= LEAST and cells[:, 0].mean() <= MOST_ON_AVERAGE


def summarise(name: str, cells: np.ndarray) -> None:
    figures = " | ".join(f"{method.min():.3f} | {method.mean():.3f}" for method in cells.T)
    print(f"| {name} | {figures} |", flush=True)


def designs() -> bool:
    print("| design | auto, AUC 0.75 | DeLong | auto, AUC 0.9 | DeLong |\n|---|---|---|---|---|")
    is_met = True
    for seed, (name, design) in enumerate(DESIGNS.items()):
        generator = np.random.default_rng([2, seed])
        rates = [
            coverage((design.curves(generator, [auc])[0] for _ in range(RUNS // 2)), auc)
            for auc in (0.75, 0.9)
        ]
        print(f"| {name} | {' | '.join(f'{rate:.3f}' for rate in np.ravel(rates))} |", flush=True)
        is_met &= design.ignored or min(auto for auto, _ in rates) >= LEAST
    return is_met


def bootstraps() -> None:
    """These have no target: they show what the bootstrap gives at a moderate size."""
    shift, generator = shift_for(0.8), np.random.default_rng(3)

    def hit_rate(fpr):
        return special.ndtr(shift + special.ndtri(fpr))

    def precision(recall):
        return 0.4 * recall / (0.4 * recall + 0.6 * special.ndtr(special.ndtri(recall) - shift))

    truths = {
        "AUC, percentile": 0.8,
        "AUC, BCa": 0.8,
        "partial AUC, false-positive rate to 0.2": integrate.quad(hit_rate, 0, 0.2)[0],
        "sensitivity at specificity 0.9": hit_rate(0.1),
        "average precision": integrate.quad(precision, 0, 1)[0],
    }
    options, hits = {"n_resamples": 500, "rng": generator}, []
    for _ in range(BOOTSTRAP_RUNS):
        (curve,) = Design(150).curves(generator, [0.8])
        estimates = [
            curve.auc_interval("bootstrap", **options),
            curve.auc_interval("bca", **options),
            curve.partial_auc_interval(fpr=(0, 0.2), **options),
            curve.interval_at("sensitivity", specificity=0.9, **options),
            curve.precision_recall().interval(**options),
        ]
        hits.append([*map(covers, estimates, truths.values())])
    print("\n| bootstrap interval, 150 cases | coverage |\n|---|---|")
    for name, rate in zip(truths, np.mean(hits, axis=0), strict=True):
        print(f"| {name} | {rate:.3f} |")


def main() -> int:
    warnings.filterwarnings("ignore", ".*zero variance by DeLong", rw.RocwiseWarning)
    met = [grid(), designs()]
    bootstraps()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
