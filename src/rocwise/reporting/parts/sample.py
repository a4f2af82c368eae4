"""The rows behind a report: how many, of which classes, and how they were weighted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocwise.core.errors import counted
from rocwise.core.gate import describe_missing
from rocwise.core.types import Column, IntArray, Label
from rocwise.core.weighting import Weighting
from rocwise.reporting.wording import joined, percent

_DESIGN = {
    "frequency_weights": "Frequency weights",
    "sampling_weights": "Sampling weights",
    "cluster": "Clusters",
}


@dataclass(frozen=True)
class Sample:
    """`cases` counts each class and `shares` weighs it; of two, the second is the positive one.

    `design` names the column behind each kind of weight or cluster that was given.
    """

    outcome: str
    cases: dict[Label, int]
    shares: dict[Label, float]
    n_rows: int
    n_dropped: int
    missing_by_column: Mapping[str, int]
    design: Mapping[str, str]
    n_clusters: int | None

    @classmethod
    def of(
        cls,
        outcome: str,
        classes: Sequence[Label],
        codes: IntArray,
        weighting: Weighting,
        *,
        n_rows: int,
        n_dropped: int,
        missing_by_column: Mapping[str, int],
        design: Mapping[str, Column],
    ) -> Self:
        """Count rows that have passed the gate, given the user's own `design` options."""
        cases = np.bincount(codes, weighting.frequency).astype(np.int64)
        weights = np.bincount(codes, weighting.weights)
        return cls(
            outcome,
            dict(zip(classes, cases.tolist(), strict=True)),
            dict(zip(classes, (weights / weights.sum()).tolist(), strict=True)),
            n_rows,
            n_dropped,
            missing_by_column,
            {
                option: given if isinstance(given, str) else "given as an array"
                for option, given in design.items()
                if given is not None
            },
            weighting.n_clusters,
        )

    @property
    def n_cases(self) -> int:
        """The cases that the rows stand for."""
        return sum(self.cases.values())

    @property
    def is_design_based(self) -> bool:
        """Whether there are sampling weights or clusters."""
        return "sampling_weights" in self.design or "cluster" in self.design

    @property
    def positive(self) -> Label:
        """The positive one of two classes."""
        return list(self.cases)[1]

    @property
    def negative(self) -> Label:
        """The negative one of two classes."""
        return next(iter(self.cases))

    def facts(self) -> dict[str, str]:
        """What was analysed, line by line."""
        facts = {"Outcome": self.outcome}
        if len(self.cases) == 2:
            facts["Positive class"] = self._class(self.positive)
            facts["Negative class"] = self._class(self.negative)
        else:
            facts["Classes"] = "; ".join(map(self._class, self.cases))
        standing = f", standing for {self.n_cases:,} cases" * (self.n_cases != self.n_rows)
        facts["Rows used"] = f"{self.n_rows:,}{standing}"
        facts["Rows dropped"] = "0"
        if self.n_dropped:
            missing = describe_missing(self.missing_by_column)
            facts["Rows dropped"] = f"{self.n_dropped:,} with missing values ({missing})"
        facts |= {_DESIGN[option]: column for option, column in self.design.items()}
        if self.n_clusters is not None:
            facts["Clusters"] += f" ({self.n_clusters:,})"
        return facts

    def description(self) -> str:
        """Sentences for a paper's methods."""
        classes = joined(f"{count:,} with “{label}”" for label, count in self.cases.items())
        text = f"The analysis included {counted(self.n_cases, 'case')} ({self.outcome}: {classes})"
        if self.n_clusters is not None:
            text += f" in {self.n_clusters:,} clusters"
        if self.n_dropped:
            text += f", after leaving out {counted(self.n_dropped, 'row')} with missing values"
        text += "." if self.n_dropped else "; no row had a missing value."
        kinds = [_DESIGN[one].lower() for one in self.design if one != "frequency_weights"]
        if kinds:
            text += f" Intervals and tests allow for the {joined(kinds)}."
        return text

    def to_dict(self) -> dict[str, object]:
        """The same for JSON."""
        binary = len(self.cases) == 2
        return {
            "outcome": self.outcome,
            **({"positive": self.positive, "negative": self.negative} if binary else {}),
            "n_rows": self.n_rows,
            "n_dropped": self.n_dropped,
            "n_cases": self.n_cases,
            "n_clusters": self.n_clusters,
            "classes": list(self.cases),
            "class_counts": list(self.cases.values()),
            "missing_by_column": self.missing_by_column,
        }

    def _class(self, label: Label) -> str:
        weighted = " weighted" if "sampling_weights" in self.design else ""
        share = percent(self.shares[label], 1)
        return f"{label} ({counted(self.cases[label], 'case')}, {share}{weighted})"
