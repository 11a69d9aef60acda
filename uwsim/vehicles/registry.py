"""Finding a vehicle by name."""

import os

from uwsim.errors import check_choice
from uwsim.vehicles.fifish import FIFISH
from uwsim.vehicles.model import VehicleModel

_BUILT_IN = {"fifish": FIFISH}
VEHICLE_NAMES = tuple(_BUILT_IN)


def load_vehicle(source: VehicleModel | str | os.PathLike[str]) -> VehicleModel:
    if isinstance(source, VehicleModel):
        return source
    check_choice("vehicle", source, VEHICLE_NAMES)
    return _BUILT_IN[str(source)]
