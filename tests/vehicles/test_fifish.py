import mujoco
import numpy as np
import pytest

from uwsim.scene.shapes import merge, placed, rotation
from uwsim.vehicles import claw, fifish
from uwsim.vehicles.fifish_look import fifish_surfaces

IN_FLIGHT = rotation("y", fifish.FLIGHT_PITCH)


@pytest.fixture(scope="module")
def rov():
    spec = mujoco.MjSpec()
    fifish.add_fifish(spec)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def drawn(data, *bodies):
    poses = {name: data.body(name) for name in bodies}
    looks = fifish_surfaces()
    return merge([placed(looks[n], p.xpos, p.xmat.reshape(3, 3)) for n, p in poses.items()])


def is_hidden(surface, eye, target):
    """Whether any triangle, whichever way it faces, lies between the two points."""
    a, b, c = np.moveaxis(surface.vertices[surface.faces] - eye, 1, 0)
    corners = np.stack([a, b, c], axis=2)
    weights = np.linalg.solve(corners[np.abs(np.linalg.det(corners)) > 1e-15], target - eye)
    return ((weights >= 0).all(axis=1) & (weights.sum(axis=1) > 1)).any()


def test_hull_has_the_published_size():
    points = fifish_surfaces()["rov"].vertices
    hull = points[(np.abs(points[:, 2]) < 0.0716) & (points[:, 0] < 0.2)]
    assert np.ptp(hull, axis=0) == pytest.approx(fifish.SIZE, abs=0.003)
    assert 4500 < sum(len(surface.faces) for surface in fifish_surfaces().values()) < 6500


def test_model_has_the_stated_mass_and_room_for_added_mass(rov):
    model, _ = rov
    assert model.body("rov").subtreemass == pytest.approx(4.5)
    assert not model.body("rov").simple
    assert model.nu == 1
    assert model.ngeom <= 8


def test_thrusters_reach_every_axis_evenly():
    positions, directions = fifish.THRUSTER_POSITIONS, fifish.THRUSTER_DIRECTIONS
    typical_arm = np.linalg.norm(positions, axis=1).mean()
    allocation = np.hstack([directions, np.cross(positions, directions) / typical_arm]).T
    assert np.linalg.matrix_rank(allocation) == 6
    assert np.linalg.cond(allocation) < 5


def test_fingers_are_lowest_in_flight(rov):
    _, data = rov
    hull = drawn(data, "rov").vertices
    floor = (drawn(data, *claw.FINGERS).vertices @ IN_FLIGHT[2]).min()
    clearance = hull @ IN_FLIGHT[2] - floor
    assert clearance.min() > 0.01
    assert clearance[hull[:, 0] < 0.2].min() > 0.03


def test_only_fingers_touch_a_floor_that_they_graze():
    spec = mujoco.MjSpec()
    body = fifish.add_fifish(spec)
    body.quat = [np.cos(fifish.FLIGHT_PITCH / 2), 0, np.sin(fifish.FLIGHT_PITCH / 2), 0]
    body.pos = [0, 0, claw.PAD_HALF_HEIGHT - IN_FLIGHT[2] @ fifish.GRASP_POSITION - 0.005]
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    touching = {model.body(index).name for index in model.geom_bodyid[data.contact.geom].flat}
    assert touching == {"world", *claw.FINGERS}
    assert data.contact.dist == pytest.approx(-0.005)


@pytest.mark.parametrize("finger", claw.FINGERS)
def test_drawn_jaws_match_their_contact_boxes(rov, finger):
    model, data = rov
    points = drawn(data, finger).vertices
    jaw = points[(points - fifish.GRASP_POSITION) @ fifish.CLAW_TO_BODY[:, 0] > claw.ROOT_X + 0.005]
    outside = []
    for name in (f"{finger}_root", f"{finger}_tip"):
        local = (jaw - data.geom(name).xpos) @ data.geom(name).xmat.reshape(3, 3)
        outside.append((np.abs(local) - model.geom(name).size).max(axis=1))
    assert np.min(outside, axis=0).max() < 0.0015
    on_tip = local[outside[-1] < 0.0015]
    assert np.ptp(on_tip, axis=0) == pytest.approx(2 * model.geom(name).size, abs=0.002)


@pytest.mark.parametrize("name", ["front", "top"])
def test_camera_sees_fingertips_low_and_the_floor_ahead(rov, name):
    _, data = rov
    mount = fifish.CAMERAS[name]
    eye = np.array(mount.position)
    tips = [(claw.TIP_X, side * claw.MAX_OPENING / 2, 0) for side in (1, -1)]
    tips = fifish.GRASP_POSITION + tips @ fifish.CLAW_TO_BODY.T
    floor = np.array([(0.19 + ahead, 0, -0.25) for ahead in (0.3, 1, 2)]) @ IN_FLIGHT
    targets = np.vstack([tips, floor])

    square = mount.lens.cropped_to(200, 200)
    x, y = (square.project((targets - eye) @ mount.camera_to_body) - 99.5).T
    assert (np.abs([x, y]) < 100).all()
    assert (y[:2] > 33).all()
    assert x[0] < 0 < x[1]
    hull = drawn(data, "rov")
    assert not any(is_hidden(hull, eye, target) for target in targets)
    assert is_hidden(hull, eye, np.zeros(3))
