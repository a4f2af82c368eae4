"""Time and peak memory of `rw.read_table` against pandas' C reader.

Run as ``python -m benchmarks.reading [ROWS ...]``. Each reading happens in a fresh process, which
times the call alone and reports how far it raised the process's peak memory. pandas is timed twice,
because it reads a path in several threads and an open file in one.
"""

import hashlib
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import rocwise as rw

SIZES = (1_000_000, 10_000_000)
REPEATS = 3
ROWS_AT_ONCE = 250_000


def study(n_rows, rng):
    """20 columns: an outcome, 14 measurements (4 with gaps), 3 counts and 2 labels."""
    columns = {"outcome": rng.integers(0, 2, n_rows)}
    for number in range(14):
        values = rng.normal(50, 20, n_rows).round(4)
        values[rng.random(n_rows) < (0.05 if number < 4 else 0)] = np.nan
        columns[f"marker{number}"] = values
    for number in range(3):
        columns[f"count{number}"] = rng.poisson(30, n_rows)
    columns["site"] = rng.choice(["north", "south", "east", "west"], n_rows)
    columns["smoker"] = rng.choice(["yes", "no"], n_rows)
    return pd.DataFrame(columns)


def write_study(path, n_rows):
    rng = np.random.default_rng(1)
    for start in range(0, n_rows, ROWS_AT_ONCE):
        part = study(min(ROWS_AT_ONCE, n_rows - start), rng)
        part.to_csv(path, mode="a", header=start == 0, index=False)


def peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def pandas_in_one_thread(path):
    with path.open("rb") as file:
        return pd.read_csv(file)


READERS = {
    "rocwise": rw.read_table,
    "pandas": pd.read_csv,
    "pandas, one thread": pandas_in_one_thread,
}


def measure(reader, path):
    """Seconds, added peak memory, and a digest of the table's names, types and values."""
    read = READERS[reader]
    read(path.with_name("small.csv"))  # loads the reader's modules
    before, started = peak_bytes(), time.perf_counter()
    table = read(path)
    seconds, memory = time.perf_counter() - started, peak_bytes() - before
    digest = hashlib.sha256(str(table.dtypes.to_dict()).encode())
    digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
    return seconds, memory, digest.hexdigest()


def in_fresh_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def compare(n_rows, folder):
    path = Path(folder) / f"{n_rows}.csv"
    in_fresh_process(write_study, path, n_rows)  # a child inherits its parent's peak memory
    runs = {reader: [] for reader in READERS}
    for _ in range(REPEATS):
        for reader, results in runs.items():
            results.append(in_fresh_process(measure, reader, path))
    if len({digest for results in runs.values() for *_, digest in results}) != 1:
        raise SystemExit(f"The readers disagree on {n_rows:,} rows.")
    medians = {name: np.median([run[:2] for run in runs[name]], axis=0) for name in runs}
    for reader, (seconds, memory) in medians.items():
        print(
            f"| {n_rows:,} | {path.stat().st_size / 1e6:,.0f} | {reader} | {seconds:.2f} | "
            f"{medians['rocwise'][0] / seconds:.2f} | {memory / 1e6:,.0f} |",
            flush=True,
        )
    path.unlink()


def main(sizes=SIZES):
    """Print the medians for a CSV file of 20 columns; stop if the readers' tables differ."""
    print("| rows | file, MB | reader | seconds | rocwise's time over this | peak memory, MB |")
    print("|---:|---:|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder) / "small.csv", 100)
        for n_rows in sizes:
            compare(n_rows, folder)


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]] or SIZES)
