"""Terminals that lack some letters, and pipes that close early."""

import codecs
import io
import os
import sys

# A question mark in place of a minus sign would change a number.
_ASCII = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("“”", '"'),
    **{"′": "'", "″": "''", "∞": "Inf", "√": "sqrt ", "…": "...", "²": "2", "ₐ": "_a", "β": "beta"},
}


def spell_out_missing_letters() -> None:
    """Have standard output and error write in ASCII whatever their encoding lacks."""
    codecs.register_error("rocwise", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="rocwise")


def discard_output() -> None:
    """Spare Python's last flush a pipe that has closed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letter = error.object[error.start]
    return _ASCII.get(letter, ascii(letter)[1:-1]), error.start + 1
