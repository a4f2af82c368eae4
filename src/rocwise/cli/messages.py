"""The library's messages, in the command line's own terms."""

import re
import sys

# Keyword arguments that the commands offer under the same name.
_FLAGS = """
    against alpha alternative at_least auc beta by cluster condition confidence confidence_level
    correct_rejections correction correlation cost_fn cost_fp decimal design direction encoding
    false_alarm_rate false_alarms firth fpr frequency_weights group hit_rate hits
    ids_within_groups interval levels link margin method misses multiclass n_folds n_negative
    n_noise n_positive n_repeats n_resamples n_signal participant positive power prevalence
    rating ratio reference response sampling_weights sd_ratio sensitivity sep sheet signal
    signal_response skip specificity standardize stimulus test test_size threshold tpr variance
    scheduler workers
"""
_NAMES = "|".join(_FLAGS.split())
_KEYWORD = re.compile(rf"(?<![\w'(])({_NAMES})=(True|(?=[\"'\w]))?")


def as_flags(message: str) -> str:
    """Rewrite ``firth=True`` as ``--firth`` and ``sep=";"`` as ``--sep ";"``."""

    def flag(match: re.Match[str]) -> str:
        return "--" + match[1].replace("_", "-") + (" " if match[2] == "" else "")

    return _KEYWORD.sub(flag, message)


def complain(kind: str, message: str) -> None:
    """Print a warning or an error as one line on standard error."""
    line = "".join(letter if letter.isprintable() else " " for letter in as_flags(message))
    print(f"rocwise: {kind}: {line}", file=sys.stderr)
