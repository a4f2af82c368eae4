"""CSV and its relatives. pandas' C parser reads the blocks; only text is looked at again."""

import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, TypeVar

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError
from rocwise.core.numerals import EXACT_INTEGERS, is_number
from rocwise.tables.cells import MISSING, Column, assemble, inferred_column, number_column
from rocwise.tables.dialect import Dialect, find_dialect
from rocwise.tables.header import total_label, warn_of_total
from rocwise.tables.records import Body, cut_at_lines, is_regular, records, walk
from rocwise.tables.request import Request

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Block = dict[int, Any]

MOST_THREADS = 8
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

_NOT_A_TABLE = re.compile(r"\s*(?:<(?:\?xml|!doctype|html|table)|%PDF|\[?\s*\{)|[^\n\r]*\0", re.I)


@dataclass(frozen=True)
class _Parser:
    """Reads `fields` from a block: `as_text` as typed, the others as numbers if they all are."""

    sep: str
    fields: list[int]
    as_text: set[int]
    decimal: str
    missing: list[str]

    def parse(self, block: bytes) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(block),
            sep=self.sep,
            header=None,
            names=range(max(self.fields) + 1),
            usecols=self.fields,
            index_col=False,
            dtype=dict.fromkeys(self.as_text, "str"),
            decimal=self.decimal,
            na_values=self.missing,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )

    def parse_body(self, body: Body) -> list[pd.DataFrame]:
        return _in_threads(lambda span: self.parse(body.text[slice(*span)].encode()), body.spans)


def read_delimited(file: IO[bytes], request: Request) -> pd.DataFrame:
    request.allow_only("a text file", "sep", "decimal", "encoding", "skip")
    text = _decode(file.read(), request)
    dialect = find_dialect(text, request)
    names, row_names = dialect.header.wanted(request), dialect.header.row_names
    parser = _plan(dialect, names, request)
    body, blocks = _read_blocks(text, dialect, parser, request)
    if not blocks:
        raise InputError(f"{request.file} has a header but no rows.")

    def gather(field: int) -> Any:
        return _numbers([block[field] for block in blocks], field, dialect, parser)

    numbers = dict(zip(parser.fields, _in_threads(gather, parser.fields), strict=True))
    again = [f for f in parser.fields if numbers[f] is None and f not in parser.as_text]
    texts = {f: pd.concat([block[f] for block in blocks]) for f in parser.as_text}
    if again:
        blocks = replace(parser, fields=again, as_text=set(again)).parse_body(body)
        texts |= {f: pd.concat([block[f] for block in blocks]) for f in again}

    def finish(field: int) -> Column:
        if request.verbatim:
            return Column(names[field], texts[field].array)
        if field not in texts:
            return number_column(names[field], numbers[field])
        locate = partial(_place, body, request.file)
        return inferred_column(names[field], texts[field], dialect.marks, locate)

    return assemble(_in_threads(finish, names), None if row_names is None else texts[row_names])


def _decode(data: bytes, request: Request) -> str:
    from charset_normalizer import from_bytes

    # Tables aren't prose, so the library's judgement of how text looks is turned off.
    encodings = [request.encoding] if request.encoding else ENCODINGS
    match = from_bytes(data, cp_isolation=encodings, steps=1, chunk_size=1, threshold=100).best()
    if match is None:
        raise InputError(
            f"{request.file} isn't text in {request.encoding or 'UTF-8, UTF-16 or Windows-1252'}; "
            "name its encoding with encoding=, or save it as UTF-8."
        )
    text = str(match)
    if _NOT_A_TABLE.match(text, 0, 1000):
        raise InputError(f"{request.file} isn't in a format that rocwise reads; save it as CSV.")
    return text


def _plan(dialect: Dialect, names: Iterable[int], request: Request) -> _Parser:
    row_names = {dialect.header.row_names} - {None}
    fields = sorted({*names, *(field for field in row_names if field is not None)})
    as_text = {
        field
        for field in fields
        if request.verbatim
        or field in row_names
        or not all(cell in MISSING or is_number(cell) for cell in dialect.sample[field][:20])
    }
    votes = Counter(mark for shown in dialect.decimals for mark in shown)
    decimal = request.decimal or ("," if votes[","] > votes["."] else ".")
    missing = [""] if request.verbatim else sorted(MISSING)
    return _Parser(
        dialect.sep, fields, as_text, "." if decimal == dialect.sep else decimal, missing
    )


def _read_blocks(
    text: str, dialect: Dialect, parser: _Parser, request: Request
) -> tuple[Body, list[pd.DataFrame]]:
    sep, header = dialect.sep, dialect.header
    stop = _end_of_rows(text, dialect, request.file)
    body = cut_at_lines(text, dialect.start, stop, dialect.line, header.n_fields)
    empty_row = re.compile(rb'^[%b \t"]*\r?$' % re.escape(sep).encode(), re.MULTILINE)
    is_irregular = sep == " "  # runs of spaces count as one

    def parse_if_regular(span: tuple[int, int]) -> pd.DataFrame | None:
        nonlocal is_irregular
        if not is_irregular and is_regular(
            block := text[slice(*span)].encode(), sep, header.n_fields
        ):
            parsed = parser.parse(block)
            if not (_has_bare_row(parsed) and empty_row.search(block, 0, len(block) - 1)):
                return parsed
        is_irregular = True
        return None

    blocks = _in_threads(parse_if_regular, body.spans)
    if not is_irregular:
        return body, [block for block in blocks if block is not None]
    rows = records(text, sep, dialect.start, dialect.line, stop)
    n_used = max(header.names) + 1
    body = walk(text, rows, sep, n_used=n_used, n_fields=header.n_fields, file=request.file)
    return body, parser.parse_body(body)


def _has_bare_row(parsed: pd.DataFrame) -> bool:
    is_bare = np.ones(len(parsed), dtype=bool)
    for _, column in parsed.items():
        is_bare &= column.isna().to_numpy() | (column == "\t").to_numpy()
        if not is_bare.any():
            return False
    return True


def _end_of_rows(text: str, dialect: Dialect, file: str) -> int:
    """Where the rows end, before empty lines, a DOS end-of-file mark and a row of totals."""
    stop = len(text)
    while stop > dialect.start:
        if text[stop - 1] in "\r\n\x1a":
            stop -= 1
            continue
        start = max(text.rfind("\n", 0, stop) + 1, dialect.start)
        start = text.rfind("\r", start, stop) + 1 or start
        line = text[start:stop]
        if line.strip(dialect.sep + " \t"):
            label = total_label([cell.strip('" ') for cell in line.split(dialect.sep)])
            if label and line.count('"') % 2 == 0 and text.find(label, dialect.start, start) < 0:
                warn_of_total(label, file)
                return start
            break
        stop = start
    return stop


def _numbers(
    parts: list[pd.Series], field: int, dialect: Dialect, parser: _Parser
) -> np.ndarray | None:
    """A column's blocks as one array, unless the parser may have misread it."""
    kinds = {part.dtype.kind for part in parts}
    if not kinds <= {"i", "f"}:
        return None
    values = np.concatenate([part.to_numpy() for part in parts])
    if "f" in kinds:
        mark, marks = parser.decimal, dialect.marks
        if marks.stated:
            is_settled = marks.stated == mark
        else:
            is_settled = marks.implied.get(mark) == mark or mark in dialect.decimals[field]
        if not is_settled or max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= EXACT_INTEGERS:
            return None
    return values


def _place(body: Body, file: str, row: int) -> str:
    return f"line {body.lines[row]} of {file}"


def _in_threads(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    items = list(items)
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(work, items))
