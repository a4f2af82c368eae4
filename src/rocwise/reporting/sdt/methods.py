"""What was done, in words that can go into a paper, with the sources."""

from rocwise.reporting.blocks import Numbered, Paragraph, Section
from rocwise.sdt.corrections import Correction
from rocwise.sdt.detection import Design
from rocwise.sdt.rating_fit import Variance

# Each is listed when the text cites it.
REFERENCES = {
    "Dorfman and Alf, 1969": "Dorfman DD, Alf E (1969). Maximum-likelihood estimation of "
    "parameters of signal-detection theory and determination of confidence intervals: "
    "rating-method data. Journal of Mathematical Psychology 6, 487–496.",
    "Gourevitch and Galanter, 1967": "Gourevitch V, Galanter E (1967). A significance test for "
    "one parameter isosensitivity functions. Psychometrika 32, 25–33.",
    "Hautus, 1995": "Hautus MJ (1995). Corrections for extreme proportions and their biasing "
    "effects on estimated values of d′. Behavior Research Methods, Instruments, & Computers 27, "
    "46–51.",
    "Holm, 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Stanislaw and Todorov, 1999": "Stanislaw H, Todorov N (1999). Calculation of signal "
    "detection theory measures. Behavior Research Methods, Instruments, & Computers 31, 137–149.",
}
CORRECTIONS = {
    "none": "The rates were not corrected.",
    "loglinear": "Every rate was taken as (k + 0.5)/(n + 1), the log-linear rule (Hautus, 1995).",
    "half": "Rates of 0 and 1 were replaced by 1/(2n) and 1 − 1/(2n).",
}
MEANS = (
    "Each measure was computed for each participant separately, then averaged over participants; "
    "the intervals of the means use the t distribution."
)
CONTRASTS = (
    "Conditions were compared by paired t tests on the participants who had both, and groups by "
    "Welch's t test, applied to each participant's difference to test an interaction. Effect "
    "sizes are Cohen's d, on the standard deviation of the differences when paired and on the "
    "pooled one otherwise, with intervals from the noncentral t distribution. The p-values were "
    "adjusted for all the contrasts of one measure (Holm, 1979); the intervals were not."
)
OWN_CONTRASTS = (
    "The d′ values of two conditions were compared by a z test, which speaks of this observer "
    "only. The p-values were adjusted for all the pairs (Holm, 1979); the intervals were not."
)


def yes_no(correction: Correction, design: Design) -> str:
    """How the yes/no measures were computed."""
    dprime = "(z(H) − z(F))/√2" if design == "2afc" else "z(H) − z(F)"
    return (
        f"From the hit rate H and false-alarm rate F, sensitivity is d′ = {dprime} and the "
        "criterion is c = −(z(H) + z(F))/2 (Stanislaw and Todorov, 1999). Standard errors of one "
        "observer's d′ and c are by the delta method (Gourevitch and Galanter, 1967). "
        + CORRECTIONS[correction]
    )


def ratings(variance: Variance) -> str:
    """How the ratings were fitted."""
    signal = "N(mean, sd²)" if variance == "unequal" else "N(mean, 1)"
    return (
        "The ratings were fitted by maximum likelihood (Dorfman and Alf, 1969), with noise "
        f"N(0, 1), signal {signal} and ordered criteria, leaving out unused ratings. "
        "Sensitivity is dₐ = mean × √(2/(1 + sd²)), with a Wald interval. A table whose likelihood "
        "has no finite maximum was flagged and given no estimates. The empirical AUC is the area "
        "under the observed points joined by straight lines; with few ratings it tends to lie "
        "below the fitted one."
    )


def section(*paragraphs: str) -> Section:
    """The paragraphs, then the works they cite."""
    cited = [full for short, full in REFERENCES.items() if any(short in one for one in paragraphs)]
    return Section("Methods", [*map(Paragraph, paragraphs), Numbered(cited)])
