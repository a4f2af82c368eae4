"""A table several times larger than the workers' memory, on a local cluster.

Run ``python -m benchmarks.cluster``. The answers are then checked against one machine's, which
needs about four times the table's size in memory.
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import rocwise as rw
from benchmarks.measure import in_fresh_process

ROWS_IN_A_FILE = 100_000
PREDICTORS = [f"x{number}" for number in range(1, 25)]
FORMULA = "y ~ " + " + ".join(PREDICTORS)
TOLERANCE = 1e-9


def write_files(folder, n_files):
    """Seeded Parquet files, and the bytes that their columns take in memory."""
    n_bytes, slopes = 0, np.linspace(1, 0, len(PREDICTORS)) / 3
    for number in range(n_files):
        rng = np.random.default_rng(number)
        table = pd.DataFrame(rng.normal(size=(ROWS_IN_A_FILE, len(PREDICTORS))), columns=PREDICTORS)
        table["y"] = (rng.logistic(size=len(table)) < table.to_numpy() @ slopes - 1).astype(int)
        table["x2"] = table["x2"].round(1)  # ties that span every file
        table.to_parquet(
            folder / f"part-{number:05}.parquet", compression=None, use_dictionary=False
        )
        n_bytes += table.memory_usage().sum()
    return n_bytes


def jobs(namespace, table):
    """Each job's name, once it is done, with the numbers to check."""
    yield (
        f"Logit, {len(PREDICTORS)} predictors",
        (namespace.glm(FORMULA, table).coefficients()[["estimate", "se"]].to_numpy().ravel()),
    )
    first = namespace.roc("y", "x1", table=table)
    auc = first.auc_interval()
    yield "AUC and its interval, distinct scores", [auc.value, auc.se]
    cut = rw.best_threshold(first)
    yield "Best threshold", [cut.threshold, *cut.confusion.cells]
    test = rw.compare(first, namespace.roc("y", "x2", table=table), paired=True)
    yield "A second, tied curve and paired DeLong", [test.difference.value, test.difference.se]


class Peaks(threading.Thread):
    """The largest resident size of this process and of any one worker, sampled every 20 ms."""

    def __init__(self, pids):
        super().__init__(daemon=True)
        self.processes = [psutil.Process(pid) for pid in (os.getpid(), *pids)]
        self.largest, self.done = np.zeros(len(self.processes)), threading.Event()

    def run(self):
        with suppress(psutil.NoSuchProcess):  # which is reported at the end
            while not self.done.wait(0.02):
                sizes = [process.memory_info().rss for process in self.processes]
                self.largest = np.maximum(self.largest, sizes)

    def take(self):
        largest, self.largest = self.largest, np.zeros_like(self.largest)
        return largest[0], largest[1:].max()


def on_cluster(folder, n_workers, limit):
    found = []
    with rw.distributed.local_cluster(n_workers, memory_limit=limit) as client:
        pids = set(client.run(os.getpid).values())
        peaks, started = Peaks(pids), time.perf_counter()
        peaks.start()
        for name, numbers in jobs(rw.distributed, rw.distributed.read_files(folder)):
            found.append((name, numbers, time.perf_counter() - started, *peaks.take()))
            print(f"{name}: {found[-1][2]:.0f} s", file=sys.stderr)
            started = time.perf_counter()
        peaks.done.set()
        peaks.join()
        return found, len(pids - set(client.run(os.getpid).values()))


def on_one_machine(folder):
    return [numbers for _, numbers in jobs(rw, pd.read_parquet(folder))]


def main(arguments=()):
    """Print the table, and say whether the answers agreed and every worker survived."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=160, help=f"of {ROWS_IN_A_FILE:,} rows each")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--limit", type=int, default=500, help="each worker's memory, in MB")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as name:
        n_bytes = write_files(Path(name), options.files)
        found, n_lost = on_cluster(name, options.workers, options.limit * 10**6)
        expected = in_fresh_process(on_one_machine, name)
    print(
        f"{options.files * ROWS_IN_A_FILE:,} rows, {n_bytes / 1e6:,.0f} MB in memory: "
        f"{n_bytes / 1e6 / (options.workers * options.limit):.1f} times the memory of "
        f"{options.workers} workers with {options.limit} MB each.\n"
    )
    print("| job | time (s) | driver's peak (MB) | a worker's peak (MB) | relative difference |")
    print("|---|--:|--:|--:|--:|")
    gaps = []
    for (job, numbers, seconds, driver, worker), theirs in zip(found, expected, strict=True):
        gaps.append(np.max(np.abs(np.divide(numbers, theirs) - 1)))
        print(
            f"| {job} | {seconds:.1f} | {driver / 1e6:.0f} | {worker / 1e6:.0f} | {gaps[-1]:.0e} |"
        )
    if n_lost:
        print(f"\nMISSED: {n_lost} of the workers passed their memory limit and were restarted.")
    if not (is_exact := np.max(gaps) <= TOLERANCE):
        print(f"\nMISSED: the answers differ from one machine's by more than {TOLERANCE:g}.")
    return bool(is_exact) and not n_lost


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
