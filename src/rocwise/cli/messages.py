"""The library's messages, in the command line's own terms."""

import re
import sys

# Keyword arguments that the commands offer under the same name.
_FLAGS = (
    "against|alternative|by|cluster|confidence_level|correction|cost_fn|cost_fp|decimal|direction"
    "|encoding|firth|frequency_weights|link|method|multiclass|n_folds|n_repeats|n_resamples"
    "|positive|prevalence|reference|sampling_weights|sep|sheet|signal|skip|test_size"
)
_KEYWORD = re.compile(rf"(?<![\w'(])({_FLAGS})=(True|(?=[\"'\w]))?")


def as_flags(message: str) -> str:
    """Rewrite ``firth=True`` as ``--firth`` and ``sep=";"`` as ``--sep ";"``."""

    def flag(match: re.Match[str]) -> str:
        return "--" + match[1].replace("_", "-") + (" " if match[2] == "" else "")

    return _KEYWORD.sub(flag, message)


def complain(kind: str, message: str) -> None:
    """Print a warning or an error as one line on standard error."""
    line = "".join(letter if letter.isprintable() else " " for letter in as_flags(message))
    print(f"rocwise: {kind}: {line}", file=sys.stderr)
