"""Carrying the library's warnings into a report, where its reader will see them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from rocwise.core.errors import RocwiseWarning, warn


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Yield a list that gathers each distinct `RocwiseWarning`; they are issued again on exit."""
    messages: list[str] = []
    show_other = warnings.showwarning

    def gather(message: Warning | str, category: type[Warning], *place: object) -> None:
        if not issubclass(category, RocwiseWarning):
            show_other(message, category, *place)  # type: ignore[arg-type]
        elif str(message) not in messages:
            messages.append(str(message))

    with warnings.catch_warnings(action="always", category=RocwiseWarning):
        warnings.showwarning = gather  # type: ignore[assignment]
        yield messages
    for message in messages:
        warn(message)
