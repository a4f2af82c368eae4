"""Set-up shared by the tests and the docstring examples."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """Run in an empty folder, and close any figures afterwards."""
    monkeypatch.chdir(tmp_path)
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
