"""Sending records from part to part, as a global sort or a sum over clusters needs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from operator import getitem
from typing import TypeAlias

import numpy as np

from rocwise.core.types import NumberArray
from rocwise.distributed.parts import Parts

# Arrays with a row for each record. The one called "to" says which part it is sent to.
Records: TypeAlias = dict[str, NumberArray]

# With more parts than this, records travel in stages, which keeps the tasks from growing as n².
MOST_AT_ONCE = 24
# A shorter part isn't worth its tasks, and a longer one may not fit beside a worker's other work.
FEWEST_RECORDS, MOST_RECORDS = 1 << 14, 1 << 19


def exchange(parts: Parts[Records], n_parts: int) -> Parts[Records]:
    """Deliver each record to one of `n_parts`, where they stand in the order they were sent.

    Each stage changes one digit of a record's position into that of its destination.
    """
    if n_parts == 1:
        return parts.combined([range(len(parts))], _arrived)
    size, n_stages = max(len(parts), n_parts), 1
    while MOST_AT_ONCE**n_stages < size:
        n_stages += 1
    base, positions = math.ceil(size ** (1 / n_stages) - 1e-9), list(range(len(parts)))
    for stage in range(n_stages):
        unit, arrivals = base**stage, defaultdict(list)
        senders: list[int] = []
        digits: list[int] = []
        for sender, position in enumerate(positions):
            for digit in range(base):
                target = position + (digit - position // unit % base) * unit
                if target % (unit * base) < n_parts:
                    arrivals[target].append(len(senders))
                    senders.append(sender)
                    digits.append(digit)
        sorted_out = parts.map(partial(_by_digit, unit, base)).shared()
        pieces = sorted_out.take(senders).map(getitem, Parts.of(digits)).set_aside()
        positions = sorted(arrivals)
        parts = pieces.combined((arrivals[target] for target in positions), _arrived)
    return parts


def part_length(sizes: Sequence[int]) -> int:
    """How many records to send to each part, given how many each of the senders has."""
    return min(max(*sizes, FEWEST_RECORDS), MOST_RECORDS)


def joined(records: Sequence[Records]) -> Records:
    """Several sets of records as one."""
    return {name: np.concatenate([one[name] for one in records]) for name in records[0]}


def _by_digit(unit: int, base: int, records: Records) -> list[Records]:
    digits = (records["to"] // unit % base).astype(np.uint8)
    ends = np.bincount(digits, minlength=base).cumsum()
    groups = np.split(np.argsort(digits, kind="stable"), ends[:-1])
    return [{name: values[rows] for name, values in records.items()} for rows in groups]


def _arrived(*pieces: Records) -> Records:
    return joined(pieces)
