import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import rocwise as rw
from rocwise.sdt import rating_likelihood
from tests.reference import answers

HANLEY = {"signal": [3, 2, 2, 11, 33], "noise": [33, 6, 6, 11, 2]}
R = answers("sdt")["ratings"]


def test_worked_example():
    fit = rw.sdt.ratings(**HANLEY)
    published = (2.32367, 1.40252, 1.90777, 0.91133)
    assert (fit.mean, fit.sd, fit.d_a, fit.auc) == pytest.approx(published, abs=1e-5)
    curve = rw.sdt.rating_curve(**HANLEY)
    assert curve.auc == pytest.approx(0.8931711, abs=5e-8)
    assert curve.auc_interval(method="delong").se == pytest.approx(0.0307244, abs=5e-8)
    points = fit.points()
    assert points["hit_rate"].tolist() == pytest.approx(np.array([48, 46, 44, 33]) / 51)
    assert points["z_false_alarm"].tolist() == pytest.approx(
        stats.norm.ppf(np.array([25, 19, 13, 2]) / 58)
    )


@pytest.mark.parametrize("variance", ["unequal", "equal"])
@pytest.mark.parametrize("name", R)
def test_fits_match_clm(name, variance):
    fit = rw.sdt.ratings(signal=R[name]["signal"], noise=R[name]["noise"], variance=variance)
    expected = R[name][variance]
    size = len(expected["estimate"])
    ours = [*fit.criteria, fit.mean, math.log(fit.sd)][:size]
    assert ours == pytest.approx(expected["estimate"], abs=1e-8)
    assert np.sqrt(fit.covariance.diagonal())[:size] == pytest.approx(expected["se"], rel=1e-7)
    assert fit.covariance[-2, -1] == pytest.approx(expected["covariance"], rel=1e-6)
    assert fit.loglik == pytest.approx(expected["loglik"], rel=1e-12)


def test_derived_errors_and_tests_follow_from_clm():
    fit, unequal, equal = (
        rw.sdt.ratings(**HANLEY),
        *map(R["hanley_mcneil"].get, ["unequal", "equal"]),
    )
    at, errors, shared = unequal["estimate"][-2:], unequal["se"][-2:], unequal["covariance"]
    covariance = np.array([[errors[0] ** 2, shared], [shared, errors[1] ** 2]])
    formulas = {
        "mean": lambda p: p[0],
        "sd": lambda p: math.exp(p[1]),
        "d_a": lambda p: p[0] / math.sqrt((1 + math.exp(2 * p[1])) / 2),
        "auc": lambda p: stats.norm.cdf(p[0] / math.sqrt(1 + math.exp(2 * p[1]))),
    }
    for name, formula in formulas.items():
        slope = optimize.approx_fprime(at, formula)
        se = math.sqrt(slope @ covariance @ slope)
        assert fit.to_frame().loc[name, "se"] == pytest.approx(se, rel=1e-5)
    assert fit.interval("sd").low == pytest.approx(math.exp(at[1] - 1.959964 * errors[1]))

    ratio = 2 * (unequal["loglik"] - equal["loglik"])
    assert fit.equal_variance_test().pvalue == pytest.approx(stats.chi2.sf(ratio, 1))
    cuts = np.array([-np.inf, *unequal["estimate"][:-2], np.inf])
    expected = [58 * np.diff(stats.norm.cdf(cuts))]
    expected.append(51 * np.diff(stats.norm.cdf(cuts, at[0], math.exp(at[1]))))
    g2 = stats.power_divergence(HANLEY["noise"] + HANLEY["signal"], np.ravel(expected), lambda_=0)
    test = fit.goodness_of_fit()
    assert (test.statistic, test.df) == pytest.approx((g2.statistic, 2))


def test_swapping_signal_and_noise_inverts_the_sd():
    fit = rw.sdt.ratings(**HANLEY)
    swapped = rw.sdt.ratings(signal=HANLEY["noise"], noise=HANLEY["signal"])
    assert (swapped.sd, swapped.d_a) == pytest.approx((1 / fit.sd, -fit.d_a))


def test_unused_ratings_are_left_out():
    fit = rw.sdt.ratings(signal=[0, 3, 2, 0, 2, 11, 33], noise=[0, 33, 6, 0, 6, 11, 2])
    assert fit.categories.tolist() == [1, 2, 4, 5, 6]
    assert fit.points().equals(rw.sdt.ratings(**HANLEY).points())


@pytest.mark.parametrize(
    ("noise", "signal", "reason"),
    [
        ([0, 9, 0], [0, 7, 0], "only one rating"),
        ([9, 4, 0, 0], [0, 0, 3, 8], "overlap in at most one"),
        ([9, 4, 1, 0], [0, 0, 3, 8], "overlap in at most one"),
        ([0, 0, 3, 8], [9, 4, 1, 0], "overlap in at most one"),
        ([9, 0, 4], [3, 0, 8], 'only two ratings.*variance="equal"'),
        ([9, 4, 2, 1], [3, 0, 0, 8], "sd runs off to infinity"),
        ([9, 4, 2, 0, 0], [1, 0, 3, 5, 8], "sd runs off to infinity"),
        ([9, 0, 0, 1], [3, 4, 5, 8], "sd runs off to 0"),
        ([9, 5, 2, 1], [0, 0, 5, 8], "sd runs off to 0"),
    ],
)
def test_a_table_with_no_maximum_is_refused(noise, signal, reason):
    with pytest.raises(rw.InputError, match=f"isn't identified: .*{reason}"):
        rw.sdt.ratings(signal=signal, noise=noise)


def test_two_ratings_give_the_yes_no_dprime():
    fit = rw.sdt.ratings(signal=[10, 40], noise=[30, 20], variance="equal")
    counted = rw.sdt.yes_no(hits=40, misses=10, false_alarms=20, correct_rejections=30)
    assert fit.mean == pytest.approx(counted.dprime)
    assert fit.interval("mean").se == pytest.approx(counted.dprime_se)
    with pytest.raises(rw.InputError, match="fits exactly"):
        fit.goodness_of_fit()


def sparse_tables(count, seed):
    rng = np.random.default_rng(seed)
    while count:
        shares = rng.dirichlet(np.full(rng.integers(3, 6), 0.6), size=2)
        table = rng.multinomial(rng.choice([5, 12, 60]), shares)
        if (table := table[:, table.any(axis=0)]).shape[1] > 2:
            count -= 1
            yield table


def test_identified_means_that_the_profile_has_a_peak():
    """The likelihood is concave at each sd, so a scan over sd finds every local maximum."""
    n_fitted = 0
    for table in sparse_tables(120, seed=5):
        if rating_likelihood.obstacle(table, free_sd=False):
            continue
        scan = [rating_likelihood.maximise_at(table, log_sd).loglik for log_sd in range(-4, 5)]
        try:
            fit = rw.sdt.ratings(signal=table[1], noise=table[0])
        except rw.InputError:
            # Far enough out, the fit is all but perfect, and still improving.
            perfect = special.xlogy(table, table / table.sum(axis=1, keepdims=True)).sum()
            assert max(scan[0], scan[-1]) == pytest.approx(max(scan), abs=1e-9)
            assert perfect - max(scan) < 0.2 * (perfect - scan[4])
        else:
            n_fitted += 1
            assert fit.loglik >= max(scan) - 1e-9
            assert fit.loglik > max(scan[0], scan[-1]) + 1e-3
    assert 30 < n_fitted < 90


def test_an_extreme_sd_is_reached():
    table = np.array([[0, 0, 0, 4, 3, 1], [85, 46, 171, 533, 2, 163]])
    fit = rw.sdt.ratings(signal=table[1], noise=table[0])
    for shift in (-0.01, 0.01):
        assert rating_likelihood.maximise_at(table, math.log(fit.sd) + shift).loglik < fit.loglik


@pytest.mark.parametrize(
    ("signal", "noise", "complaint"),
    [
        ([1, 2, 3], [1, 2], "differ in shape"),
        ([1, 2, 3], 4, "one count for every rating"),
        ([0.2, 0.3, 0.5], [1, 2, 3], "whole numbers"),
        ([0, 0, 0], [1, 2, 3], "no signal trials"),
        ([1] * 300, [2] * 300, "not the trials"),
    ],
)
def test_bad_counts_are_named(signal, noise, complaint):
    with pytest.raises(rw.InputError, match=complaint):
        rw.sdt.ratings(signal=signal, noise=noise)
