"""The methods paragraph of a report on scores."""

from collections.abc import Sequence

from rocwise.core.results import Comparison
from rocwise.reporting.parts.classification import THRESHOLD_RESAMPLES, proportion_methods
from rocwise.reporting.parts.sample import Sample
from rocwise.reporting.parts.software import software_sentence
from rocwise.reporting.scores.measuring import AUC, Difference, Marker
from rocwise.reporting.scores.request import Request
from rocwise.reporting.wording import joined

# A word in a method's name, and where that method is from.
_SOURCES = {
    "DeLong": "DeLong et al., 1988",
    "Newcombe": "Newcombe, 2006",
    "unpaired Venkatraman": "Venkatraman, 2000",
    " paired Venkatraman": "Venkatraman and Begg, 1996",
}


def methods(
    sample: Sample,
    markers: Sequence[Marker],
    differences: Sequence[Difference],
    omnibus: Comparison | None,
    request: Request,
) -> str:
    """What was really run."""
    intervals = [marker.estimates[AUC].method for marker in markers]
    lower = [one.scored.score for one in markers if one.scored.curve.direction == "lower"]
    way = "lower" if len(lower) == len(markers) else "higher"
    exception = f", except for {joined(dict.fromkeys(lower))}" if lower and way == "higher" else ""
    sentences = [
        sample.description(),
        f"The positive class was “{sample.positive}”, and a {way} score indicated it{exception}.",
        f"The area under each empirical ROC curve has an interval by {cited(intervals)}.",
    ]
    if others := [name for name in markers[0].estimates if name != AUC]:
        source = " (standardised as by McClish, 1989)" * request.standardize
        sentences.append(f"These were also estimated{source}: {'; '.join(others)}.")
    if omnibus is not None:
        sentences.append(f"The equality of all the AUCs was tested by {cited([omnibus.method])}.")
    if tests := [one.test.method for one in differences]:
        sides = "two-sided" if differences[0].test.alternative == "two-sided" else "one-sided"
        adjusted = ", and p-values were adjusted for the number of pairs (Holm, 1979)"
        sentences.append(
            f"Curves were compared by these {sides} tests: {cited(tests)}"
            f"{adjusted * (len(markers) > 2)}."
        )
    if request.test == "venkatraman":
        sentences.append(f"Each permutation test drew {request.n_resamples:,} permutations.")
    if others or request.band or any("bootstrap" in name for name in intervals + tests):
        kind = "of whole clusters" if sample.n_clusters else "of the cases"
        sentences.append(f"Bootstraps drew {request.n_resamples:,} resamples {kind}.")
    threshold = f"Each threshold was set at {request.policy.description}"
    if any(marker.stability for marker in markers):
        threshold += (
            f", and chosen again in {THRESHOLD_RESAMPLES:,} bootstrap resamples, for its interval "
            "and its performance on the cases left out"
        )
    sentences += [
        f"{threshold}.",
        proportion_methods(sample, request.prevalence),
        f"All intervals are two-sided and at the {100 * request.confidence_level:g}% level, and "
        f"the random seed was {request.seed}.",
        software_sentence(),
    ]
    return " ".join(sentences)


def cited(names: Sequence[str]) -> str:
    """Methods by name, then their sources."""
    text = " " + "; ".join(dict.fromkeys(names))
    sources = [source for word, source in _SOURCES.items() if word in text]
    return text[1:] + f" ({'; '.join(sources)})" * bool(sources)
