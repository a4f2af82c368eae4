"""The bundled "observers" table. Run ``python -m simulations._observers`` to write it again."""

from pathlib import Path

import numpy as np
import pandas as pd

import rocwise as rw

# The mean of the signal in each group and condition. Its standard deviation is 1.25 throughout.
MEANS = {
    "younger": {"shallow": 1.1, "deep": 2.0},
    "older": {"shallow": 0.9, "deep": 1.3},
}
CRITERIA = {"younger": 0.1, "older": -0.2}
GROUP_SIZE = 12


def make_observers() -> pd.DataFrame:
    """A recognition experiment: two groups, each studying words in two ways."""
    rng = np.random.default_rng(2024)
    blocks = []
    for number, group in enumerate(np.repeat(list(MEANS), GROUP_SIZE), start=1):
        ability, lean = rng.normal(0, [0.3, 0.2])
        for condition, mean in MEANS[group].items():
            trials = rw.sdt.simulate(
                mean + ability,
                CRITERIA[group] + lean,
                sd=1.25,
                n_signal=50,
                n_noise=50,
                confidence_steps=[0.45, 1.0],
                rng=rng,
            )
            labels = {"participant": f"p{number:02}", "group": group, "condition": condition}
            blocks.append(trials.assign(**labels)[[*labels, *trials]])
    table = pd.concat(blocks, ignore_index=True)
    return table.rename(columns={"stimulus": "old", "response": "said_old"})


if __name__ == "__main__":
    path = Path(rw.__file__).parent / "tables" / "data" / "observers.csv"
    make_observers().to_csv(path, index=False, lineterminator="\n")
