"""How often `rw.validate`'s intervals cover the final model's performance on new cases.

Each study is drawn afresh and validated. The truth is that study's final model, measured on a
large new sample. To save time most use one repeat, and the bootstrap 15 resamples; those with
``n_repeats=None`` run the defaults. Run as ``python -m simulations.headline_interval``.
"""

import sys
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

import rocwise as rw
from rocwise.core.progress import track

TARGET = 0.92
NEW_CASES = 20_000


@dataclass(frozen=True)
class Study:
    """`n` cases with `p` normal predictors, the first shifted by `shift` in the positives."""

    name: str
    n: int
    p: int
    shift: float
    prevalence: float = 0.35
    kind: str = "plain"
    method: str = "cv"
    n_repeats: int | None = 1
    n_studies: int = 200
    in_full: bool = False  # measure the other intervals too

    def draw(self, n, rng, *, is_sample):
        """A table and its design. New cases are independent, and not oversampled."""
        y = rng.random(n) < self.prevalence
        x, design = rng.normal(size=(n, self.p)), {}
        if self.kind == "clusters" and is_sample:
            # Eight cases to a cluster, sharing half their variance and often their outcome.
            cluster = np.arange(n) // 8
            shared = rng.random(n // 8) < self.prevalence
            y = np.where(rng.random(n) < 0.6, shared[cluster], y)
            x = (x + rng.normal(size=(n // 8, self.p))[cluster]) / np.sqrt(2)
            design = {"cluster": cluster}
        if self.kind == "weights" and is_sample:
            # Those whose first predictor is high for their class are oversampled fourfold.
            x[:, 0] = np.abs(x[:, 0]) * np.where(rng.random(n) < 0.8, 1, -1)
            design = {"sampling_weights": np.where(x[:, 0] > 0, 1.0, 4.0)}
        x[:, 0] += self.shift * y
        if self.kind == "ties":
            x = (x > 0.3).astype(float)
        return pd.DataFrame(x).add_prefix("x").assign(y=y), design


STUDIES = [
    Study("Pure noise", 160, 15, 0, n_repeats=None, n_studies=300),
    Study("Pure noise", 160, 2, 0, in_full=True),
    Study("Weak signal", 160, 6, 0.5, in_full=True),
    # The hardest kind: the sign of the only coefficient is in doubt.
    Study("Faint signal", 1000, 1, 0.1, n_repeats=None, n_studies=300),
    Study("Strong signal", 160, 3, 1.5, in_full=True),
    Study("Near-perfect", 100, 2, 3.2),
    Study("Small sample", 40, 2, 1),
    Study("Large sample", 3000, 2, 0.8, in_full=True),
    Study("5% positive", 400, 3, 1, prevalence=0.05),
    Study("Two-valued predictors", 200, 3, 0.6, kind="ties", in_full=True),
    Study("30 clusters", 240, 3, 0.8, kind="clusters"),
    Study("Sampling weights", 300, 3, 0.8, kind="weights"),
    Study("Split, weak signal", 160, 6, 0.5, method="split", n_repeats=None, in_full=True),
    Study("Bootstrap, pure noise", 160, 15, 0, method="bootstrap"),
    Study("Bootstrap, strong signal", 160, 3, 1.5, method="bootstrap", in_full=True),
    Study("Overfitted signal", 160, 15, 0.9, n_repeats=None, n_studies=300),
]
COLUMNS = ["True AUC", "Apparent", "Estimate", "Width", "AUC"]
COLUMNS += ["Difference", "Sensitivity", "Specificity", "Slope", "Brier"]


def covers(estimate, truth):
    return np.nan if np.isnan(estimate.low) else float(estimate.low <= truth <= estimate.high)


def true_slope(y, logits):
    return rw.glm("y ~ x", {"y": y, "x": logits}).coefficients()["estimate"]["x"]


def one_study(study, new, rng):
    table, design = study.draw(study.n, rng, is_sample=True)
    options = {"n_resamples": 15} if study.method == "bootstrap" else {}
    options |= {"method": study.method, "n_repeats": study.n_repeats, "rng": rng, **design}
    try:
        result = rw.validate("y ~ .", table, **options)
    except rw.SeparationError:  # as its message advises
        result = rw.validate("y ~ .", table, firth=True, **options)
    risk = result.model.predict(new).to_numpy()
    curve = rw.roc(new["y"], risk)
    auc = result.auc
    found = [curve.auc, result.apparent_auc, auc.value, auc.high - auc.low, covers(auc, curve.auc)]
    if not study.in_full:
        return found + [np.nan] * 5
    reduced = result.with_formula("y ~ x0")
    true_gain = curve.auc - rw.roc(new["y"], reduced.model.predict(new)).auc
    rule = curve.at(result.threshold.threshold)
    return [
        *found,
        covers(rw.compare_validations(result, reduced).difference, true_gain),
        covers(result.confusion.interval("sensitivity"), rule.sensitivity),
        covers(result.confusion.interval("specificity"), rule.specificity),
        covers(result.calibration.slope, true_slope(new["y"], result.model.linear_predictor(new))),
        covers(result.calibration.brier, np.mean((new["y"] - risk) ** 2)),
    ]


def main():
    warnings.simplefilter("ignore", rw.RocwiseWarning)
    print("| Study | Cases | Predictors |", " | ".join(COLUMNS), "|")
    print("|---" * 13 + "|")
    missed = []
    for seed, study in enumerate(STUDIES):
        rng = np.random.default_rng(seed)
        # The large sample's truth must be known more finely than its interval is wide.
        new, _ = study.draw(max(NEW_CASES, 30 * study.n), rng, is_sample=False)
        runs = track(range(study.n_studies), study.name, total=study.n_studies)
        found = pd.DataFrame([one_study(study, new, rng) for _ in runs], columns=COLUMNS).mean()
        cells = [
            study.name,
            f"{study.n:,}",
            study.p,
            *(f"{value:.3f}".replace("nan", "–") for value in found),
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        if found["AUC"] < TARGET:
            missed.append(study.name)
    if missed:
        sys.exit(f"The AUC's interval covered less than {TARGET} in: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
