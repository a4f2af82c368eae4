"""rocwise beside its peers: ``python -m benchmarks.peers [JOB ...]``."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.jobs import JOBS, Contender, Job
from benchmarks.measure import REPEATS, Run, in_fresh_process, timed

WARM_UP_ROWS = 2000


def write_columns(job: Job, folder: Path) -> list[Path]:
    columns = job.columns(job.n_rows, np.random.default_rng(1))
    for name, values in columns.items():
        values.tofile(folder / name)
    return [folder / name for name in columns]


def run_python(contender: Contender, files: list[Path]) -> Run:
    columns = {
        file.name: np.fromfile(file, np.int64 if file.name == "y" else float) for file in files
    }
    table = pd.DataFrame(columns, copy=False)
    contender(table[:WARM_UP_ROWS])  # loads the package
    return timed(lambda: contender(table))


def run_r(name: str, files: list[Path]) -> Run:
    script = Path(__file__).with_name("peers.R")
    command = [os.environ.get("RSCRIPT", "Rscript"), script, name, str(REPEATS), *files]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds, megabytes, *answer = map(float, printed.split())
    return Run(seconds, megabytes, answer)


def verdict(is_met: bool) -> str:
    return "" if is_met else " MISSED"


def compare(job: Job) -> bool:
    """Print a job's rows, and say whether it met its targets."""
    with tempfile.TemporaryDirectory() as folder:
        files = in_fresh_process(write_columns, job, Path(folder))
        ours, met, memory = in_fresh_process(run_python, job.ours, files), [], ""
        if job.most_memory is not None:
            share = ours.megabytes / (8e-6 * job.n_rows * len(job.measured_against or files))
            met.append(share <= job.most_memory)
            memory = f" ({share:.1f}× the data; at most {job.most_memory:g}×){verdict(met[-1])}"
        print(f"| {job.title} | rocwise | {ours.seconds:.3g} | | {ours.megabytes:,.0f}{memory} |")
        for name, (call, target) in job.peers.items():
            is_r = isinstance(call, str)
            peer = run_r(call, files) if is_r else in_fresh_process(run_python, call, files)
            expected = ours.answer[: len(peer.answer)]
            np.testing.assert_allclose(peer.answer, expected, job.tolerance, err_msg=name)
            met.append((ratio := peer.seconds / ours.seconds) >= target)
            speed = f"{ratio:.1f}× ({target:g}×){verdict(met[-1])}"
            print(
                f"| | {name} | {peer.seconds:.3g} | {speed} | {peer.megabytes:,.0f} |", flush=True
            )
    return all(met)


def main(names: Iterable[str] = JOBS) -> bool:
    """Stops if any answers differ."""
    print("| job | package | seconds | rocwise's speed-up (target) | added memory, MB |")
    print("|---|---|---:|---:|---:|")
    met = [compare(JOBS[name]) for name in names]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:] or JOBS))
