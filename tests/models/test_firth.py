"""Firth's penalty where logistf doesn't reach, against a direct search of its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import rocwise as rw
from tests.models.tables import LINKS, simulated

X = np.arange(1.0, 9)
MATRIX = np.column_stack([np.ones(8), X])
DISTRIBUTIONS = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}


def search(function, start):
    options = {"xatol": 1e-7, "fatol": 1e-13, "maxfev": 5000}
    return optimize.minimize(lambda b: -function(b), start, method="Nelder-Mead", options=options)


@pytest.mark.parametrize("link", LINKS)
def test_jeffreys_penalty_under_each_link(link):
    y, law = X > 4, DISTRIBUTIONS[link]

    def penalised(coefficients):
        eta = MATRIX @ coefficients
        yes, no = law.logcdf(eta), law.logsf(eta)
        weights = np.exp(2 * law.logpdf(eta) - yes - no)
        return np.where(y, yes, no).sum() + np.linalg.slogdet(MATRIX.T * weights @ MATRIX)[1] / 2

    model, best = (
        rw.glm("y ~ x", {"y": y, "x": X}, link=link, firth=True),
        search(penalised, [-1, 0.3]),
    )
    table = model.coefficients()
    assert_allclose(table["estimate"], best.x, rtol=1e-5)
    assert model.penalised_loglik == pytest.approx(-best.fun)
    for end in table.loc["x", ["low", "high"]]:
        held = search(lambda intercept, end=end: penalised([intercept[0], end]), [-4.4 * end])
        assert 2 * (held.fun - best.fun) == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-6)


def test_multinomial_penalty():
    y = np.array([0, 0, 0, 1, 1, 2, 1, 2])

    def penalised(coefficients):
        logs = special.log_softmax(MATRIX @ np.r_[0, 0, coefficients].reshape(3, 2).T, axis=1)
        information = sum(
            np.kron(np.diag(p) - np.outer(p, p), np.outer(x, x))
            for p, x in zip(np.exp(logs[:, 1:]), MATRIX, strict=True)
        )
        return logs[np.arange(8), y].sum() + np.linalg.slogdet(information)[1] / 2

    model = rw.multinomial("y ~ x", {"y": y, "x": X}, firth=True)
    expected = search(penalised, [-1, 0.3, -1, 0.3]).x
    assert_allclose(model.coefficients(interval="wald")["estimate"], expected, rtol=1e-5)


def test_a_saturated_multinomial_adds_half_to_each_cell():
    model = rw.multinomial("y ~ g", {"y": list("aaabbbc"), "g": list("ppppqqq")}, firth=True)
    expected = [np.array([3.5, 1.5, 0.5]) / 5.5, np.array([0.5, 2.5, 1.5]) / 4.5]
    assert_allclose(model.predict({"g": ["p", "q"]}), expected, rtol=1e-8)


def test_separation_with_large_counts_still_has_intervals():
    table = {"y": X > 4, "x": X}
    slope = (
        rw.glm("y ~ x", table, firth=True, frequency_weights=[10_000] * 8).coefficients().loc["x"]
    )
    assert 0 < slope["low"] < slope["estimate"] < slope["high"] < np.inf


def test_separated_rows_do_not_pass_for_precision_in_the_sandwich():
    table = simulated(0)
    table.loc[table["g"] == "r", "y"] = True
    plain, robust = (
        rw.glm("y ~ a + g", table, firth=True, cluster=cluster).coefficients(interval="wald")["se"]
        for cluster in (None, np.arange(200) % 50)
    )
    assert (robust >= plain * (1 - 1e-12)).all()


def test_an_interval_follows_the_highest_ridge():
    # The ridge that leaves the peak drops far enough at a slope of 36; another goes on to 58.
    a = np.array([0.3, 0.8, 0.3, -1.3, 0.9, 0.4, -0.5, 0.6, 0.4, 0.3, 0.0, 0.5])
    b = np.array([-0.7, -0.2, -0.5, 0.6, 0.0, -0.3, -0.8, -0.3, 0.0, -0.3, 1.3, 1.0])
    matrix, y = np.column_stack([np.ones(12), a, b]), a + b > 0

    def penalised(coefficients):
        yes, no = special.log_expit([matrix @ coefficients, -matrix @ coefficients])
        root = np.linalg.qr(matrix * np.exp((yes + no) / 2)[:, None], mode="r")
        return np.where(y, yes, no).sum() + np.linalg.slogdet(root)[1]

    table = rw.glm("y ~ a + b", {"y": y, "a": a, "b": b}, firth=True).coefficients()
    end = table.loc["a", "high"]
    held = min(
        search(lambda others: penalised(np.insert(others, 1, end)), [intercept, slope]).fun
        for intercept in (-10, 0, 5)
        for slope in (30, 60)
    )
    drop = 2 * (penalised(table["estimate"].to_numpy()) + held)
    assert drop == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-6)


def test_estimates_below_a_higher_peak_are_flagged_at_the_callers_line():
    a = np.array([1.4, 0.1, 0.3, 0.9, 0.4, 1.5, -1.2, 0.9, 0.1, 1.3])
    b = np.array([1.3, 0.9, -0.5, -0.5, 0.2, -0.5, -1.9, -1.4, 0.3, -1.1])
    model = rw.glm("y ~ a + b", {"y": a + b > 0, "a": a, "b": b}, firth=True)
    with pytest.warns(rw.RocwiseWarning, match="several peaks") as caught:
        model.coefficients()
    assert caught[0].filename == __file__
