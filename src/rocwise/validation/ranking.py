"""Other classifiers beside the model, on the same splits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError
from rocwise.core.multiplicity import holm
from rocwise.core.results import Comparison, Estimate, Result
from rocwise.core.types import Table
from rocwise.validation.comparison import paired_difference
from rocwise.validation.estimators import EstimatorLearner
from rocwise.validation.folds import Run
from rocwise.validation.learners import Fitted
from rocwise.validation.result import Validation, remedy_counts
from rocwise.validation.scheme import Scheme
from rocwise.validation.validate import validate


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """Each classifier's out-of-sample AUC, best first, and its lead over the `baseline` model.

    `validation` is the baseline's. `remedies` counts the training sets that needed help.

    >>> import rocwise as rw
    >>> ranking = rw.compare_classifiers("vote ~ selfLR + age", rw.example("anes96"), against="lda")
    >>> sorted(ranking.aucs), list(ranking.differences)
    (['lda', 'logistic'], ['lda'])
    """

    baseline: str
    aucs: dict[str, Estimate]
    differences: dict[str, Comparison]
    remedies: dict[str, dict[str, int]]
    scheme: Scheme
    validation: Validation

    def to_frame(self) -> pd.DataFrame:
        """A row for each classifier. `difference` is its AUC minus the baseline's."""
        rows = []
        for name, auc in self.aucs.items():
            row = [auc.value, auc.low, auc.high, *[np.nan] * 4]
            if (test := self.differences.get(name)) and (gap := test.difference):
                row[3:] = [gap.value, gap.low, gap.high, test.pvalue]
            rows.append(row)
        columns = [
            "auc",
            "low",
            "high",
            "difference",
            "difference_low",
            "difference_high",
            "pvalue",
        ]
        table = pd.DataFrame(rows, pd.Index(list(self.aucs), name="classifier"), columns)
        return table.assign(pvalue_holm=holm(table["pvalue"].to_numpy()))

    def _headline(self) -> str:
        return ", ".join(f"{name} {auc.value:.3f}" for name, auc in self.aucs.items())


def compare_classifiers(formula: str, table: Table, *, against: Any, **options: Any) -> Ranking:
    """Validate a model and other classifiers on the same splits, and rank them by AUC.

    `against` is a list, or a dict by name, of scikit-learn classifiers or of the names "lda",
    "qda", "mixture", "tree", "forest", "boosting", "svm" and "mlp". The `options` are those of
    `validate`. The best of many is flattered by having been picked: validate it on new cases.

    >>> import rocwise as rw
    >>> rw.compare_classifiers("vote ~ age + selfLR", rw.example("anes96"), against=["tree"])
    Ranking(logistic 0.8..., tree 0.8...)
    """
    return rank_classifiers(validate(formula, table, **options), against)


def rank_classifiers(validation: Validation, against: Any) -> Ranking:
    """`compare_classifiers` for a finished validation.

    After a bootstrap, every classifier is judged by the accompanying cross-validation.
    """
    base, level = validation.run, validation.auc.confidence_level
    scheme, baseline = base.scheme, base.learner.name
    if scheme.method == "bootstrap":
        scheme = replace(scheme, method="cv", n_resamples=None)
    aucs = {baseline: base.mean_area().estimate(level)}
    differences, remedies = {}, {baseline: dict(remedy_counts(base))}
    for name, learner in _learners(against, base).items():
        # Only a test set is scored by the model of all the cases.
        is_needed = scheme.method == "test"
        final = Fitted.final(learner.fit(base.sample.given)) if is_needed else base.final
        run = Run.of(scheme, learner, final, base.sample, base.tested, base.parts)
        aucs[name] = run.mean_area().estimate(level)
        differences[name] = paired_difference(run, base, level)
        remedies[name] = dict(remedy_counts(run))
    ranked = dict(sorted(aucs.items(), key=lambda item: -item[1].value))
    return Ranking(baseline, ranked, differences, remedies, scheme, validation)


def _learners(against: Any, base: Run) -> dict[str, EstimatorLearner]:
    """Check them all before any is fitted, and give each a name of its own."""
    if isinstance(against, Mapping):
        given = [(str(name), estimator) for name, estimator in against.items()]
    else:
        is_one = isinstance(against, str) or hasattr(against, "fit")
        items = against if isinstance(against, Iterable) and not is_one else [against]
        given = [("", estimator) for estimator in items]
    if not given:
        raise InputError('against= is empty; name a classifier, such as "forest".')
    learners: dict[str, EstimatorLearner] = {}
    for label, estimator in given:
        learner = EstimatorLearner.of(estimator, base.scheme.seed, base.sample.cases)
        name = stem = label or learner.name
        for number in range(2, len(given) + 2):
            if name in learners or name == base.learner.name:
                name = f"{stem} {number}"
        learners[name] = replace(learner, name=name)
    return learners
