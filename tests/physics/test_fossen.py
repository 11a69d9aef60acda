"""Trajectories against an independent integration of Fossen's equations."""

import json
from pathlib import Path

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import uwsim

HERE = Path(__file__).parent
ORACLE = json.loads((HERE / "fossen_bluerov2.json").read_text())
EXTRA = json.loads((HERE / "fossen_extra.json").read_text())["scenarios"]
FLIP = np.array([1, -1, -1])  # Between z down and z up.
FLIP6 = np.tile(FLIP, 2)
INTEGRATORS = ["Euler", "implicitfast", "implicit", "RK4", "discrete"]


def numbers(values):
    return " ".join(map(str, values))


def attitude(quat_ned):
    return Rotation.from_quat(np.asarray(quat_ned) * [1, *FLIP], scalar_first=True)


def worst_errors(case, timestep, integrator="Euler", turn=0.0):
    """In millimetres and degrees, with the whole scenario turned about the vertical."""
    p = ORACLE["parameters"] | case.get("parameters", {})
    inertia = np.outer(FLIP, FLIP) * p["inertia_cg"]
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco><option timestep="{timestep}" gravity="0 0 {-p["gravity"]}"
                        integrator="{integrator}"/>
        <worldbody><body name="rov"><freejoint/>
          <inertial pos="{numbers(FLIP * p["r_g"])}" mass="{p["mass"]}"
                    fullinertia="{numbers(inertia.flat[[0, 4, 8, 1, 2, 5]])}"/>
        </body></worldbody></mujoco>""")
    hull = uwsim.Hydro(
        volume=p["volume"],
        center_of_buoyancy=FLIP * p["r_b"],
        added_mass=np.outer(FLIP6, FLIP6) * p["added_mass"],
        linear_damping=p["linear_damping"],
        quadratic_damping=p["quadratic_damping"],
    )
    turned = Rotation.from_euler("z", turn)
    water = uwsim.Water(density=p["rho"], current=turned.apply(FLIP * case["current"]))
    sim = uwsim.Simulation(model, water=water, hydro={"rov": hull})
    positions = turned.apply(FLIP * case["position"])
    attitudes = turned * attitude(case["quat_wxyz"])
    twist = FLIP6 * case["initial"]["nu"]
    sim.qpos[0] = np.r_[positions[0], attitudes[0].as_quat(scalar_first=True)]
    sim.qvel[0] = np.r_[attitudes[0].apply(twist[:3]), twist[3:]]
    poses = [sim.qpos[0].copy()]
    for interval in np.diff(case["t"]):
        sim.step(round(interval / timestep), wrenches={"rov": FLIP6 * case["tau"]})
        poses.append(sim.qpos[0].copy())
    poses = np.array(poses)
    angles = (Rotation.from_quat(poses[:, 3:], scalar_first=True) * attitudes.inv()).magnitude()
    return 1000 * np.linalg.norm(poses[:, :3] - positions, axis=1).max(), np.degrees(angles.max())


def name_of(case):
    return case["name"]


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize(("timestep", "limits"), [(0.002, (5, 0.15)), (0.01, (20, 0.6))])
@pytest.mark.parametrize("case", ORACLE["scenarios"], ids=name_of)
def test_bluerov2_follows_the_oracle(case, timestep, limits, integrator):
    np.testing.assert_array_less(worst_errors(case, timestep, integrator), limits)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("case", EXTRA, ids=name_of)
def test_harder_scenarios_follow_the_oracle(case, integrator):
    np.testing.assert_array_less(worst_errors(case, 0.002, integrator), (5, 0.4))


def test_motion_does_not_depend_on_the_compass():
    errors = [worst_errors(EXTRA[-1], 0.01, turn=turn) for turn in (0, 0.7, 2.9)]
    np.testing.assert_allclose(errors, [errors[0]] * 3, rtol=1e-6)
