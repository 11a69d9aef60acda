"""Underwater manipulation in MuJoCo. Importing this package registers its Gymnasium envs."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

from uwsim.registration import register_built_in, register_task

# Run from a checkout, this folder hides the installed package and its mapped subpackages.
__path__ = pkgutil.extend_path(__path__, __name__)

register_built_in()

# Loaded on first use, so that `import uwsim` does not pay for Numba, MuJoCo or trimesh.
_MODULE_OF = {
    "Autopilot": "uwsim.control.autopilot",
    "Dataset": "uwsim.datasets.dataset",
    "Daylight": "uwsim.render.lights",
    "Frame": "uwsim.render.batch",
    "Hydro": "uwsim.physics.hydro",
    "InputError": "uwsim.errors",
    "Instruments": "uwsim.sensors.instruments",
    "Lens": "uwsim.cameras.lens",
    "Mesh": "uwsim.scene.mesh",
    "Renderer": "uwsim.render.model.renderer",
    "Sensor": "uwsim.cameras.sensor",
    "SensorModel": "uwsim.sensors.models",
    "Sensors": "uwsim.sensors.models",
    "Simulation": "uwsim.physics.simulation",
    "Tether": "uwsim.physics.tether",
    "ThrustCurve": "uwsim.physics.thrusters",
    "Thruster": "uwsim.physics.thrusters",
    "Water": "uwsim.water",
    "estimate_hydro": "uwsim.physics.hydro",
    "load_mesh": "uwsim.scene.cad.loading",
    "load_vehicle": "uwsim.vehicles.registry",
    "read_bop": "uwsim.datasets.bop_reader",
}
__all__ = [
    "Autopilot",
    "Dataset",
    "Daylight",
    "Frame",
    "Hydro",
    "InputError",
    "Instruments",
    "Lens",
    "Mesh",
    "Renderer",
    "Sensor",
    "SensorModel",
    "Sensors",
    "Simulation",
    "Tether",
    "ThrustCurve",
    "Thruster",
    "Water",
    "estimate_hydro",
    "load_mesh",
    "load_vehicle",
    "read_bop",
    "register_task",
]

if TYPE_CHECKING:
    from uwsim.cameras.lens import Lens
    from uwsim.cameras.sensor import Sensor
    from uwsim.control.autopilot import Autopilot
    from uwsim.datasets.bop_reader import read_bop
    from uwsim.datasets.dataset import Dataset
    from uwsim.errors import InputError
    from uwsim.physics.hydro import Hydro, estimate_hydro
    from uwsim.physics.simulation import Simulation
    from uwsim.physics.tether import Tether
    from uwsim.physics.thrusters import ThrustCurve, Thruster
    from uwsim.render.batch import Frame
    from uwsim.render.lights import Daylight
    from uwsim.render.model.renderer import Renderer
    from uwsim.scene.cad.loading import load_mesh
    from uwsim.scene.mesh import Mesh
    from uwsim.sensors.instruments import Instruments
    from uwsim.sensors.models import SensorModel, Sensors
    from uwsim.vehicles.registry import load_vehicle
    from uwsim.water import Water


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'uwsim' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
