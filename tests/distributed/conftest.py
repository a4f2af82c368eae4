import pytest

import rocwise as rw
from rocwise.distributed import exchange


@pytest.fixture(scope="module")
def client():
    """Two worker processes on 127.0.0.1."""
    with rw.distributed.local_cluster(2) as client:
        yield client


@pytest.fixture(autouse=True)
def _short_parts(monkeypatch):
    """Let small tables be sorted into several blocks, as large ones are."""
    monkeypatch.setattr(exchange, "FEWEST_RECORDS", 1)
