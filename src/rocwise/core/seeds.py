"""The seed that a result reports."""

import numbers

from rocwise.core.resampling import generator_of
from rocwise.core.types import Seed

DEFAULT_SEED = 0


def seed_of(rng: Seed) -> int:
    """A number to report, from which the same draws can be made again."""
    generator = generator_of(rng)
    return int(rng) if isinstance(rng, numbers.Integral) else int(generator.integers(2**31))
