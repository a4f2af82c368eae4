"""Starting a cluster on this machine, or joining one elsewhere."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from rocwise.core.errors import InputError
from rocwise.distributed.parts import require_dask

# A worker with less than this would pause for good, once it has loaded its libraries and a part.
LEAST_MEMORY = 500 * 10**6
PATIENCE_SECONDS = 15


@contextmanager
def local_cluster(
    workers: int | None = None, *, memory_limit: str | float | None = None
) -> Iterator[Any]:
    """A Dask client with so many worker processes, by default one for each core and gigabyte.

    It listens on 127.0.0.1 only, and has no dashboard. Workers spill to a private temporary
    folder, which is removed afterwards. `memory_limit` is for each worker, such as ``"2GB"``. In
    a script, call it under ``if __name__ == "__main__":``.

    >>> import rocwise as rw
    >>> with rw.distributed.local_cluster(1) as client:
    ...     client.scheduler.address
    'tcp://127.0.0.1:...'
    """
    require_dask()
    from dask.system import CPU_COUNT
    from dask.utils import parse_bytes
    from distributed import Client, LocalCluster
    from distributed.system import MEMORY_LIMIT

    most = max(MEMORY_LIMIT // LEAST_MEMORY, 1)
    count = max(min(CPU_COUNT, most // 2), 1) if workers is None else workers
    if not isinstance(count, int) or not 1 <= count <= most:
        raise InputError(
            f"With this much memory, workers= must be from 1 to {most}, not {count!r}."
        )
    limit = MEMORY_LIMIT // count if memory_limit is None else parse_bytes(memory_limit)
    if limit < LEAST_MEMORY:
        raise InputError(f"memory_limit= must be at least {LEAST_MEMORY // 10**6} MB for a worker.")
    with (
        _workers_environment(),
        tempfile.TemporaryDirectory(prefix="rocwise-", ignore_cleanup_errors=True) as folder,
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=count,
            threads_per_worker=1,
            memory_limit=limit,
            host="127.0.0.1",
            dashboard_address=None,
            # Without a dashboard the scheduler still serves health checks, by default on port 8787.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,  # type: ignore[no-untyped-call]
        _explained(),
    ):
        yield client


@contextmanager
def remote_cluster(address: str) -> Iterator[Any]:
    """A client of a running scheduler, whose workers must have this version of rocwise."""
    require_dask()
    from distributed import Client

    try:
        client = Client(address, timeout=PATIENCE_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}); give an address such as "
            "tcp://127.0.0.1:8786."
        ) from None
    with client, _explained():
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler at {address} has no workers; start some.") from None

        def installed() -> str:  # sent by value, so that it runs where rocwise is absent
            try:
                return f"rocwise {version('rocwise')}"
            except PackageNotFoundError:
                return "no rocwise"

        for worker, theirs in client.run(installed).items():
            if theirs != installed():
                raise InputError(f"The worker at {worker} has {theirs}; install {installed()}.")
        yield client


@contextmanager
def _workers_environment() -> Iterator[None]:
    """Dask hands workers their variables through ours, and leaves them there unless put back."""
    from dask import config

    key = "distributed.nanny.pre-spawn-environ"
    # Arrow's own allocator keeps what it frees, which a worker then can't spill.
    variables = config.get(key) | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    before = {name: os.environ.get(name) for name in variables}
    try:
        with config.set({key: variables}):
            yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


@contextmanager
def _explained() -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker:
        raise InputError(
            "Workers kept dying on the same part of the table, most likely for lack of memory; "
            "give each more, or use fewer workers or smaller files."
        ) from None
