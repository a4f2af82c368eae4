"""Reading the columns of a trial table: which trials are signal, which answers yes, how sure."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rocwise.core.errors import InputError, listed
from rocwise.core.labels import class_labels, evident_positive, find_label, label_key
from rocwise.core.types import BoolArray, IntArray, Label
from rocwise.core.values import as_scores

# Enough for a slider that runs from 0 to 100.
MOST_LEVELS = 101


def read_stimulus(values: pd.Series, signal: Label | None) -> tuple[BoolArray, Label, Label]:
    """Which trials hold a signal, then the labels of signal and of noise."""
    name, (codes, classes) = str(values.name), class_labels(values)
    if len(classes) == 1:
        raise InputError(
            f"{name!r} is {classes[0]!r} on every trial; both signal and noise trials are needed."
        )
    if len(classes) > 2:
        raise InputError(
            f"{name!r} has {len(classes):,} labels ({listed(classes)}) where two are needed; "
            "recode it as signal and noise."
        )
    if signal is not None:
        position = find_label(signal, classes, option="signal", name=name)
    elif (evident := evident_positive(classes)) is not None:
        position = evident
    else:
        raise InputError(
            f"The signal in {name!r} must be stated, because its labels are {listed(classes)}; "
            "name one with signal=."
        )
    return codes == position, classes[position], classes[1 - position]


def read_response(
    values: pd.Series, signal_response: Label | None, signal: Label, noise: Label
) -> tuple[BoolArray, Label]:
    """Which answers report a signal, and the label of that answer."""
    name, (codes, classes) = str(values.name), class_labels(values)
    if len(classes) > 2:
        raise InputError(
            f"{name!r} has {len(classes):,} labels ({listed(classes)}) where two are needed; "
            "leave unanswered trials empty, or pass a rating scale as rating=."
        )
    if signal_response is not None:
        find_label(signal_response, classes, option="signal_response", name=name)
    elif (signal_response := _evident_response(classes, signal, noise)) is None:
        raise InputError(
            f"The answer in {name!r} that reports a signal ({signal!r}) must be stated; name "
            f"{listed(classes, last='or')} with signal_response=."
        )
    is_yes = np.array([label_key(label) == label_key(signal_response) for label in classes])
    return is_yes[codes], classes[int(is_yes.argmax())] if is_yes.any() else signal_response


def _evident_response(classes: list[Label], signal: Label, noise: Label) -> Label | None:
    evident_signal = evident_positive([noise, signal])
    if evident_signal == 0:  # 0 is the signal: an answer of 1 could mean "yes" or "stimulus 1"
        return None
    # Codes such as 1 and 2 needn't mean the same in both columns, as the words old and new do.
    are_words = not any(label_key(label).lstrip("-").isdigit() for label in (signal, noise))
    shares_labels = set(map(label_key, classes)) <= {label_key(signal), label_key(noise)}
    if shares_labels and (are_words or evident_signal == 1):
        return signal
    if len(classes) == 2:
        return None if (position := evident_positive(classes)) is None else classes[position]
    # The same answer on every trial.
    for no, yes in (("no", "yes"), (False, True)):
        if label_key(classes[0]) in (label_key(no), label_key(yes)):
            return yes
    return None


def read_scale(values: pd.Series, *, is_reversed: bool) -> tuple[IntArray, list[Label]]:
    """Code ratings from 0, on the levels found anywhere in the table, lowest or highest first."""
    scores = as_scores(values)
    distinct, codes = np.unique(scores.values, return_inverse=True)
    if len(distinct) > MOST_LEVELS:
        raise InputError(
            f"{values.name!r} has {len(distinct):,} distinct values, and a rating scale may have "
            f"at most {MOST_LEVELS}; round it, or analyse it as a score with a ROC curve."
        )
    if scores.levels is None:
        levels = [int(level) if level % 1 == 0 else level for level in distinct.tolist()]
        _refuse_missing_codes(levels, str(values.name))
    else:
        levels = [scores.levels[code] for code in distinct]
    return (len(levels) - 1 - codes, levels[::-1]) if is_reversed else (codes, levels)


def _refuse_missing_codes(levels: list[Any], name: str) -> None:
    """Programs write 99 or −1 for no answer, which would pass for an end of the scale."""
    if len(levels) < 3:
        return
    for end, rest in ((levels[0], levels[1:]), (levels[-1], levels[:-1])):
        gap = min(abs(end - rest[0]), abs(end - rest[-1]))
        is_far = gap > rest[-1] - rest[0] and re.fullmatch(r"-?(9+[789]?|77|88|inf)", str(end))
        if is_far or (end < 0 < rest[0] and gap > rest[1] - rest[0]):
            raise InputError(
                f"{name!r} runs from {rest[0]} to {rest[-1]} but also holds {end}, which looks "
                "like a code for no answer; leave those cells empty, or renumber the scale."
            )


def fold(
    is_yes: BoolArray, confidence: IntArray, levels: list[Label], name: str
) -> tuple[IntArray, list[str]]:
    """One scale, from the surest no through the least sure answers to the surest yes."""
    n_levels, no, yes = len(levels), confidence[~is_yes], confidence[is_yes]
    if n_levels > 2 and len(no) and len(yes) and (no.max() < yes.min() or yes.max() < no.min()):
        raise InputError(
            f"{name!r} alone tells which answer was given, so it is one scale from sure no to sure "
            "yes, not confidence within each answer; pass it as rating=."
        )
    names = [f"no {level}" for level in levels[::-1]] + [f"yes {level}" for level in levels]
    return np.where(is_yes, n_levels + confidence, n_levels - 1 - confidence), names


def split_scale(
    values: pd.Series, threshold: Label, codes: IntArray, levels: list[Label]
) -> BoolArray:
    """Which ratings lie beyond the threshold, towards the signal's end of a scale as coded."""
    name = str(values.name)
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        return codes > find_label(threshold, levels, option="threshold", name=name)
    try:
        point = float(threshold)
    except ValueError:
        point = np.nan
    scale = np.array(levels, dtype=np.float64)
    is_beyond = scale > point if scale[0] <= scale[-1] else scale < point
    if is_beyond.all() or not is_beyond.any():
        raise InputError(
            f"threshold={threshold!r} doesn't divide {name!r}, which runs from {levels[0]} to "
            f"{levels[-1]}; give the last rating that counts as no."
        )
    return np.asarray(is_beyond[codes])
