"""The stack that uwsim replaces: MuJoCo, NumPy hydrodynamics, mujoco.Renderer and NumPy water.

It steps the same bodies and draws the same triangles as ROVGrasp, but does less: there is no added
mass, thruster lag, caustics, blur, antialiasing or referee. Set MUJOCO_GL before importing it.
"""

from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from uwsim.benchmarks.scenes import add_looks
from uwsim.envs.sim.world import grasping_spec
from uwsim.scene.objects import make_object
from uwsim.scene.pool import make_pool
from uwsim.vehicles import fifish
from uwsim.water import Water

_OBJECTS = ("rock", "seagrass", "duck")
_SUBSTEPS = 10
_VEIL = np.array([0.05, 0.2, 0.3], np.float32)


def three_pictures(
    renderer: mujoco.Renderer, data: mujoco.MjData, camera: str | int
) -> list[np.ndarray]:
    """Colour, depth and geom ids."""
    pictures = color_and_depth(renderer, data, camera)
    renderer.enable_segmentation_rendering()
    pictures.append(renderer.render()[..., 0])
    renderer.disable_segmentation_rendering()
    return pictures


def color_and_depth(
    renderer: mujoco.Renderer, data: mujoco.MjData, camera: str | int
) -> list[np.ndarray]:
    renderer.update_scene(data, camera)
    color = renderer.render()
    renderer.enable_depth_rendering()
    depth = renderer.render()
    renderer.disable_depth_rendering()
    return [color, depth]


class StockGraspEnv(gym.Env[Any, np.ndarray]):
    def __init__(self, image_size: int = 112) -> None:
        spec, pool, meshes = grasping_spec(), make_pool(), [make_object(name) for name in _OBJECTS]
        pool.add_contacts(spec)
        fifish.add_fifish(spec).pos = (-0.5, 0, 0.45)
        for index, mesh in enumerate(meshes):
            position = [0.6, 0.3 * (index - 1), mesh.extents[2] / 2]
            body = spec.worldbody.add_body(name=mesh.name, pos=position)
            body.add_freejoint()
            for piece, hull in enumerate(mesh.hulls):
                name, mass = f"{mesh.name}{piece}", mesh.mass / len(mesh.hulls)
                spec.add_mesh(name=name, uservert=hull.ravel())
                body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, mass=mass)
        add_looks(spec, pool, {mesh.name: mesh.surface for mesh in meshes})
        self.model, self._size, self._renderer = spec.compile(), image_size, None
        self.data = mujoco.MjData(self.model)

        water = Water()
        self._bodies = [self.model.body(name).id for name in (fifish.BODY, *_OBJECTS)]
        self._dofs = self.model.body_dofadr[self._bodies, None] + np.arange(6)
        volumes = [fifish.MASS / water.density, *(mesh.volume for mesh in meshes)]
        self._lift = 9.81 * water.density * np.array(volumes)
        self._drag = np.array(
            [fifish.HYDRO[fifish.BODY].quadratic_damping, *[[2] * 3 + [0] * 3] * 3]
        )
        self._loss = np.add(water.absorption, water.scattering).astype(np.float32)
        self._to_linear = (np.arange(256, dtype=np.float32) / 255) ** 2.2
        self.action_space = gym.spaces.Box(-1, 1, (6,))
        image = gym.spaces.Box(0, 255, (image_size, image_size, 3), np.uint8)
        self.observation_space = gym.spaces.Dict(dict.fromkeys(fifish.CAMERAS, image))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        mujoco.mj_resetData(self.model, self.data)
        mujoco.mj_forward(self.model, self.data)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        data = self.data
        data.ctrl[0] = action[4] - action[5]
        thrust = np.array([5 * action[1], 5 * action[3], 5 * action[2], 0, 0, 0.05 * action[0]])
        for _ in range(_SUBSTEPS):
            to_world, twist = data.xmat[self._bodies].reshape(-1, 3, 3), data.qvel[self._dofs]
            twist[:, :3] = (twist[:, None, :3] @ to_world)[:, 0]
            wrench = -self._drag * np.abs(twist) * twist
            wrench[0] += thrust
            up = to_world[0, 2]
            wrench[0, 3:] += 2 * np.array([-up[1], up[0], 0]) - 0.4 * twist[0, 3:]  # Attitude hold.
            in_world = wrench.reshape(-1, 2, 3) @ to_world.swapaxes(1, 2)
            in_world[:, 0, 2] += self._lift
            data.xfrc_applied[self._bodies] = in_world.reshape(-1, 6)
            mujoco.mj_step(self.model, data)
        return self._observe(), 0.0, False, False, {}

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()

    def _observe(self) -> dict[str, np.ndarray]:
        # Made late, as a GL context must not cross into a worker.
        self._renderer = self._renderer or mujoco.Renderer(self.model, self._size, self._size)
        images = {}
        for camera in fifish.CAMERAS:
            color, depth = color_and_depth(self._renderer, self.data, camera)
            transmission = np.exp(-self._loss * depth[..., None])
            light = self._to_linear[color] * transmission + _VEIL * (1 - transmission)
            images[camera] = (255 * light ** (1 / 2.2)).astype(np.uint8)
        return images
