"""What grouped counts, ``cbind(successes, failures)``, add to the likelihood of single cases."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rocwise.models.cases import Cases


@dataclass(frozen=True)
class Grouping:
    """Additive totals over the groups. Ungrouped cases are groups of one, whose logs are zero.

    `log_orderings` is Σ log C(n, k), and `saturated_loglik` is the cases' log-likelihood when
    each group has its own probability.
    """

    n_rows: int
    n_groups: int
    log_orderings: float = 0.0
    saturated_loglik: float = 0.0

    @classmethod
    def of(cls, cases: Cases) -> "Grouping":
        """Summarise cases that came from grouped counts."""
        repeats, weighting = cases.group_repeats, cases.weighting
        assert repeats is not None
        assert weighting.frequency is not None
        _, first, group = np.unique(cases.source_rows, return_index=True, return_inverse=True)
        counts = weighting.frequency / repeats
        sizes = np.bincount(group, counts)
        weights = repeats * (1.0 if weighting.sampling is None else weighting.sampling)
        orderings = (weights[first] * special.gammaln(sizes + 1)).sum()
        orderings -= (weights * special.gammaln(counts + 1)).sum()
        saturated = (weights * counts * np.log(counts / sizes[group])).sum()
        return cls(len(first), int(repeats[first].sum()), float(orderings), float(saturated))

    def __add__(self, other: "Grouping") -> "Grouping":
        return Grouping(
            self.n_rows + other.n_rows,
            self.n_groups + other.n_groups,
            self.log_orderings + other.log_orderings,
            self.saturated_loglik + other.saturated_loglik,
        )
