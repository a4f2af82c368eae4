import numpy as np
import pytest

import rocwise as rw
from tests.metrics.risks import RISK, Y


def line(ax, label):
    [found] = [line for line in ax.get_lines() if line.get_label().startswith(label)]
    return found.get_xydata()


def test_calibration_draws_the_stored_curve_and_groups():
    found = rw.calibration(Y, RISK)
    ax = rw.plot.calibration(found)
    assert np.array_equal(line(ax, "Smooth"), found.curve[["probability", "observed"]])
    assert np.array_equal(line(ax, "Grouped"), found.groups[["probability", "observed"]])


@pytest.mark.parametrize("risk", [[0, 0, 1, 1], [0.3] * 4, [0] * 4])
def test_calibration_without_a_curve_still_draws(risk):
    ax = rw.plot.calibration(rw.calibration([0, 0, 1, 1], risk))
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Ideal", "Grouped cases"]


def test_a_second_decision_curve_shares_the_default_strategies():
    first = rw.net_benefit(Y, RISK)
    ax = rw.plot.net_benefit(first)
    rw.plot.net_benefit(rw.net_benefit(Y, RISK / 2), label=r"$\half$", ax=ax).figure.canvas.draw()
    assert len(ax.get_legend().get_texts()) == 4
    assert np.array_equal(line(ax, "Model"), first.to_frame()[["threshold", "net_benefit"]])


def test_the_matrix_has_actual_classes_in_rows():
    ax = rw.plot.confusion_matrix(rw.Confusion(tp=3, fp=2, fn=1, tn=8), positive=r"$\ill$")
    ax.figure.canvas.draw()
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "3\n75%", (1, 0): "1\n25%", (0, 1): "2\n20%", (1, 1): "8\n80%"}
    many = rw.plot.confusion_matrix(rw.confusion_matrix(list("aabc"), list("abbb")))
    assert [label.get_text() for label in many.get_yticklabels()] == list("abc")
