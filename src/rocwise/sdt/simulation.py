"""A simulated observer who follows the normal model exactly."""

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError
from rocwise.core.types import Column, Seed
from rocwise.sdt.arguments import broadcast, require, require_counts, single


def simulate(
    dprime: float,
    criterion: float = 0.0,
    *,
    sd: float = 1.0,
    n_signal: int = 100,
    n_noise: int = 100,
    confidence_steps: Column | None = None,
    rng: Seed = None,
) -> pd.DataFrame:
    """Trials, in random order, of the observer that `predict` describes.

    The columns `stimulus` and `response` are 1 for signal and for yes. With `confidence_steps`,
    `confidence` starts at 1 and rises by one for each of those distances by which the evidence
    clears the criterion, on either side.

    >>> import rocwise as rw
    >>> trials = rw.sdt.simulate(1.5, confidence_steps=[0.5, 1], rng=1)
    >>> len(trials), list(trials), sorted(set(trials["confidence"]))
    (200, ['stimulus', 'response', 'confidence'], [1, 2, 3])
    """
    dprime, criterion, sd = single(dprime=dprime, criterion=criterion, sd=sd)
    require("sd", sd, sd > 0, "be positive")
    for name, count in {"n_signal": n_signal, "n_noise": n_noise}.items():
        require_counts(name, *single(**{name: count}))
    generator = np.random.default_rng(rng)
    stimulus = generator.permutation(np.repeat([1, 0], [int(n_signal), int(n_noise)]))
    noise = generator.standard_normal(len(stimulus))
    margin = np.where(stimulus == 1, dprime + sd * noise, noise) - (dprime / 2 + criterion)
    trials = pd.DataFrame({"stimulus": stimulus, "response": (margin > 0).astype(np.int64)})
    if confidence_steps is not None:
        steps = broadcast(confidence_steps=confidence_steps)[0].ravel()
        if not (np.diff(steps, prepend=0) > 0).all():
            raise InputError("confidence_steps= must be positive and rising, such as [0.5, 1].")
        trials["confidence"] = 1 + np.searchsorted(steps, np.abs(margin))
    return trials
