"""The classifiers that can be asked for by name, each with the preprocessing it needs."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Named:
    """What a name stands for, and the most cases it is given, beyond which it takes hours."""

    description: str
    most_cases: int


NAMED = {
    "lda": Named("linear discriminant analysis", 20_000_000),
    "qda": Named("quadratic discriminant analysis", 20_000_000),
    "mixture": Named("a Gaussian mixture for each class", 500_000),
    "tree": Named("a classification tree", 2_000_000),
    "forest": Named("a random forest", 500_000),
    "boosting": Named("gradient-boosted trees", 10_000_000),
    "svm": Named("a support vector machine with a radial kernel", 20_000),
    "mlp": Named("a neural network with one hidden layer", 500_000),
}


def named_estimator(name: str, n_cases: int) -> Any:
    """A fresh scikit-learn classifier. Its settings depend only on the size of the table."""
    from sklearn import discriminant_analysis, ensemble, neural_network, svm, tree
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from rocwise.validation.mixture import MixtureClassifier

    leaf = max(1, min(20, n_cases // 20))
    by_order = {
        "tree": tree.DecisionTreeClassifier(max_depth=6, min_samples_leaf=leaf),
        "forest": ensemble.RandomForestClassifier(
            min_samples_leaf=max(min(leaf, 3), n_cases // 2_000)
        ),
        "boosting": ensemble.HistGradientBoostingClassifier(
            learning_rate=0.05 if n_cases < 10_000 else 0.1,
            max_depth=3 if n_cases < 10_000 else 6,
            min_samples_leaf=leaf,
            early_stopping=False,
        ),
    }
    if name in by_order:
        return by_order[name]
    is_small = n_cases < 5_000
    by_distance = {
        "lda": discriminant_analysis.LinearDiscriminantAnalysis(),
        # One component is QDA, and unlike scikit-learn's it survives a class with few cases.
        "qda": MixtureClassifier(most_components=1),
        "mixture": MixtureClassifier(most_components=3),
        "svm": svm.SVC(),
        "mlp": neural_network.MLPClassifier(
            (16,),
            solver="lbfgs" if is_small else "adam",
            alpha=3.0 if is_small else 0.01,
            learning_rate_init=0.01,
            n_iter_no_change=3,
            max_iter=500,
        ),
    }
    return make_pipeline(StandardScaler(), by_distance[name])
