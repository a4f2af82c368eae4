"""A classifier with a Gaussian mixture for each class. Importing it needs scikit-learn."""

from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.mixture import GaussianMixture

from rocwise.core.types import FloatArray, NumberArray

# Added to the variances of standardised columns, since an indicator may be constant in a class.
RIDGE = 0.01


class MixtureClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Bayes' rule on one mixture for each class, its number of components chosen by BIC."""

    def __init__(self, most_components: int = 3, random_state: int | None = None) -> None:
        self.most_components = most_components
        self.random_state = random_state

    def fit(self, X: FloatArray, y: NumberArray) -> Self:
        """Fit each class's mixture."""
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_priors_ = np.log(counts / counts.sum())
        self.mixtures_ = [self._best_mixture(X[y == label]) for label in self.classes_]
        return self

    def predict_proba(self, X: FloatArray) -> FloatArray:
        """The posterior probability of each class."""
        densities = np.column_stack([mixture.score_samples(X) for mixture in self.mixtures_])
        return np.asarray(special.softmax(densities + self.log_priors_, axis=1))

    def predict(self, X: FloatArray) -> NumberArray:
        """The most probable class."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _best_mixture(self, rows: FloatArray) -> Any:
        rows = rows if len(rows) > 1 else rows.repeat(2, axis=0)
        most = min(self.most_components, len(np.unique(rows, axis=0)) // (rows.shape[1] + 1))
        mixtures = (
            GaussianMixture(size, reg_covar=RIDGE, random_state=self.random_state).fit(rows)
            for size in range(1, max(most, 1) + 1)
        )
        return min(mixtures, key=lambda mixture: mixture.bic(rows))
