"""Writing files: whole or not at all, never over an input, and with users' text kept as text."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from rocwise.core.errors import InputError

# A spreadsheet runs a cell that starts like this, unless the cell is just a signed number.
_FORMULA = r"(?:\s*[=+\-@][\s\S]|[\t\r])"
_SIGNED_NUMBER = r" *[+-][\d.,]+(?:[eE][+-]?\d+)?%? *"


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, outputs that would destroy an input or one another."""
    named = (Path("/dev/stdin") if str(one) == "-" else one for one in filter(None, inputs))
    sources = [source for source in named if source.exists()]
    seen: set[Path] = set()
    for output in filter(None, outputs):
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"Writing {output} would overwrite an input; choose another name.")
        if output.resolve() in seen:
            raise InputError(f"Two outputs are both called {output}; give each its own name.")
        if output.is_dir():
            raise InputError(f"{output} is a folder; give the name of a file.")
        if not output.parent.is_dir():
            raise InputError(f"The folder {output.parent} doesn't exist; create it first.")
        if output.exists() and not output.is_file():
            raise InputError(f"{output} isn't an ordinary file; give the name of one.")
        check_writable(output)
        check_writable(output.resolve().parent)
        seen.add(output.resolve())


def check_writable(path: Path) -> None:
    """Refuse a file or folder that is there and is protected."""
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"There is no permission to write to {path}; choose another place.")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    check_outputs([target], [])
    temporary = target.with_name(f".{secrets.token_hex(8)}{target.suffix}")
    try:
        if target.exists():  # a private file stays private
            temporary.touch(mode=target.stat().st_mode & 0o777)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    safe = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":  # text, categories and mixed cells
            safe.isetitem(position, _as_text(table.iloc[:, position]).array)
    return safe.set_axis(_as_text(pd.Series(table.columns)).tolist(), axis="columns")


def _as_text(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    is_formula = text.str.match(_FORMULA) & ~text.str.fullmatch(_SIGNED_NUMBER)
    return cells.astype(object).mask(is_formula, "'" + text) if is_formula.any() else cells


def write_csv(path: str | os.PathLike[str], table: pd.DataFrame) -> None:
    """Write a table's columns atomically, in a form that spreadsheets open safely."""
    with atomic_path(path) as temporary:
        spreadsheet_safe(table).to_csv(temporary, index=False)
