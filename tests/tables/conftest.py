import io
from pathlib import Path

import pytest

import rocwise as rw


@pytest.fixture
def read():
    """Read a table from text or bytes."""

    def read_content(content, **options):
        data = content.encode() if isinstance(content, str) else content
        return rw.read_table(io.BytesIO(data), **options)

    return read_content


@pytest.fixture
def files():
    """The folder that tests/reference/tables.R writes."""
    return Path(__file__).parent / "files"
