"""A lab, as one file describes it. The defaults are the set-up of UMI-Underwater."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from uwsim.cameras.mount import CameraMount
from uwsim.control.autopilot import Autopilot
from uwsim.errors import InputError, check_choice, check_field
from uwsim.render.lights import Daylight
from uwsim.scene.mesh import Mesh
from uwsim.scene.objects import OBJECT_NAMES
from uwsim.scene.place import Place
from uwsim.scene.pool import PoolSize, make_pool
from uwsim.scene.seabed import make_seabed
from uwsim.scene.wallpapers import Wallpaper, load_wallpaper
from uwsim.sensors.models import MAX_DELAY, Sensors
from uwsim.site.hardware import Hardware
from uwsim.site.randomization import Randomization, Range
from uwsim.site.tether import SiteTether
from uwsim.vehicles import claw
from uwsim.vehicles.bravo_settings import SCENE_CAMERA, Arm
from uwsim.vehicles.fifish import FIFISH
from uwsim.vehicles.model import VehicleModel
from uwsim.vehicles.registry import load_vehicle
from uwsim.water import Water

PLACES = ("pool", "seabed")
_MESH_KEYS = ("mesh", "units", "size", "mass", "density", "up", "max_hulls", "name")

ROV_LIMITS: dict[str, Range] = {
    **dict.fromkeys(("lamps", "thrust", "drag", "added_mass"), (0, 10)),
    "buoyancy": (-20, 20),
    "claw_friction": (0.01, claw.FRICTION),
    **dict.fromkeys(("command_latency", "sensor_latency"), (0, MAX_DELAY)),
}


@dataclasses.dataclass(frozen=True)
class Cameras:
    front: CameraMount = FIFISH.cameras["front"]
    top: CameraMount = FIFISH.cameras["top"]
    scene: CameraMount = SCENE_CAMERA  # In the base frame of the arm on its bench.


@dataclasses.dataclass(frozen=True)
class Rov:
    """The vehicle, against its model's figures.

    Attributes:
        autopilot: The held pitch, and what a full action asks for.
        lamps: Brightness of each lamp at 1 m, where daylight is about 1.
        thrust, drag, added_mass: Factors on the model's.
        buoyancy: Lift beyond the model's own trim, N.
        claw_friction: Of the pads.
        command_latency: From an action to the vehicle, s.
        sensor_latency: From the vehicle to its pictures and readings, s.
    """

    autopilot: Autopilot = FIFISH.autopilot
    lamps: float = 0.0
    thrust: float = 1.0
    drag: float = 1.0
    added_mass: float = 1.0
    buoyancy: float = 0.0
    claw_friction: float = 0.7
    command_latency: float = 0.03
    sensor_latency: float = 0.08

    def __post_init__(self) -> None:
        for name, (low, high) in ROV_LIMITS.items():
            check_field(self, name, low=low, high=high)


@dataclasses.dataclass(frozen=True)
class Site:
    """Everything about the surroundings and the robot that a task does not decide.

    Attributes:
        place: "pool" or "seabed". The place sets the height of the water's surface.
        pool: Its size.
        seabed_depth: m.
        background: The pool's wallpaper: a name or an image's path, or several to draw from.
        water, daylight: As they are before randomisation.
        vehicle: A built-in name or a vehicle file's path. Its autopilot and cameras stand until
            `rov` and `cameras` change them.
        tether: True, or its settings. By default there is none.
        objects: Built-in names, meshes, or mappings of `mesh` (a path) and `load_mesh`'s arguments.
    """

    place: str = "pool"
    pool: PoolSize = dataclasses.field(default_factory=PoolSize)
    seabed_depth: float = 4.0
    background: Any = "tiles"
    water: Water = dataclasses.field(default_factory=Water)
    daylight: Daylight = dataclasses.field(default_factory=Daylight)
    rov: Rov = dataclasses.field(default_factory=Rov)
    cameras: Cameras = dataclasses.field(default_factory=Cameras)
    objects: Sequence[Any] = ("rock", "seagrass", "duck")
    randomize: Randomization = dataclasses.field(default_factory=Randomization)
    vehicle: VehicleModel = FIFISH
    sensors: Sensors = dataclasses.field(default_factory=Sensors)
    arm: Arm = dataclasses.field(default_factory=Arm)
    tether: SiteTether | None = None
    hardware: Hardware = dataclasses.field(default_factory=Hardware)

    def __post_init__(self) -> None:
        object.__setattr__(self, "vehicle", load_vehicle(self.vehicle))
        for name, value in refitted(self, FIFISH, self.vehicle).items():
            object.__setattr__(self, name, value)
        object.__setattr__(self, "tether", SiteTether().updated(self.tether))
        check_choice("place", self.place, PLACES)
        check_field(self, "seabed_depth", low=0.8, high=1000)
        papers = tuple(map(as_wallpaper, listed("background", self.background)))
        if self.place != "pool" and [paper.name for paper in papers] != ["tiles"]:
            raise InputError("background papers the pool; the seabed takes none")
        object.__setattr__(self, "background", papers)
        object.__setattr__(self, "objects", tuple(map(_as_object, listed("objects", self.objects))))
        object.__setattr__(self, "water", self.filled_with(self.water))

    @property
    def surface_height(self) -> float:
        return self.pool.depth if self.place == "pool" else self.seabed_depth

    def filled_with(self, water: Water) -> Water:
        """That water, standing as high as this place's does."""
        if water.is_air:
            raise InputError("the robot needs water; choose another preset than 'air'")
        if water.surface_height == self.surface_height:
            return water
        return dataclasses.replace(water, surface_height=self.surface_height)

    def make_place(self, wallpaper: Wallpaper | None = None) -> Place:
        if self.place == "pool":
            return make_pool(wallpaper or self.background[0], self.pool)
        return make_seabed(depth=self.seabed_depth)


def as_wallpaper(source: Any) -> Wallpaper:
    return source if isinstance(source, Wallpaper) else load_wallpaper(source)


def check_water_level(site: Site, water: Any) -> None:
    """Refuse a surface height that someone chose, as the place would override it."""
    height = water.get("surface_height") if isinstance(water, Mapping) else None
    if isinstance(water, Water):
        by_default = Water().surface_height, Water.preset("I").surface_height
        height = None if water.surface_height in by_default else water.surface_height
    if height not in (None, site.surface_height):
        key = "pool.depth" if site.place == "pool" else "seabed_depth"
        raise InputError(f"the water's surface_height follows {key}; set that instead")


def refitted(site: Site, old: VehicleModel, new: VehicleModel) -> dict[str, Any]:
    """Its `rov` and `cameras`, with what is still the old vehicle's own made the new one's."""
    pilot = new.autopilot if site.rov.autopilot is old.autopilot else site.rov.autopilot
    stock = [name for name, mount in old.cameras.items() if getattr(site.cameras, name) is mount]
    return {
        "rov": dataclasses.replace(site.rov, autopilot=pilot),
        "cameras": dataclasses.replace(site.cameras, **{name: new.cameras[name] for name in stock}),
    }


def listed(name: str, value: Any) -> list[Any]:
    items = list(value) if isinstance(value, list | tuple) else [value]
    if not items:
        raise InputError(f"{name} must not be empty")
    return items


def _as_object(entry: Any) -> str | Mesh:
    if isinstance(entry, Mesh):
        return entry
    if not isinstance(entry, Mapping):
        check_choice("object", entry, [*OBJECT_NAMES, "a mesh from load_mesh"])
        return str(entry)
    from uwsim.scene.cad.loading import load_mesh  # It is slow to import.

    for key in entry:
        check_choice("key of an object", key, _MESH_KEYS)
    if "mesh" not in entry:
        raise InputError("an object of your own needs the key mesh, with its file's path")
    return load_mesh(entry["mesh"], **{key: value for key, value in entry.items() if key != "mesh"})
