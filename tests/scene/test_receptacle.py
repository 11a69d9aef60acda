import mujoco
import numpy as np
import pytest

from uwsim.envs.sim.world import grasping_spec
from uwsim.scene.objects.hotstab import PROBE_LENGTH, PROBE_RADIUS
from uwsim.scene.receptacle import (
    CAPTURE_RADIUS,
    add_receptacle_contacts,
    add_stab_contacts,
    receptacle_surface,
)

STIFFNESS = 5000  # N/m.
# Towards a wall's middle, a corner, and in between.
ANGLES = 0, np.pi / 16, 2.0, 4.5


@pytest.fixture(scope="module")
def model():
    """A stab on springs about as stiff and heavy as an arm, turning about its handle."""
    spec = grasping_spec()
    spec.option.gravity = 0, 0, 0
    add_receptacle_contacts(spec, spec.worldbody.add_body(mocap=True))
    stab = spec.worldbody.add_body(name="stab")
    add_stab_contacts(spec, stab)
    slide = {"type": mujoco.mjtJoint.mjJNT_SLIDE, "stiffness": STIFFNESS, "damping": 300}
    hinge = {"pos": [-0.28, 0, 0], "stiffness": 200, "damping": 10}
    for joint, armature in (slide, 3), (hinge, 0.1):
        for axis in np.eye(3):
            stab.add_joint(axis=axis, armature=armature, **joint)
    return spec.compile()


def push(model, start):
    """From `start`, along x at 0.1 m/s with at most 100 N. Gives the tip, and its last wander."""
    data = mujoco.MjData(model)
    data.qpos[:3] = start
    data.qfrc_applied[:3] = STIFFNESS * np.array(start)
    path = []
    for _ in range(400):
        wanted = data.qfrc_applied[0] + STIFFNESS * 0.001
        data.qfrc_applied[0] = np.clip(wanted, *STIFFNESS * data.qpos[0] + np.array([-100, 100]))
        mujoco.mj_step(model, data)
        path.append(data.body("stab").xpos.copy())
    return path[-1], np.ptp(path[-100:], axis=0).max()


def across(angle):
    return np.array([0, np.cos(angle), np.sin(angle)])


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("offset", [0, 0.003, CAPTURE_RADIUS - 0.002])
def test_the_chamfer_guides_a_near_miss_home(model, offset, angle):
    tip, wander = push(model, offset * across(angle) - (0.02, 0, 0))
    assert tip[0] == pytest.approx(PROBE_LENGTH, abs=0.0005)
    assert wander < 0.0001


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("offset", [CAPTURE_RADIUS + 0.002, 0.02, 0.035, 0.07, 0.1])
def test_a_wider_miss_is_stopped_by_the_face_or_panel(model, offset, angle):
    tip, wander = push(model, offset * across(angle) - (0.02, 0, 0))
    assert tip[0] < (0.0002 if offset < 0.04 else 0.0152)
    assert wander < 0.0001


@pytest.mark.parametrize("angle", ANGLES)
@pytest.mark.parametrize("force", [5, 100])
def test_free_play_is_under_two_millimetres_even_when_forced(model, force, angle):
    ends = []
    for side in across(angle), -across(angle):
        data = mujoco.MjData(model)
        data.qpos[0] = PROBE_LENGTH - 0.005
        # At the middle of the probe, which is 0.22 m ahead of the hinges.
        data.qfrc_applied = force * np.r_[side, np.cross((0.22, 0, 0), side)]
        data.qfrc_applied[0] = STIFFNESS * data.qpos[0]
        mujoco.mj_step(model, data, 200)
        stab = data.body("stab")
        ends.append(stab.xpos - 0.06 * stab.xmat[::3])
        assert np.abs(data.qvel).max() < 0.001
    assert 0.001 < np.linalg.norm(ends[0] - ends[1]) < 0.002


def test_the_bore_is_at_most_two_millimetres_wider_than_the_probe(model):
    data = mujoco.MjData(model)
    data.qpos[0] = -1
    mujoco.mj_forward(model, data)

    def radii(x, body):
        """Rays from the axis to the walls, or from outside to the probe."""
        geoms = np.flatnonzero((model.geom_bodyid == body) & (model.geom_dataid >= 0))
        for ray in map(across, np.linspace(0, 2 * np.pi, 193)):
            start, way = (ray, -ray) if body == 2 else (0 * ray, ray)
            hits = [mujoco.mj_rayMesh(model, data, g, start + np.r_[x, 0, 0], way) for g in geoms]
            yield abs(np.linalg.norm(start) - min(hit for hit in hits if hit >= 0))

    probe = min(radii(-1.05, 2))
    assert probe == pytest.approx(PROBE_RADIUS, abs=5e-5)
    for depth in 0.0041, 0.06, PROBE_LENGTH:
        assert 0 < 2 * (max(radii(depth, 1)) - probe) <= 0.002


def test_the_drawn_bore_is_as_tight_and_as_deep():
    x, y, z = receptacle_surface().vertices.T
    near_axis = (np.hypot(y, z) > 1e-9) & (np.hypot(y, z) < 0.02)
    assert np.hypot(y, z)[near_axis] == pytest.approx(PROBE_RADIUS + 0.0005, abs=0.0005)
    assert x[near_axis].max() > PROBE_LENGTH
