"""Any MuJoCo model, seen under water."""

import math
import threading

import mujoco
import numpy as np

from uwsim.cameras.lens import MAX_SIDE, Lens
from uwsim.cameras.sensor import Sensor
from uwsim.errors import InputError, check_whole
from uwsim.kernels import kernel
from uwsim.render.batch import BatchRenderer, Frame
from uwsim.render.library import Library
from uwsim.render.lights import Daylight
from uwsim.render.model.cameras import FREE, Camera, camera_lens, camera_number, camera_pose
from uwsim.render.model.materials import MATERIAL_FIELDS, GeomSurfaces
from uwsim.render.scenes import Scenes
from uwsim.settings import updated
from uwsim.srgb import to_linear
from uwsim.water import Water, as_water

_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
# What a picture depends on in the model, and programs often change between pictures.
_WATCHED = (
    *("geom_type", "geom_size", "geom_dataid", "geom_matid", "geom_group", "geom_rgba"),
    *("mat_rgba", "mat_emission", *MATERIAL_FIELDS),
    *("light_active", "light_type", "light_diffuse", "light_cutoff"),
    *("cam_projection", "cam_fovy", "cam_sensorsize", "cam_intrinsic", "cam_distortion"),
)


class Renderer:
    """Draws a model's geoms, with no OpenGL. Its spot and point lights are the lamps.

    Args:
        model: Changes to its geoms, materials, lights and cameras show in the next picture. After
            editing meshes, height fields or textures, make a new renderer.
        height, width: In pixels.
        water: A `Water` or the name of a preset. Can be set later, like `daylight`.
        daylight: The sun and sky, which replace the model's directional lights.
        lens: Replaces the geometry of every camera; only their poses are kept.
        sensor: Exposure, vignetting and noise; an ideal camera by default.
        shadow_range: Shadows fall within about this distance of the camera, m, or twice that of
            the nearest geom if that is more. More makes them coarser, and 0 switches them off.
        geom_groups: Those that are drawn.
        seed: For marine snow and noise.
        threads: By default the whole budget. The pictures are the same for any number.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        height: int = 240,
        width: int = 320,
        *,
        water: Water | str = "pool",
        daylight: Daylight | None = None,
        lens: Lens | None = None,
        sensor: Sensor | None = None,
        shadow_range: float = 3.0,
        geom_groups: tuple[int, ...] = (0, 1, 2),
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        if not isinstance(model, mujoco.MjModel):
            raise InputError(f"model must be a compiled mujoco.MjModel, not {type(model).__name__}")
        self.model = model
        self.height = check_whole("height", height, 1, MAX_SIDE)
        self.width = check_whole("width", width, 1, MAX_SIDE)
        if not isinstance(lens, Lens | None):
            raise InputError(f"lens must be a uwsim.Lens, not {lens!r}")
        if lens and (lens.height, lens.width) != (height, width):
            raise InputError(
                f"the lens is for {lens.width}x{lens.height} pixels, not {width}x{height}; "
                "give the same size, or use lens.resized(width, height)"
            )
        self._lens, self._sensor, self._threads = lens, sensor, threads
        self._shadow_range, self._geom_groups = shadow_range, list(geom_groups)
        self._surfaces, self._library = GeomSurfaces(model), Library()
        self._scenes = Scenes(1, model.ngeom, model.nlight)
        self._scenes.seed[:] = check_whole("seed", seed, 0) % 2**31
        self._daylight = updated(Daylight(), daylight or {}, "daylight")
        self.water = water
        self._watched = [getattr(model, name) for name in _WATCHED]
        self._last_seen: tuple[object, ...] = ()
        self._lock = threading.Lock()
        self._cameras: dict[int, BatchRenderer] = {}

    @property
    def water(self) -> Water:
        return self._water

    @water.setter
    def water(self, water: Water | str) -> None:
        self._water = as_water(water)
        self._scenes.set_water(0, self._water, self._daylight)

    @property
    def daylight(self) -> Daylight:
        return self._daylight

    @daylight.setter
    def daylight(self, daylight: Daylight) -> None:
        self._daylight = updated(self._daylight, daylight, "daylight")
        self._scenes.set_water(0, self._water, self._daylight)

    def lens(self, camera: Camera = FREE) -> Lens:
        """The geometry of a camera's pictures, for projecting points into them."""
        number = camera_number(self.model, camera)
        return self._lens or camera_lens(self.model, number, self.width, self.height)

    def render(self, data: mujoco.MjData, camera: Camera = FREE) -> Frame:
        """Draw the poses in `data`, which are those of its last `mj_forward` or `mj_step`.

        `camera` is a name, an id or a `mujoco.MjvCamera`; by default, the model's free camera.
        The segmentation holds geom ids.
        """
        with self._lock:
            return self._render(data, camera)

    def _render(self, data: mujoco.MjData, camera: Camera) -> Frame:
        model, scenes = self.model, self._scenes
        if not isinstance(data, mujoco.MjData):
            raise InputError(f"data must be a mujoco.MjData, not {type(data).__name__}")
        poses = data.geom_xpos, data.geom_xmat, data.light_xpos, data.light_xdir
        if (len(poses[0]), len(poses[2]), len(data.cam_xpos)) != (
            model.ngeom,
            model.nlight,
            model.ncam,
        ):
            raise InputError("data belongs to another model than the renderer's")
        if not _place(scenes.instances[0], scenes.lamps[0], *poses):
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            mujoco.mj_camlight(model, data)
            _place(scenes.instances[0], scenes.lamps[0], *poses)
        view = model.vis.global_.fovy, *self._clipping()
        seen = view, b"".join(self._watched)
        if seen != self._last_seen:
            if (view,) != self._last_seen[:1]:
                self._cameras = {}
            self._read_model()
            self._last_seen = seen
        scenes.time[0] = data.time

        number = camera_number(model, camera)
        if number not in self._cameras:
            self._cameras[number] = self._new_camera(number)
        position, rotation = camera_pose(model, data, camera, number)
        rgb, depth, labels = self._cameras[number].render(scenes, position[None], rotation[None])
        return Frame(rgb[0], depth[0], labels[0])

    def _clipping(self) -> tuple[float, float]:
        extent, shares = self.model.stat.extent, self.model.vis.map
        return shares.znear * extent, shares.zfar * extent

    def _new_camera(self, number: int) -> BatchRenderer:
        near, far = self._clipping()
        return BatchRenderer(
            self._library,
            self.lens(number),
            self._sensor,
            near=near,
            far=far,
            shadow_range=self._shadow_range,
            threads=self._threads,
        )

    def _read_model(self) -> None:
        model, instances, lamps = self.model, self._scenes.instances[0], self._scenes.lamps[0]
        has_material = model.geom_matid >= 0
        rgba = model.geom_rgba.copy()
        inherits = has_material & (rgba == _DEFAULT_RGBA).all(axis=1)
        rgba[inherits] = model.mat_rgba[model.geom_matid[inherits]]
        drawn = (rgba[:, 3] > 0) & np.isin(model.geom_group, self._geom_groups)
        surfaces = self._surfaces.of(np.flatnonzero(drawn))
        if len(self._library) > 2 * len(surfaces):  # Random sizes would fill the memory.
            self._library.clear()
        instances["surface"] = -1
        instances["surface"][drawn] = [self._library.add(surface) for surface in surfaces]
        instances["label"], instances["tint"] = np.arange(model.ngeom), to_linear(rgba[:, :3])
        instances["emission"] = np.append(model.mat_emission, 0)[model.geom_matid]
        instances["casts_shadow"] = model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE

        is_spot = model.light_type == mujoco.mjtLightType.mjLIGHT_SPOT
        is_point = model.light_type == mujoco.mjtLightType.mjLIGHT_POINT
        lamps["color"] = model.light_diffuse * (model.light_active & (is_spot | is_point))[:, None]
        cos_cutoff = np.minimum(np.cos(np.radians(model.light_cutoff)), math.cos(0.01))
        lamps["cos_edge"] = np.where(is_spot, cos_cutoff, -100)  # Far enough to be even all round.
        self._cameras = {n: each for n, each in self._cameras.items() if each.lens == self.lens(n)}


@kernel
def _place(
    instances: np.ndarray,
    lamps: np.ndarray,
    geom_xpos: np.ndarray,
    geom_xmat: np.ndarray,
    light_xpos: np.ndarray,
    light_xdir: np.ndarray,
) -> bool:
    """Copy the poses. False if they were never computed."""
    for axis in range(3):
        for light, lamp in enumerate(lamps):
            lamp.position[axis], lamp.direction[axis] = (
                light_xpos[light, axis],
                light_xdir[light, axis],
            )
        for geom, instance in enumerate(instances):
            instance.position[axis] = geom_xpos[geom, axis]
            for column in range(3):
                instance.rotation[axis, column] = geom_xmat[geom, 3 * axis + column]
    return len(geom_xmat) > 0 and bool(geom_xmat[0].any())
