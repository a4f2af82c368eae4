"""The rows of a text file, checked for shape and cut into blocks that can be parsed apart.

pandas pads a short row and, when it reads only some columns, trims a long one. Most files pass a
quick count of separators; the others are walked row by row, which can name the line at fault.
"""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from rocwise.core.errors import InputError, counted
from rocwise.core.numerals import is_number

BLOCK_CHARACTERS = 1 << 23
# pandas spends time on each column of each block, so a wide table gets longer blocks.
CHARACTERS_PER_FIELD = 4096

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FEED, _RETURN, _QUOTE = b'\n\r"'


class Record(NamedTuple):
    """A row's cells, the lines it takes, and the span of text it covers."""

    cells: list[str]
    line: int
    n_lines: int
    start: int
    end: int


@dataclass(frozen=True)
class Body:
    """Rows of text, as spans of about a block each. `lines` has each row's line in the file."""

    text: str
    spans: list[tuple[int, int]]
    lines: Sequence[int]

    def __getitem__(self, block: int) -> bytes:
        return self.text[slice(*self.spans[block])].encode()


def line_start(text: str, n_lines: int) -> int:
    """The offset that follows so many lines."""
    return max((match.end() for match in islice(_LINE.finditer(text), n_lines)), default=0)


def records(text: str, sep: str, start: int, line: int, stop: int) -> Iterator[Record]:
    """The rows between two offsets, of which `start` is the beginning of `line`."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for match in _LINE.finditer(text, start, stop):
            end = match.end()
            yield match.group()

    reader, done = csv.reader(lines(), delimiter=sep, skipinitialspace=True), 0
    try:
        for cells in reader:
            yield Record(cells, line + done, reader.line_num - done, start, end)
            start, done = end, reader.line_num
    except csv.Error:
        raise InputError(
            f"Line {line + done} starts a cell of more than {csv.field_size_limit():,} characters, "
            "which is the limit; look for a quotation mark that is never closed."
        ) from None


def cut_at_lines(text: str, start: int, stop: int, line: int, n_fields: int) -> Body:
    """The body on the assumption that each line is a row, which `is_regular` then tests."""
    spans = []
    while start < stop:
        end = text.find("\n", start + _block_size(n_fields), stop) + 1 or stop
        spans.append((start, end))
        start = end
    return Body(text, spans, range(line, line + len(text)))


def count_byte(block: bytes, character: str) -> int:
    """`bytes.count`, but several times quicker and without holding up other threads."""
    return int(np.count_nonzero(np.frombuffer(block, dtype=np.uint8) == ord(character)))


def is_regular(block: bytes, sep: str, n_fields: int) -> bool:
    """Whether each line has `n_fields` fields, with no quotation running past its end."""
    data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", dtype=np.uint8)
    has_quotes = _QUOTE in block
    is_stop = data == _FEED
    stops = np.flatnonzero(is_stop | (data == _QUOTE) if has_quotes else is_stop)
    ends_line = data[stops] == _FEED
    if _RETURN in block:
        returns = np.count_nonzero(data[stops[ends_line] - 1] == _RETURN)
        if returns != np.count_nonzero(data == _RETURN):
            return False
    is_sep = np.equal(data, ord(sep), out=is_stop).view(np.uint8)
    # Bytes add quickest. They wrap at 256, which the total then reveals.
    starts = np.append(0, stops[:-1] + 1)
    counts = np.add.reduceat(is_sep, starts, dtype=np.uint8 if n_fields <= 256 else np.int64)
    if counts.sum() != np.count_nonzero(is_sep):
        return False
    if has_quotes:
        opens = np.logical_xor.accumulate(~ends_line)
        if opens[ends_line].any():
            return False
        counts[1:][opens[:-1]] = 0
        counts = np.diff(np.cumsum(counts, dtype=np.int64)[ends_line], prepend=0)
    return bool((counts == n_fields - 1).all())


def walk(
    text: str, rows: Iterator[Record], sep: str, *, n_used: int, n_fields: int, file: str
) -> Body:
    """The body without its empty rows, or a refusal of the first ragged one.

    The header has `n_fields` fields, of which the first `n_used` hold columns.
    """
    kept: list[str] = []
    lines, spans, start, end = array("q"), [], 0, 0
    first_of_width: dict[int, Record] = {}
    widths: Counter[int] = Counter()
    ends_empty, block_size = False, _block_size(n_fields)
    for row in rows:
        cells, raw = row.cells, text[row.start : row.end]
        if not any(map(str.strip, cells)):
            continue
        if row.n_lines > 1 or raw[-1] not in "\r\n":
            _check_quotes(raw, sep, len(cells), row.line, file)
        width = len(cells)
        if width < n_used or (width != n_fields and "".join(cells[n_used:]).strip()):
            raise _ragged(row, n_used, sep, file)
        widths[width] += 1
        first_of_width.setdefault(width, row)
        ends_empty = ends_empty or not cells[n_used - 1].strip()
        kept.append(raw.rstrip("\r\n") + "\n")
        lines.append(row.line)
        end += len(kept[-1])
        if end - start >= block_size:
            spans.append((start, end))
            start = end
    # A row with a cell too many looks like one with a trailing separator if its last cell is empty.
    if len(widths) > 1 and ends_empty and sep != " ":
        usual = n_fields if n_fields in widths else widths.most_common(1)[0][0]
        odd = next(row for width, row in first_of_width.items() if width != usual)
        raise _ragged(odd, usual, sep, file)
    return Body("".join(kept), spans + [(start, end)] * (start < end), lines)


def _block_size(n_fields: int) -> int:
    return max(BLOCK_CHARACTERS, CHARACTERS_PER_FIELD * n_fields)


def _check_quotes(raw: str, sep: str, width: int, line: int, file: str) -> None:
    """A stray quotation mark swallows the rows up to the next one, or to the end."""
    lines = _LINE.findall(raw)
    try:
        list(csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if "end of data" in str(error) or len(lines) > 1:
            raise InputError(
                f"A quotation mark in line {line} of {file} is never closed; close it, or check "
                "that the file isn't cut short."
            ) from None
    # Two stray marks, such as dittos, make a valid cell of lines that are each a row.
    shapes = {tuple(is_number(c.strip()) for c in part.split(sep)) for part in lines}
    if len(lines) > 1 and len(shapes) == 1 and len(shape := shapes.pop()) == width and any(shape):
        raise InputError(
            f"A quotation mark in line {line} of {file} joins {len(lines):,} rows into one; "
            "remove it, or close it on the same line."
        )


def _ragged(row: Record, expected: int, sep: str, file: str) -> InputError:
    if len(row.cells) < expected:
        way_out = "complete or remove the line, and check that the file isn't cut short"
    else:
        way_out = f"put quotation marks around a cell that holds {sep!r}"
    return InputError(
        f"Line {row.line} of {file} has {counted(len(row.cells), 'field')} where {expected:,} "
        f"{'is' if expected == 1 else 'are'} expected; {way_out}. If the header or the separator "
        "was mistaken, give skip= or sep=."
    )
