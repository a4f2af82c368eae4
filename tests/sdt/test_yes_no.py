import math
from itertools import product
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rocwise as rw
from tests.reference import answers

z, density = NormalDist().inv_cdf, NormalDist().pdf
COUNTS = ("hits", "misses", "false_alarms", "correct_rejections")


def table(*counts, **options):
    return rw.sdt.yes_no(**dict(zip(COUNTS, counts, strict=True)), **options)


def test_worked_rates():
    result = rw.sdt.yes_no(hit_rate=[0.8, 0.6, 0.35], false_alarm_rate=[0.4, 0.2, 0.07])
    assert result.dprime == pytest.approx([1.0949683, 1.0949683, 1.0904706], abs=5e-8)


def test_worked_survey_counts():
    result = table([393, 171, 26], [1693, 1915, 2060], [1562, 462, 53], [33709, 34809, 35218])
    assert result.hit_rate == pytest.approx([0.1883988, 0.0819751, 0.0124640], abs=5e-8)
    assert result.false_alarm_rate == pytest.approx([0.0442857, 0.0130986, 0.0015027], abs=5e-8)
    assert result.dprime == pytest.approx([0.8191705, 0.8313681, 0.7246799], abs=5e-8)


def test_every_measure_follows_its_definition():
    result, hit, false = table(40, 10, 20, 30), z(0.8), z(0.4)
    variance = 0.8 * 0.2 / 50 / density(hit) ** 2 + 0.4 * 0.6 / 50 / density(false) ** 2
    expected = {
        "dprime": hit - false,
        "criterion": -(hit + false) / 2,
        "relative_criterion": -(hit + false) / 2 / (hit - false),
        "location": -false,
        "beta": density(hit) / density(false),
        "log_beta": math.log(density(hit) / density(false)),
        "a_prime": 0.5 + 0.4 * 1.4 / (4 * 0.8 * 0.6),
        "b_double_prime": (0.16 - 0.24) / (0.16 + 0.24),
        "dprime_se": math.sqrt(variance),
        "criterion_se": math.sqrt(variance) / 2,
    }
    assert {name: getattr(result, name) for name in expected} == pytest.approx(expected, rel=1e-12)
    row = result.to_frame(confidence_level=0.9).iloc[0]
    assert row["dprime_low"] == pytest.approx(hit - false - z(0.95) * math.sqrt(variance))
    assert row["criterion_high"] == result.criterion_interval(confidence_level=0.9).high


def test_below_chance_mirrors_above_chance():
    above, below = table(40, 10, 20, 30), table(20, 30, 40, 10)
    assert below.dprime == pytest.approx(-above.dprime)
    assert below.a_prime == pytest.approx(1 - above.a_prime)
    assert below.b_double_prime == pytest.approx(above.b_double_prime)
    assert below.criterion == pytest.approx(above.criterion)


def test_at_chance_the_relative_criterion_is_undefined():
    result = table(3, 7, 9, 21)
    assert (result.dprime, result.beta, result.a_prime) == (0, 1, 0.5)
    assert math.isnan(result.relative_criterion)


def test_the_log_linear_rule_corrects_both_rates():
    result = table(20, 0, 3, 27, correction="loglinear")
    assert result.dprime == pytest.approx(3.19198452757, abs=1e-11)
    assert result.criterion == pytest.approx(-0.384760132863, abs=1e-11)
    assert (result.hits, result.misses) == (20, 0)


def test_the_half_rule_corrects_only_extreme_rates():
    result = table([20, 12], [0, 8], [3, 0], [27, 30], correction="half")
    assert result.hit_rate == pytest.approx([1 - 1 / 40, 0.6])
    assert result.false_alarm_rate == pytest.approx([0.1, 1 / 60])


@pytest.mark.parametrize("counts", [(15, 0, 15, 0), (15, 0, 3, 12), (5, 10, 0, 15)])
def test_an_uncorrected_extreme_rate_is_refused(counts):
    with pytest.raises(rw.InputError, match=r"without a correction.*loglinear"):
        table(*counts, correction="none")


@pytest.mark.parametrize("correction", ["auto", "none", "loglinear", "half"])
def test_no_correction_invents_trials(correction):
    with pytest.raises(rw.InputError, match="no signal trials"):
        table(0, 0, 4, 16, correction=correction)
    with pytest.raises(rw.InputError, match=r"no noise trials \(at position 1\)"):
        table(4, 16, [1, 0], [1, 0], correction=correction)


def test_two_alternatives_divide_by_root_two():
    forced, plain = table(40, 10, 15, 35, correction="none", design="2afc"), table(40, 10, 15, 35)
    assert forced.dprime == pytest.approx(0.965923240044, abs=1e-11)
    assert forced.dprime_se == pytest.approx(plain.dprime_se / math.sqrt(2))
    assert forced.criterion == plain.criterion


def test_auto_is_decided_once_for_the_whole_call():
    assert table([40, 30], [10, 20], 20, 30).correction == "none"
    with pytest.warns(rw.RocwiseWarning, match="1 of 2 tables has a rate of 0 or 1"):
        result = table([40, 50], [10, 0], 20, 30)
    assert result.correction == "loglinear"
    assert result.dprime[0] == pytest.approx(z(40.5 / 51) - z(20.5 / 51))
    assert "log-linear" in repr(result)


def test_rates_alone_have_no_correction_and_no_errors():
    result = rw.sdt.yes_no(hit_rate=0.8, false_alarm_rate=0.4)
    assert result.dprime_se is None
    assert "dprime_low" not in result.to_frame()
    for refused in (
        result.dprime_interval,
        lambda: rw.sdt.against_chance(result),
        lambda: rw.sdt.yes_no(hit_rate=1, false_alarm_rate=0.4),
        lambda: rw.sdt.yes_no(hit_rate=0.8, false_alarm_rate=0.4, correction="loglinear"),
    ):
        with pytest.raises(rw.InputError, match="n_signal= and n_noise="):
            refused()


def test_rates_with_their_trials_are_counts():
    result = rw.sdt.yes_no(hit_rate=0.35, false_alarm_rate=0.07, n_signal=20, n_noise=100)
    pd.testing.assert_frame_equal(result.to_frame(), table(7, 13, 7, 93).to_frame())
    rounded = rw.sdt.yes_no(hit_rate=0.33, false_alarm_rate=0.07, n_signal=20, n_noise=100)
    with pytest.raises(rw.InputError, match="whole counts"):
        rw.sdt.against_chance(rounded)


def test_arrays_keep_their_shape_and_series_their_labels():
    grid = table(np.array([[10], [120]], dtype=np.int8), np.int8(100), [5, 6, 7], 30)
    assert grid.dprime.shape == (2, 3)
    assert grid[1, 2].dprime == table(120, 100, 7, 30).dprime
    hits = pd.Series([40, 30], index=["a", "b"])
    assert table(hits, 50 - hits, 20, 30).to_frame().loc["b", "hits"] == 30
    with pytest.raises(rw.InputError, match="index"):
        table(hits, (50 - hits)[::-1], 20, 30)
    with pytest.raises(rw.InputError, match="one table"):
        grid.dprime_interval()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((0.8, 0.2, 0.4, 0.6), "hits= must count trials in whole numbers"),
        ((4, -1, 3, 3), "misses= must count.*not -1"),
        ((4, [1, None], 3, 3), r"missing value \(at position 1\)"),
        ((np.ma.array([4, 5], mask=[0, 1]), 1, 3, 3), "missing value"),
        ((4, 1, math.inf, 3), "finite"),
        ((4, "one", 3, 3), "must hold numbers"),
        (([1, 2], [1, 2, 3], 3, 3), "differ in shape"),
        (([], 1, 3, 3), "empty"),
        ((4, 1, 3, None), "Give all of"),
    ],
)
def test_bad_counts_are_named(arguments, complaint):
    with pytest.raises(rw.InputError, match=complaint):
        table(*arguments)


def test_a_percentage_is_not_a_rate():
    with pytest.raises(rw.InputError, match="proportion from 0 to 1, not 80"):
        rw.sdt.yes_no(hit_rate=80, false_alarm_rate=0.4)


@pytest.mark.parametrize("case", answers("sdt")["exact"], ids=lambda case: str(case["counts"]))
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_test_of_chance_matches_r(case, alternative):
    test = rw.sdt.against_chance(
        table(*case["counts"], correction="loglinear"), alternative=alternative
    )
    assert test.pvalue == pytest.approx(case[alternative], rel=1e-9)


@pytest.mark.parametrize(("n_signal", "n_noise"), [(12, 12), (4, 40)])
def test_the_test_of_chance_holds_its_size(n_signal, n_noise):
    hits, false = np.array(list(product(range(n_signal + 1), range(n_noise + 1)))).T
    every = table(hits, n_signal - hits, false, n_noise - false, correction="loglinear")
    rejects = [rw.sdt.against_chance(one).pvalue <= 0.05 for one in every]
    for rate in (0.01, 0.05, 0.2, 0.5, 0.9):
        chance = stats.binom.pmf(hits, n_signal, rate) * stats.binom.pmf(false, n_noise, rate)
        assert 0 < chance @ rejects <= 0.05


def test_wald_tests():
    first, second = table(45, 5, 10, 40), table(30, 20, 10, 40)
    assert rw.sdt.against_chance(first, method="wald").statistic == first.dprime / first.dprime_se
    test = rw.sdt.compare_dprimes(second, first)
    statistic = (z(0.6) - z(0.9)) / math.hypot(first.dprime_se, second.dprime_se)
    assert test.statistic == pytest.approx(statistic)
    assert test.pvalue == pytest.approx(2 * NormalDist().cdf(statistic))
    with pytest.raises(rw.InputError, match="corrected differently"):
        rw.sdt.compare_dprimes(first, table(45, 5, 10, 40, correction="loglinear"))
