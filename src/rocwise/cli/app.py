"""The entry point: the list of commands, and errors and warnings as one sentence each."""

import io
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from rocwise.cli.messages import complain
from rocwise.core.errors import InputError, RocwiseWarning

COMMANDS = {
    "demo": "Run the report on a bundled data set.",
    "report": "Fit a model from a formula, validate it and write a report.",
    "roc": "Measure and compare scores or markers you already have.",
    "sdt": "Signal detection analysis of trials or counts.",
    "predict": "Score a file with a saved model.",
    "power": "Power and sample size for one AUC or two.",
}


def make_app() -> App:
    """Each command is the function of its name, in the module of its name."""
    app = App(
        name="rocwise",
        help="From a table to a classifier you can defend.\n\nExample: `rocwise demo`",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for position, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"rocwise.cli.{name}:{name}", name=name, help=summary, sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status: 1 for bad input, 2 for bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    app = make_app()

    with warnings.catch_warnings(action="default", category=RocwiseWarning):
        warnings.showwarning = lambda message, *_, **__: complain("warning", str(message))
        try:
            app(arguments, exit_on_error=False, print_error=False)
        except CycloptsError as error:
            complain("error", str(error))
            return 2
        except InputError as error:
            complain("error", str(error))
            return 1
        except OSError as error:
            complain(
                "error", f"{error.strerror}: {error.filename}" if error.filename else str(error)
            )
            return 1
    return 0
