"""Finding a vehicle by its name or its file."""

import os
from pathlib import Path

from uwsim.errors import InputError, check_choice
from uwsim.vehicles.bluerov2 import BLUEROV2_HEAVY
from uwsim.vehicles.carrier import CARRIER
from uwsim.vehicles.fifish import FIFISH
from uwsim.vehicles.model import VehicleModel

_BUILT_IN = {model.name: model for model in (FIFISH, BLUEROV2_HEAVY, CARRIER)}
VEHICLE_NAMES = tuple(_BUILT_IN)


def load_vehicle(source: VehicleModel | str | os.PathLike[str]) -> VehicleModel:
    """A vehicle from one of `VEHICLE_NAMES`, or from a YAML file as docs/vehicles.md describes.

    Raises:
        InputError: If there is no such vehicle, or its file holds a mistake.
    """
    if isinstance(source, VehicleModel):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"vehicle must be a name or a YAML file's path, not {source!r}")
    if source in VEHICLE_NAMES:
        return _BUILT_IN[str(source)]
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on "~typo")
    if path.suffix.lower() not in (".yaml", ".yml"):
        check_choice("vehicle", str(source), [*VEHICLE_NAMES, "a .yaml file's path"])
    from uwsim.vehicles.custom.loading import read_vehicle  # It is slow to import.

    return read_vehicle(path)
