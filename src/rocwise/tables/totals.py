"""A row of totals at the foot of a table, told from a case by its arithmetic."""

from collections.abc import Iterable
from dataclasses import dataclass

from rocwise.core.errors import warn
from rocwise.core.numerals import readings
from rocwise.tables.header import Row

_WORDS = {"total", "totals", "grand total", "sum", "totale", "totaal", "summe", "somme", "gesamt"}
# A sheet adds the numbers it holds, and may then save them rounded.
_ROUNDING = 0.005
# Sums are the largest numbers in their row, and adding every column of a long file is slow.
_COLUMNS_ADDED = 3


@dataclass
class _Sum:
    """A column added up, reading it with one decimal mark."""

    claimed: float
    total: float = 0
    largest: float = 0

    def is_met(self) -> bool:
        size, gap = abs(self.claimed), abs(self.total - self.claimed)
        if size > self.largest:
            return gap <= _ROUNDING * size
        # Among values of both signs, only matching decimals rule out chance.
        return size < self.largest and size % 1 > 0 and gap < 1e-9 * size


def is_total_word(label: str) -> bool:
    """Whether a row headed so may be one of totals."""
    return label.lower().rstrip(":") in _WORDS


def is_total(last: Row, above: Iterable[Row], file: str) -> bool:
    """Whether the last row is headed by a word such as Total, and adds up a column above it.

    The word alone won't do: Total is also a kind of surgery, and Sum a surname.
    """
    at, label = next(((at, cell.strip()) for at, cell in enumerate(last) if cell.strip()), (0, ""))
    if not is_total_word(label):
        return False
    claims = {field: readings(cell.strip()) for field, cell in enumerate(last)}
    by_size = sorted(claims, key=lambda field: -max(map(abs, claims[field].values()), default=0))
    sums = {
        (field, mark): _Sum(number)
        for field in by_size[:_COLUMNS_ADDED]
        for mark, number in claims[field].items()
    }
    for row in above:
        if at < len(row) and row[at].strip().lower() == label.lower():
            return False
        for (field, mark), column in sums.items():
            number = readings(row[field].strip()).get(mark, 0) if field < len(row) else 0
            column.total += number
            column.largest = max(column.largest, abs(number))
    if any(column.is_met() for column in sums.values()):
        warn(f"Left out the last row of {file}, which is headed {label!r} and sums those above.")
        return True
    warn(f"The last row of {file} is headed {label!r} but shows no sums; it counts as a case.")
    return False
