"""Finding a vehicle by name."""

import os

from uwsim.errors import check_choice
from uwsim.vehicles.bluerov2 import BLUEROV2_HEAVY
from uwsim.vehicles.carrier import CARRIER
from uwsim.vehicles.fifish import FIFISH
from uwsim.vehicles.model import VehicleModel

_BUILT_IN = {model.name: model for model in (FIFISH, BLUEROV2_HEAVY, CARRIER)}
VEHICLE_NAMES = tuple(_BUILT_IN)


def load_vehicle(source: VehicleModel | str | os.PathLike[str]) -> VehicleModel:
    if isinstance(source, VehicleModel):
        return source
    check_choice("vehicle", source, VEHICLE_NAMES)
    return _BUILT_IN[str(source)]
