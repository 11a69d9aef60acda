"""Commands are checked by working out the wrench that they give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uwsim import InputError, ThrustCurve, Thruster
from uwsim.control.allocation import AXES, Allocator

CURVE = ThrustCurve(50, 40, dead_band=0.07, linearity=0.4)
LEVEL = [Thruster((0.15 * x, 0.1 * y, 0), (1, -x * y, 0), CURVE) for x in (1, -1) for y in (1, -1)]
HEAVY = LEVEL + [Thruster((x, y, 0), (0, 0, 1), CURVE) for x in (0.12, -0.12) for y in (0.2, -0.2)]
STANDARD = LEVEL + [Thruster((0, y, 0), (0, 0, 1), CURVE) for y in (0.11, -0.11)]


def wrench_of(thrusters, commands):
    x = np.maximum(np.abs(commands) - 0.07, 0) / 0.93
    thrusts = np.where(commands > 0, 50, -40) * (0.4 * x + 0.6 * x**2)
    directions = np.array([thruster.direction for thruster in thrusters])
    forces = directions * (thrusts / np.linalg.norm(directions, axis=1))[:, None]
    return np.r_[forces.sum(0), np.cross([t.position for t in thrusters], forces).sum(0)]


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.tuples(*[st.floats(-1, 1)] * 6), st.sampled_from([0.01, 5, 1000]))
def test_wrench_is_met_or_scaled_down_whole(direction, size):
    wanted = size * np.array(direction)
    commands = Allocator(HEAVY).commands(wanted)
    found, largest = wrench_of(HEAVY, commands), np.abs(commands).max()
    share = 1 if largest < 1 - 1e-9 else np.linalg.norm(found) / np.linalg.norm(wanted)
    assert largest <= 1 and share <= 1 + 1e-9
    np.testing.assert_allclose(found, share * wanted, atol=1e-6)


def test_limits_and_many_wrenches():
    allocator = Allocator(HEAVY)
    np.testing.assert_allclose(allocator.limits()[:3], [160 / np.sqrt(2), 160 / np.sqrt(2), 160])
    np.testing.assert_array_equal(
        allocator.commands(np.eye(6))[4], allocator.commands(np.eye(6)[4])
    )


def test_axis_that_the_layout_cannot_control_is_named():
    wrench = [10, 5, -5, 1, 0, 1]
    np.testing.assert_allclose(
        wrench_of(STANDARD, Allocator(STANDARD).commands(wrench)), wrench, atol=1e-9
    )
    with pytest.raises(InputError, match="cannot control pitch "):
        Allocator(STANDARD).commands([10, 0, 0, 0, 1, 0])
    with pytest.raises(InputError, match="cannot control pitch "):
        Allocator(STANDARD, AXES)
    with pytest.raises(InputError, match="cannot control heave or roll "):
        Allocator(LEVEL, ["surge", "heave", "roll"])


@pytest.mark.parametrize("wrench", [[1, 2, 3], [np.nan] * 6, np.zeros((2, 2, 6)), "ahead"])
def test_bad_wrench(wrench):
    with pytest.raises(InputError, match="wrench"):
        Allocator(HEAVY).commands(wrench)
