"""R's stored answers. Each ``name.json`` is written by ``name.R``."""

import json
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def answers(name):
    """Inf, -Inf and NaN are stored as text, which ``np.array(values, dtype=float)`` reads."""
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
