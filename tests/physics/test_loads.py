"""Force, torque and acceleration sensors under water."""

import ctypes

import mujoco
import numpy as np
import pytest

from uwsim import Hydro, Simulation, Water

G = 9.81
SENSORS = (
    '<sensor><force site="wrist"/><torque site="wrist"/><accelerometer site="wrist"/></sensor>'
)
HAND = Hydro(0.001, (0.2, 0, 0), (3, 5, 7, 0, 0, 0), (2,) * 6, (10, 20, 30, 0, 0, 0))


def arm(build, joint, site="", floor="", sensors=SENSORS, **settings):
    """A 2 kg hand with its mass 0.1 m beyond the wrist, on a dry base that `joint` holds."""
    bodies = f"""{floor}<body name="base">{joint}
        <inertial pos="0 0 0" mass="4" diaginertia="1 1 1"/>
        <body name="flange"><site name="wrist" {site}/>
        <body name="hand"><geom size=".05" pos=".1 0 0" mass="2"/></body></body>
        <body name="other"><geom size=".05" pos="-1 0 0" density="998"/></body></body>"""
    return build(bodies, extra=sensors, **settings)


HELD = '<joint type="slide" axis="1 0 0" armature="1e12"/>'


@pytest.mark.parametrize("integrator", ["Euler", "implicitfast", "RK4"])
def test_a_held_hand_weighs_less_its_buoyancy_and_drags_in_a_current(build, integrator):
    waters = [Water(1000), Water(1000, current=(0, 0.5, 0)), "air"]
    model = arm(build, HELD, option=f'integrator="{integrator}"')
    sim = Simulation(model, waters, {"hand": HAND}, 3)
    sim.step(3)
    drag = 2 * 0.5 + 20 * 0.5**2
    expected = [[0, 0, G, 0, 0, 0], [0, -drag, G, 0, 0, 0], [0, 0, 2 * G, 0, -0.2 * G, 0]]
    np.testing.assert_allclose(sim.sensordata[:, :6], expected, atol=1e-6)
    np.testing.assert_allclose(sim.sensordata[:, 6:], [[0, 0, G]] * 3, atol=1e-6)


def test_a_reading_is_in_its_sites_frame_and_includes_wrenches(build):
    model = arm(build, HELD, site=f'pos="0 .3 0" euler="0 0 {np.pi / 2}"')
    sim = Simulation(model, Water(1000), {"hand": HAND})
    sim.step(1, {"hand": [4, 0, 0, 0, 0, 0]})
    np.testing.assert_allclose(sim.sensordata[0, :6], [0, 4, G, 0, 0.3 * G, -1.2], atol=1e-6)


def test_a_pushed_hand_resists_with_its_added_mass(build):
    hand = Hydro(0.002, (0.1, 0, 0), HAND.added_mass, (0,) * 6, (0,) * 6)
    model = arm(build, '<joint type="slide" axis="0 1 0"/>')
    sim = Simulation(model, Water(1000), {"hand": hand, "other": None})
    sim.qfrc_applied = 30
    sim.forward()
    acceleration = 30 / (model.body_subtreemass[1] + 5)
    assert sim.sensordata[0, [1, 7]] == pytest.approx([(2 + 5) * acceleration, acceleration])
    assert sim.sensordata[0, 5] == pytest.approx(0.1 * 2 * acceleration)


def test_a_hand_on_the_floor_carries_its_base(build):
    floor = '<geom type="plane" size=".1 .1 1" pos="0 0 -.05"/>'
    model = arm(build, '<joint type="slide"/>', floor=floor)
    model.geom_pos[-1, 2], model.geom_sameframe[-1] = 0.5, 0  # The other ball is clear of it.
    sim = Simulation(model, Water(), {"hand": HAND})
    sim.step(300)
    assert sim.sensordata[0, 2] == pytest.approx(-4 * G, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_torque_about_a_hinge_is_its_motors_however_the_arm_thrashes(build, seed):
    model = build(
        """<body><freejoint/><geom type="box" size=".2 .2 .1"/>
        <body pos=".3 0 0"><joint name="j" axis="0 1 0"/><site name="wrist"/>
          <geom type="capsule" size=".04" fromto="0 0 0 .3 0 0"/>
          <body pos=".35 0 0"><joint/><geom type="box" size=".1 .1 .01" pos=".1 0 0"/></body>
        </body></body>""",
        flags='contact="disable"',
        extra=SENSORS,
    )
    water = Water(surface_height=0.1 + seed, gust_speed=0.3, swell_height=0.2)
    sim, random = Simulation(model, water, seed=seed), np.random.default_rng(seed)
    sim.qvel = random.normal(size=8)
    for torque in random.normal(size=20):
        sim.qfrc_applied[0, 6] = torque
        sim.step(3)
        assert sim.sensordata[0, 4] == pytest.approx(torque, abs=1e-8)


def test_in_air_the_readings_and_cutoffs_are_mujocos(build):
    sensors = SENSORS.replace("<force", '<force cutoff="3"')
    model = arm(build, '<joint type="ball"/>', 'pos=".1 .2 0" euler="1 2 3"', sensors=sensors)
    sim, data = Simulation(model, "air"), mujoco.MjData(model)
    sim.step(20)
    mujoco.mj_step(model, data, 20)
    np.testing.assert_allclose(sim.sensordata[0], data.sensordata, atol=1e-9)
    np.testing.assert_array_equal(sim.model.sensor_type, model.sensor_type)


def test_a_users_own_sensor_callback_is_still_called(build):
    sensors = SENSORS.replace("</sensor>", '<user dim="1" needstage="pos"/></sensor>')
    sim, stages = Simulation(arm(build, HELD, sensors=sensors), Water(1000), {"hand": HAND}), []
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
    mujoco.set_mjcb_sensor(signature(lambda model, data, stage: stages.append(stage)))
    try:
        sim.forward()
    finally:
        mujoco.set_mjcb_sensor(None)
    assert mujoco.mjtStage.mjSTAGE_POS.value in stages
    assert sim.sensordata[0, 2] == pytest.approx(G)


def test_a_sensor_with_a_history_draws_a_warning(build):
    with pytest.warns(UserWarning, match="do not feel the water"):
        Simulation(arm(build, HELD, sensors='<sensor><force site="wrist" nsample="2"/></sensor>'))
