import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import uwsim
from uwsim.envs.sim.parts.slots import ObjectSlots
from uwsim.envs.sim.world import grasping_spec
from uwsim.scene.objects import make_object

MESHES = [make_object(name) for name in ("rock", "pitcher", "duck", "drill")]


def with_floor():
    spec = grasping_spec()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    return spec


@pytest.mark.parametrize("index", range(len(MESHES)))
def test_a_filled_slot_tumbles_like_the_object_compiled_on_its_own(index):
    spec, mesh = with_floor(), MESHES[index]
    body = spec.worldbody.add_body(
        mass=mesh.mass, ipos=mesh.center_of_mass, explicitinertial=True, name="it"
    )
    body.fullinertia = mesh.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    body.add_freejoint()
    for piece, hull in enumerate(mesh.hulls):
        spec.add_mesh(name=str(piece), uservert=hull.ravel())
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(piece))
    alone = uwsim.Simulation(spec.compile(), hydro={"it": uwsim.estimate_hydro(mesh)})

    spec = with_floor()
    slots = ObjectSlots(spec, MESHES, 1)
    swapped = uwsim.Simulation(spec.compile())
    slots.attach(swapped)
    for chosen in (1, index):
        slots.fill(np.array([0]), np.array([[chosen]]))
    for sim in (alone, swapped):
        sim.qpos[0] = 0, 0, 0.12, *Rotation.from_rotvec([0.9, 0.4, 0.2]).as_quat(scalar_first=True)
        sim.step(60)
    assert alone.qpos[0, 2] < 0.08
    assert swapped.qpos == pytest.approx(alone.qpos, abs=1e-4)
