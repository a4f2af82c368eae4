"""How much each row counts, and which rows belong together."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocwise.core.types import BoolArray, FloatArray, IntArray, NumberArray


@dataclass(frozen=True, eq=False)
class Weighting:
    """Checked weights and clusters; `None` where there are none.

    A row stands for `frequency` identical cases, each with the weight `sampling`, all in one
    `cluster`. Clusters are coded from 0, and after `take` some codes may be unused.
    """

    frequency: IntArray | None = None
    sampling: FloatArray | None = None
    cluster: IntArray | None = None

    @property
    def weights(self) -> NumberArray | None:
        """Each row's whole weight: integers unless there are sampling weights."""
        if self.frequency is None or self.sampling is None:
            return self.sampling if self.frequency is None else self.frequency
        return self.frequency * self.sampling

    @property
    def is_design_based(self) -> bool:
        """Whether variances must come from the design, not from the likelihood or the counts."""
        return self.sampling is not None or self.cluster is not None

    @property
    def n_clusters(self) -> int | None:
        """The number of clusters that hold a row."""
        return None if self.cluster is None else int(np.count_nonzero(np.bincount(self.cluster)))

    def take(self, rows: slice | BoolArray | IntArray) -> Self:
        """The weighting of some of the rows."""
        return replace(
            self,
            frequency=None if self.frequency is None else self.frequency[rows],
            sampling=None if self.sampling is None else self.sampling[rows],
            cluster=None if self.cluster is None else self.cluster[rows],
        )
