import json
from dataclasses import dataclass

import pytest

from rocwise.cli.app import main


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one error line of a command that failed."""
        assert self.status != 0
        assert self.out == ""
        (line,) = [line for line in self.err.splitlines() if ": warning: " not in line]
        return line


@pytest.fixture
def rocwise(capsys):
    """Run the command in this process."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return run
