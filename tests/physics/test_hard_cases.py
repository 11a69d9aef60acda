"""Light, thin, colliding and jointed bodies, on which explicit added mass and drag fail."""

import mujoco
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from uwsim import Hydro, Simulation, Water

NONE = (0,) * 6
DEEP = Water(density=1000, surface_height=100)
SINGLE_STEP = ["Euler", "implicitfast", "implicit", "discrete"]
PLATE = 'type="box" size="0.15 0.1 0.001" mass="0.15"'
PLATE_ADDED = np.array([0.01, 0.02, 15, 0.02, 0.05, 1e-4])
ARM = """
    <body name="base"><freejoint/><geom type="box" size=".2 .15 .1" density="1000"/>
      <body name="upper" pos=".2 0 0"><joint axis="0 0 1" armature=".1"/>
        <geom type="capsule" fromto="0 0 0 .3 0 0" size=".04" density="1000"/>
        <body name="lower" pos=".3 0 0"><joint axis="0 1 0" armature=".1"/>
          <geom type="capsule" fromto="0 0 0 .3 0 0" size=".03" density="1000"/>
          <body name="paddle" pos=".35 0 0" euler=".4 .2 0">
            <geom type="box" size=".05 .08 .005" density="1000"/>
    </body></body></body></body>"""


@pytest.mark.parametrize("ratio", [5, 20])
def test_dropped_duck_falls_freely_then_settles(lone, record, ratio):
    added = 0.05 * ratio * np.array([1, 1, 1, 1e-3, 1e-3, 1e-3])

    def heights(timestep):
        model = lone('type="ellipsoid" size=".06 .045 .04" mass=".05"', 1.6, timestep=timestep)
        sim = Simulation(model, Water(surface_height=1), {"body": Hydro(added_mass=added)})
        return record(sim, 8)[:, 2]

    coarse, fine = heights(0.01), heights(0.0005)
    assert 1.6 - coarse[5] == pytest.approx(9.81 * 0.3**2 / 2, abs=0.02)
    assert np.ptp(coarse[-20:]) < 0.001
    assert coarse[-1] == pytest.approx(fine[-1], abs=0.001)
    assert coarse.min() == pytest.approx(fine.min(), abs=0.02)


def test_duck_with_only_quadratic_drag_never_gains_energy(lone, record):
    duck = Hydro(added_mass=[1, 1, 1, 1e-3, 1e-3, 1e-3], linear_damping=NONE)
    model = lone('type="ellipsoid" size=".06 .045 .04" mass=".05"', 0.7)
    heights = record(Simulation(model, Water(), {"body": duck}), 24, interval=0.01)[:, 2]
    swings = np.ptp(heights.reshape(6, -1), axis=1)
    assert (np.diff(swings) < 0).all()
    assert swings[-1] < 0.01


def test_plate_with_100_times_its_mass_sinks_as_at_a_fine_step(lone, record):
    def path(timestep):
        sim = Simulation(
            lone(PLATE, timestep=timestep), DEEP, {"body": Hydro(added_mass=PLATE_ADDED)}
        )
        sim.qpos[0, 3:] = Rotation.from_euler("y", 0.3).as_quat(scalar_first=True)
        return record(sim, 10)[:, :3]

    coarse, fine = path(0.01), path(0.0002)
    assert fine[-1, 2] < -0.5
    assert np.linalg.norm(coarse - fine, axis=1).max() < 0.022


def test_thin_disc_pushed_broadside_does_not_flutter(lone):
    sim = Simulation(lone('type="cylinder" size=".1 .002"'), DEEP)
    sim.qvel[0, 3] = 0.1
    sim.step(300, {"body": [0, 0, 160, 0, 0, 0]})
    assert np.linalg.norm(sim.qvel[0, :3]) == pytest.approx(3, rel=0.05)
    assert np.abs(sim.qvel[0, 3:]).max() < 0.01


def throws(model, center, count=64):
    """The centre's velocity in each step of random throws, deep under water."""
    rng, sim = np.random.default_rng(0), Simulation(model, DEEP, num_worlds=count, threads=1)
    turned, spin = Rotation.random(count, rng), rng.normal(0, 3, (count, 3))
    sim.qpos = np.c_[-turned.apply(center), turned.as_quat(scalar_first=True)]
    sim.qvel = np.c_[rng.normal(0, 1.5, (count, 3)) - turned.apply(np.cross(spin, center)), spin]
    velocities = []
    for _ in range(100):
        sim.step()
        assert not sim.diverged.any()
        turned = Rotation.from_quat(sim.qpos[:, 3:], scalar_first=True)
        velocities.append(sim.qvel[:, :3] + turned.apply(np.cross(sim.qvel[:, 3:], center)))
    return np.array(velocities)


@pytest.mark.parametrize("integrator", SINGLE_STEP)
def test_thrown_block_moves_alike_wherever_its_origin_is(lone, integrator):
    block, option = 'type="box" size=".1 .05 .03" density="600"', f'integrator="{integrator}"'
    near = throws(lone(block, option=option), [0, 0, 0])
    far = throws(lone(f'{block} pos=".6 -.4 .5"', option=option), [0.6, -0.4, 0.5])
    np.testing.assert_allclose(far, near, atol=0.01)


def test_thrown_foam_sheet_does_not_shoot_off(lone):
    sheet = 'type="box" size=".06 .2 .001" density="50"'
    assert np.linalg.norm(throws(lone(sheet), [0, 0, 0]), axis=2).max() < 10


def test_ten_grams_stop_as_quadratic_drag_says(lone, record):
    hydro = Hydro(1e-5, added_mass=NONE, linear_damping=NONE, quadratic_damping=[5, 5, 5, 0, 0, 0])
    sim = Simulation(lone('size=".0134" mass=".01"'), DEEP, {"body": hydro})
    sim.qvel[0, 0] = 1
    travelled = record(sim, 2, interval=0.01)[:, 0]
    exact = 0.01 / 5 * np.log1p(5 / 0.01 * 0.01 * np.arange(1, 201))
    assert np.abs(travelled - exact).max() < 0.008
    assert (np.diff(travelled) > 0).all()


@pytest.mark.parametrize("integrator", [*SINGLE_STEP, "RK4"])
def test_stiff_drag_reaches_its_terminal_speed(lone, integrator):
    hydro = Hydro(1e-5, None, NONE, [20, 0, 0, 0, 0, 0], [50, 0, 0, 0, 0, 0])
    model = lone('size=".0134" mass=".01"', option=f'integrator="{integrator}"')
    sim = Simulation(model, DEEP, {"body": hydro})
    sim.step(50, {"body": [20 * 0.5 + 50 * 0.5**2, 0, 0, 0, 0, 0]})
    assert sim.qvel[0, 0] == pytest.approx(0.5, rel=1e-4)


@pytest.mark.parametrize("integrator", SINGLE_STEP)
def test_tumbling_plate_without_drag_keeps_its_energy(lone, integrator):
    model = lone(PLATE, option=f'gravity="0 0 0" integrator="{integrator}"')
    sim = Simulation(model, DEEP, {"body": Hydro(None, None, PLATE_ADDED, NONE, NONE)})
    inertia = PLATE_ADDED + np.r_[[0.15] * 3, model.body_inertia[1]]
    sim.qvel[0] = [0.3, 0.1, 0.05, 1, 2, 0.5]

    def energy():
        to_body = Rotation.from_quat(sim.qpos[0, 3:], scalar_first=True).inv()
        return inertia @ np.r_[to_body.apply(sim.qvel[0, :3]), sim.qvel[0, 3:]] ** 2

    start, ratios = energy(), []
    for _ in range(200):
        sim.step(10)
        ratios.append(energy() / start)
    assert np.mean(ratios[-50:]) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    "option",
    ['solver="Newton"', 'solver="CG"', 'solver="PGS"', 'noslip_iterations="3"']
    + [f'integrator="{name}"' for name in ["implicitfast", "discrete", "RK4"]],
)
def test_wall_stops_the_added_mass_too(build, record, option):
    model = build(
        """<geom type="plane" size="1 1 1" pos=".4 0 0" zaxis="-1 0 0"/>
        <body name="rov"><freejoint/><geom size=".2" mass="13.5"/></body>""",
        option=f'gravity="0 0 0" {option}',
        extra='<sensor><contact body1="rov" data="force" reduce="netforce"/></sensor>',
    )
    sim = Simulation(model, DEEP, {"rov": Hydro(None, None, [18, 18, 18, 0, 0, 0], NONE, NONE)})
    sim.qvel[0, 0] = 0.5
    forces = np.linalg.norm(record(sim, 1.5, "sensordata", 0.01), axis=1)
    assert (np.diff((forces > 0).astype(int)) == 1).sum() == 1
    assert -0.15 < sim.qvel[0, 0] <= 0
    if "RK4" not in option:  # Whose sensors read one stage of four.
        assert forces.sum() * 0.01 == pytest.approx(31.5 * (0.5 - sim.qvel[0, 0]), rel=1e-3)


@pytest.mark.parametrize("integrator", [*SINGLE_STEP, "RK4"])
def test_damped_pendulum_swings_as_its_equation_says(build, record, integrator):
    model = build(
        """<body name="bob"><joint axis="0 1 0" damping=".05"/>
        <geom size=".05" pos="0 0 -.5" density="2000"/></body>""",
        timestep=0.001,
        option=f'integrator="{integrator}"',
    )
    sim = Simulation(model, DEEP, {"bob": Hydro(linear_damping=NONE, quadratic_damping=NONE)})
    sim.qpos = 1.0
    displaced = 1000 * 4 / 3 * np.pi * 0.05**3
    inertia = 2 * displaced * (0.5**2 + 0.4 * 0.05**2) + displaced / 2 * 0.5**2

    def swing(_, x):
        return x[1], -(displaced * 9.81 * 0.5 * np.sin(x[0]) + 0.05 * x[1]) / inertia

    exact = solve_ivp(swing, (0, 4), [1, 0], t_eval=np.arange(1, 81) / 20, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(record(sim, 4)[:, 0], exact.y[0], atol=0.003)


def arm_energies(build, timestep, drag, integrator="Euler"):
    """Kinetic energy over 10 s, against its start, from MuJoCo's dry inertia and velocities."""
    option = f'gravity="0 0 0" integrator="{integrator}"'
    model = build(ARM, timestep, option, flags='contact="disable"')
    coupling = np.random.default_rng(0).normal(size=(4, 6, 6)) * [1, 1, 1, 0.1, 0.1, 0.1]
    added = coupling.mT @ coupling / 3
    damping = None if drag else NONE
    hydro = {
        model.body(i + 1).name: Hydro(None, None, added[i], damping, damping) for i in range(4)
    }
    sim, data, twist = Simulation(model, DEEP, hydro), mujoco.MjData(model), np.empty(6)
    sim.qvel[0] = [0.2, 0, 0.1, 0.3, -0.2, 0.4, 1.5, -2]
    energies = []
    for _ in range(50):
        data.qpos, data.qvel = sim.qpos[0], sim.qvel[0]
        mujoco.mj_forward(model, data)
        mujoco.mj_energyVel(model, data)
        energies.append(data.energy[1])
        for i in range(4):
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, i + 1, twist, 1)
            energies[-1] += np.roll(twist, 3) @ added[i] @ np.roll(twist, 3) / 2
        sim.step(round(0.2 / timestep))
    return np.array(energies) / energies[0]


def test_floating_arm_energy_error_shrinks_with_the_timestep(build):
    coarse, fine = (np.abs(arm_energies(build, h, drag=False) - 1).max() for h in (0.01, 0.001))
    assert coarse < 0.15
    assert fine < coarse / 5
    np.testing.assert_allclose(arm_energies(build, 0.005, False, "RK4"), 1, atol=1e-4)


def test_floating_arm_with_drag_only_loses_energy(build):
    energies = arm_energies(build, 0.01, drag=True)
    assert (np.diff(energies) < 0).all()


def test_welded_child_acts_as_part_of_its_parent(build, record):
    block = '<geom type="box" size=".1 .2 .05" density="1200" {}/>'
    place = 'pos=".1 .2 .3" euler=".3 .5 .7"'
    welded = f"<body><freejoint/><body {place}>{block.format('')}</body></body>"
    paths = []
    for bodies in (welded, f"<body><freejoint/>{block.format(place)}</body>"):
        sim = Simulation(build(bodies, 0.002, 'integrator="implicitfast"'), DEEP)
        sim.qvel[0] = [0.5, 0, 0, 1, 2, 3]
        paths.append(record(sim, 2))
    np.testing.assert_allclose(*paths, atol=1e-6)


def test_rock_rests_on_the_floor(build, record):
    model = build(
        """<geom type="plane" size="1 1 1"/><body pos="0 0 .3" euler=".3 .2 0"><freejoint/>
        <geom type="box" size=".04 .03 .02" density="2600"/></body>""",
        option='cone="elliptic" impratio="10" noslip_iterations="3"',
        flags='primalnoslip="enable"',
        extra='<default><geom condim="4" solimp="0 .95 .003"/></default>',
    )
    resting = record(Simulation(model, Water(current=(0.1, 0, 0))), 10)[-100:]
    assert resting[-1, 2] == pytest.approx(0.02, abs=0.002)
    assert np.ptp(resting[:, :3], axis=0).max() < 1e-4
