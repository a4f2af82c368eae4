import numpy as np
import pytest
from scipy import stats

import rocwise as rw
from rocwise.plot.style import thinned


@pytest.fixture(params=["higher", "lower"])
def scored(request):
    rng = np.random.default_rng(2)
    y = rng.random(300) < 0.4
    sign = 1 if request.param == "higher" else -1
    score = sign * (y + rng.normal(size=300)).round(1)
    return y, score, sign, rw.roc(y, score, direction=request.param)


def test_the_shaded_shares_are_the_hit_and_false_alarm_rates(scored):
    y, score, sign, curve = scored
    ax = rw.plot.decision_space(curve, sign * 0.5)
    shares = {patch.get_label(): patch.get_data().values.sum() for patch in ax.patches}
    is_called = sign * score > 0.5
    assert shares["Hits"] == pytest.approx(is_called[y].mean())
    assert shares["False alarms"] == pytest.approx(-is_called[~y].mean())
    assert (shares["Misses"], shares["Correct rejections"]) == pytest.approx((1, -1))


def test_dprime_and_error_rates_are_those_of_their_thresholds(scored):
    y, score, sign, curve = scored

    def rate(is_in_class, threshold):
        return np.mean(sign * score[is_in_class] > sign * threshold)

    cuts, values = rw.plot.dprime(curve).lines[0].get_data()
    expected = [stats.norm.ppf(rate(y, at)) - stats.norm.ppf(rate(~y, at)) for at in cuts]
    np.testing.assert_allclose(values, expected)
    alarms, misses = (line.get_xydata()[1:] for line in rw.plot.error_rates(curve).lines)
    np.testing.assert_allclose(alarms[:, 1], [rate(~y, at) for at in alarms[:, 0]])
    np.testing.assert_allclose(misses[:, 1], [1 - rate(y, at) for at in misses[:, 0]])


def test_thinning_keeps_the_ends_and_the_corners_of_a_jump():
    x = np.r_[np.linspace(0, 0.1, 50_000), np.linspace(0.9, 1, 50_000)]
    kept = thinned(x, x**2, most=100)
    assert len(kept) <= 101
    assert {0, 49_999, 50_000, 99_999} <= set(kept)
