"""The ROV's depth limits and fence, flown against in the simulator."""

import contextlib

import gymnasium as gym
import numpy as np
import pytest

from uwsim.frames import turned
from uwsim.hardware.device.driver import Sample
from uwsim.hardware.device.parent import Fault
from uwsim.hardware.device.rov_limits import RovLimits
from uwsim.hardware.rigs import rov_rig
from uwsim.site import load_site

BOX = np.array([(-1.0, -0.7), (1.0, 0.7)])
SITE = load_site(hardware={"rov": {"workspace": BOX, "min_depth": 0.3, "max_depth": 0.7}})


def limits_and_fix():
    arguments = rov_rig(SITE, ()).settings
    return RovLimits(arguments["settings"], **arguments["limits"]), arguments["limits"]["fix"]


def at_depth(depth):
    return Sample(0.0, {"pressure": [depth]}, {})


def post(fix, position, velocity=(0, 0, 0), heading=0.0):
    fix.post({"position": list(position), "velocity": list(velocity), "heading": heading})


@pytest.mark.parametrize("seed", range(4))
def test_full_sticks_in_any_direction_stay_inside(seed):
    env = gym.make("uwsim/ROVGrasp-v0", obs_mode="sensors", pool={"length": 6, "width": 4})
    observation, _ = env.reset(seed=seed)
    hull, (limits, fix) = env.unwrapped.task.referee.rov, limits_and_fix()
    hull.place(np.zeros(1, int), [(0, 0, 0.5)], [seed])
    random, names, reach = np.random.default_rng(seed), set(), []
    for step in range(440):
        if step % 55 == 0:
            sticks = (random.choice([-1, 1], 4) * (0.2, 1, 1, 1)).tolist()
        post(fix, hull.pose[0, :3], hull.velocity[0, :3], float(hull.heading[0]))
        sent, cut = limits.applied(sticks, at_depth(observation["vehicle_depth"][0]))
        observation = env.step([*sent, 0, 0])[0]
        names.update(cut)
        claw = hull.pose[0, :2] + turned(np.array([0.345, 0]), hull.heading[0])
        reach.append((np.abs(claw) - BOX[1]).max())
        assert 0.22 < hull.pose[0, 2] < 0.78
    assert names == {"workspace", "min_depth", "max_depth"}
    assert -0.25 < max(reach) < 0.08


def test_neutral_stays_neutral_and_the_middle_is_free():
    limits, fix = limits_and_fix()
    post(fix, (0.6, 0, 0.5), velocity=(0.3, 0, 0))
    assert limits.applied(None, at_depth(0.5)) == ([0, 0, 0, 0], [])
    assert limits.applied([0, 1, 0, 0], at_depth(0.5))[0][1] < 0
    post(fix, (0, 0, 0.5))
    assert limits.applied([0.1, 1, -1, 0.4], at_depth(0.5)) == ([0.1, 1, -1, 0.4], [])


def test_a_breach_stops_it_and_it_can_be_brought_back():
    limits, fix = limits_and_fix()
    post(fix, (0, 0, 0.5))
    limits.start(at_depth(0.5))
    post(fix, (1.0, 0, 0.5))
    with pytest.raises(Fault, match="past its workspace"):
        limits.applied([0, 0, 0, 0], at_depth(0.5))
    limits.start(at_depth(0.5))
    assert limits.applied([0, -0.5, 0, 0], at_depth(0.5))[0][1] == -0.5
    assert limits.applied([0, 0.5, 0, 0], at_depth(0.5))[0][1] == 0


@pytest.mark.parametrize(("pushes", "is_snagged"), [([1] * 9 + [0], True), ([1, 0], False)])
def test_brief_rests_do_not_hide_a_snag(pushes, is_snagged, monkeypatch):
    arguments, now = rov_rig(SITE, ()).settings, [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    limits = RovLimits(arguments["settings"], **arguments["limits"] | {"is_unattended": True})
    sample = Sample(0.0, {"pressure": [0.5]}, {"battery": 90})
    with pytest.raises(Fault, match="no progress") if is_snagged else contextlib.nullcontext():
        for push in np.resize(pushes, 300):
            now[0] += 0.1
            post(arguments["limits"]["fix"], (0, 0, 0.5))
            limits.applied([0.5 * push, 0, 0, 0], sample)
    assert now[0] == pytest.approx(12.5 if is_snagged else 30, abs=0.3)
