"""The options that several commands share.

Modules in this package import the library inside their functions, which keeps --help quick.
"""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

if TYPE_CHECKING:
    import pandas as pd

    from rocwise.reporting.document import Document

# "-" stands for standard input.
InputFile = Annotated[Path, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group=Group("Reading the file", sort_key=8))
@dataclass(frozen=True, kw_only=True)
class Reading:
    """Overrides for what is otherwise worked out from the file.

    Parameters
    ----------
    sep
        The character between cells.
    decimal
        The decimal mark, "." or ",".
    encoding
        The text encoding, such as cp1250.
    sheet
        The sheet of a workbook, or the object in an R workspace.
    skip
        The number of lines above the header.
    """

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip: int | None = None

    def read(
        self, file: Path, columns: Iterable[str | None] | None, labels: Iterable[str | None] = ()
    ) -> "pd.DataFrame":
        """Read the named columns of a file, or all of them. In `labels`, 1.1 isn't 1.10."""
        from rocwise.tables.read import read_table

        names = None if columns is None else list(filter(None, columns))
        return read_table(str(file), columns=names, labels=filter(None, labels), **asdict(self))


@Parameter(name="*", group=Group("Weights and clusters", sort_key=7))
@dataclass(frozen=True, kw_only=True)
class Weights:
    """Columns that describe how the rows were gathered.

    Parameters
    ----------
    frequency_weights
        Column with the number of cases each row stands for.
    sampling_weights
        Column of survey weights.
    cluster
        Column that says which rows belong together, such as a patient or a site.
    """

    frequency_weights: str | None = None
    sampling_weights: str | None = None
    cluster: str | None = None

    @property
    def columns(self) -> list[str | None]:
        """The columns to read for them."""
        return list(asdict(self).values())


@Parameter(name="*", group=Group("Output", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where a report goes.

    Parameters
    ----------
    out
        Write the full report to this HTML file.
    figures
        Write each figure into this folder.
    figure_format
        Repeat to choose the formats for --figures.
    tables
        Write each table into this folder, as CSV.
    json
        Print only JSON.
    """

    out: Path | None = None
    figures: Path | None = None
    figure_format: tuple[Literal["svg", "pdf", "png"], ...] = ("svg", "pdf", "png")
    tables: Path | None = None
    json: bool = False

    @property
    def paths(self) -> list[Path | None]:
        """The files and folders to be written."""
        return [self.out, self.figures, self.tables]

    def check(self, inputs: Iterable[Path | None], *also_written: Path | None) -> None:
        """Refuse an output that can't or mustn't be written, before the work starts."""
        from rocwise.core.output import check_outputs

        check_outputs([self.out, *also_written], inputs)

    def deliver(
        self,
        report: "Document",
        inputs: Iterable[Path | None] = (),
        *,
        also_written: Iterable[Path | None] = (),
    ) -> None:
        """Write the files that were asked for, then print the summary or the JSON."""
        from rocwise.core.output import check_outputs

        files: list[Path] = []
        if self.figures:
            files += report.figure_files(self.figures, self.figure_format)
        if self.tables:
            files += report.table_files(self.tables)
        check_outputs([self.out, *filter(Path.exists, files)], inputs)

        if self.out:
            report.save(self.out)
        if self.figures:
            report.save_figures(self.figures, formats=self.figure_format)
        if self.tables:
            report.save_tables(self.tables)
        show(report, json=self.json, written=[*self.paths, *also_written])


def show(report: "Document", *, json: bool, written: Iterable[Path | None] = ()) -> None:
    """Print a report's JSON, or its summary and the names of the files written."""
    from rocwise.reporting.views.data import to_json

    if json:
        print(to_json(report.data))
        return
    report.print()
    if names := [str(path) for path in written if path]:
        print(f"\nWrote {', '.join(names)}")
