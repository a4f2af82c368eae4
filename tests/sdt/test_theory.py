import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import rocwise as rw
from simulations._observers import make_observers
from tests.reference import answers


def test_worked_areas():
    dprimes, areas = [0, 1.09, 2, 4], [0.5, 0.7795714, 0.9213504, 0.9976611]
    assert [rw.sdt.auc_from_dprime(one) for one in dprimes] == pytest.approx(areas, abs=5e-8)
    assert rw.sdt.dprime_from_auc(areas) == pytest.approx(dprimes, abs=2e-5)


def test_measuring_a_prediction_gives_back_its_parameters():
    dprime, criterion = np.random.default_rng(1).normal(size=(2, 50))
    predicted = rw.sdt.predict(dprime, criterion)
    measured = rw.sdt.yes_no(
        hit_rate=predicted.hit_rate, false_alarm_rate=predicted.false_alarm_rate
    )
    for name in ("dprime", "criterion", "location", "beta", "auc"):
        assert getattr(measured, name) == pytest.approx(getattr(predicted, name))


def test_unequal_variances():
    observer, signal = rw.sdt.predict(1.5, 0.25, sd=2), stats.norm(1.5, 2)
    assert observer.hit_rate == pytest.approx(signal.sf(1))
    assert observer.beta == pytest.approx(signal.pdf(1) / stats.norm.pdf(1))
    area = integrate.quad(lambda rate: rw.sdt.isosensitivity(1.5, rate, sd=2), 0, 1)[0]
    assert observer.auc == pytest.approx(area)


@pytest.mark.parametrize("bias", ["criterion", "relative_criterion", "beta"])
def test_bias_is_constant_along_an_isobias_curve(bias):
    curve = rw.sdt.isobias([0.5, 1, 3], **{bias: 0.4})
    measured = rw.sdt.yes_no(hit_rate=curve.hit_rate, false_alarm_rate=curve.false_alarm_rate)
    assert getattr(measured, bias) == pytest.approx([0.4] * 3)


def test_no_criterion_earns_more_than_the_ideal():
    grid = rw.sdt.predict(1.2, np.linspace(-3, 3, 60_001))
    hit, false = grid.hit_rate, grid.false_alarm_rate
    payoff = 0.1 * (5 * hit - 20 * (1 - hit)) + 0.9 * (-3 * false + 2 * (1 - false))
    ideal = rw.sdt.ideal_observer(
        1.2, prior=0.1, hit=5, miss=-20, false_alarm=-3, correct_rejection=2
    )
    assert ideal.criterion == pytest.approx(grid.criterion[payoff.argmax()], abs=1e-4)


def test_forced_choice_matches_r():
    for case in pd.DataFrame(answers("sdt")["choices"]).itertuples():
        options = {"alternatives": case.alternatives}
        assert rw.sdt.correct_from_dprime(case.dprime, **options) == pytest.approx(
            case.correct, rel=1e-9
        )
        assert rw.sdt.dprime_from_correct(case.correct, **options) == pytest.approx(case.dprime)
    estimate = rw.sdt.forced_choice(correct=60, trials=80, alternatives=3)
    limits = [estimate.value, estimate.low, estimate.high]
    assert limits == pytest.approx(answers("sdt")["choice_interval"], rel=1e-9)


def test_two_alternatives_have_a_closed_form():
    proportions = np.array([0, 1e-9, 0.3, 0.5, 0.76, 1 - 1e-9, 1])
    expected = math.sqrt(2) * stats.norm.ppf(proportions)
    assert rw.sdt.dprime_from_correct(proportions) == pytest.approx(expected, abs=1e-11)
    se = math.sqrt(2 * 0.75 * 0.25 / 80) / stats.norm.pdf(stats.norm.ppf(0.75))
    assert rw.sdt.forced_choice(correct=60, trials=80).se == pytest.approx(se)


def test_the_simulated_observer_follows_the_model():
    trials = rw.sdt.simulate(
        1.5, 0.3, sd=1.4, n_signal=60_000, n_noise=40_000, confidence_steps=[0.4, 1], rng=3
    )
    columns = {name: name for name in trials}
    (fit,) = rw.sdt.trials(trials, **columns).fits
    assert (fit.signal.sum(), fit.noise.sum()) == (60_000, 40_000)
    assert (fit.mean, fit.sd) == pytest.approx((1.5, 1.4), abs=0.03)
    assert fit.criteria == pytest.approx(1.05 + np.array([-1, -0.4, 0, 0.4, 1]), abs=0.03)


def test_the_bundled_observers_are_the_simulated_ones():
    bundled = rw.example("observers")
    pd.testing.assert_frame_equal(bundled, make_observers())
    assert "Simulated" in bundled.attrs["credit"]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: rw.sdt.predict(1, sd=0), "sd= must be positive"),
        (lambda: rw.sdt.isosensitivity(1, [0.5, 1.5]), r"not 1.5 \(at position 1\)"),
        (lambda: rw.sdt.isobias(1, criterion=0, beta=1), "exactly one"),
        (lambda: rw.sdt.isobias([0, 1], beta=2), "differ from 0"),
        (lambda: rw.sdt.ideal_observer(1, miss=5), "negative payoffs"),
        (lambda: rw.sdt.ideal_observer(1, prior=20), "write 0.2"),
        (lambda: rw.sdt.correct_from_dprime(1, alternatives=1), "from 2"),
        (lambda: rw.sdt.forced_choice(correct=20, trials=20), "no finite estimate"),
        (lambda: rw.sdt.forced_choice(correct=21, trials=20), "at most"),
        (lambda: rw.sdt.simulate(1, confidence_steps=[1, 0.5]), "rising"),
        (lambda: rw.sdt.simulate([1, 2]), "single number"),
    ],
)
def test_refusals(call, complaint):
    with pytest.raises(rw.InputError, match=complaint):
        call()
