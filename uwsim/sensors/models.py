"""How each instrument errs. docs/sensors.md says where the defaults come from."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from uwsim.errors import InputError, check_field
from uwsim.settings import field_names, updated

MAX_DELAY = 1.0  # s, of a sensor, and again of the link.
_SLOWEST_RATE = 0.1  # Hz.


@dataclasses.dataclass(frozen=True)
class SensorModel:
    """One instrument's errors, in its signal's units, drawn apart for each axis. Zero is none.

    Attributes:
        noise: Standard deviation of each sample's own error.
        bias: Standard deviation of an offset that lasts for an episode.
        drift: Standard deviation of a random walk after 1 s. It grows with the root of time.
        rate: Samples per second, each held until the next. At zero, every reading is new.
        delay: From taking a sample to giving it out, s.
        resolution: Readings are multiples of this.
        scale: Standard deviation of a relative error that lasts for an episode.
    """

    noise: float = 0.0
    bias: float = 0.0
    drift: float = 0.0
    rate: float = 0.0
    delay: float = 0.0
    resolution: float = 0.0
    scale: float = 0.0

    def __post_init__(self) -> None:
        for name in ("noise", "bias", "drift", "resolution"):
            check_field(self, name, low=0)
        check_field(self, "rate", low=0, high=1e6)
        check_field(self, "delay", low=0, high=MAX_DELAY)
        check_field(self, "scale", low=0, high=1)
        if 0 < self.rate < _SLOWEST_RATE:
            raise InputError(
                f"SensorModel.rate must be 0 or at least {_SLOWEST_RATE:g} Hz, not {self.rate:g}"
            )


@dataclasses.dataclass(frozen=True)
class Sensors:
    """The instruments of a small ROV and its arm. True and False switch all errors on or off.

    Attributes:
        gyro: Body rates, rad/s, from a consumer MEMS IMU.
        accelerometer: Specific force in body axes, m/s², from the same.
        attitude: Roll and pitch, rad, from its filter.
        compass: Heading, rad, from a magnetometer near thrusters.
        pressure: In metres of depth, from a 30 bar piezoresistive sensor.
        dvl: Velocity over the ground in body axes, m/s, from a small Doppler velocity log.
        altitude: Over the ground, m, from the same.
        joint_positions, joint_velocities: rad and rad/s, from an electric arm's encoders.
        jaw: Its opening, m.
        wrist_force, wrist_torque: N and N·m, from a six-axis strain-gauge sensor.
    """

    gyro: SensorModel = SensorModel(1e-3, 2e-3, 5e-5, 200.0, 0.005, scale=0.005)
    accelerometer: SensorModel = SensorModel(0.02, 0.05, 5e-4, 200.0, 0.005, scale=0.005)
    attitude: SensorModel = SensorModel(1e-3, 5e-3, 0.0, 100.0, 0.01)
    compass: SensorModel = SensorModel(5e-3, 0.02, 5e-4, 50.0, 0.02)
    pressure: SensorModel = SensorModel(2e-3, 0.01, 1e-4, 20.0, 0.02, resolution=2e-3)
    dvl: SensorModel = SensorModel(5e-3, 1e-3, 0.0, 10.0, 0.05, resolution=1e-3, scale=0.005)
    altitude: SensorModel = SensorModel(0.01, 5e-3, 0.0, 10.0, 0.05, resolution=1e-3, scale=0.005)
    joint_positions: SensorModel = SensorModel(1e-4, 5e-4, 0.0, 100.0, 0.01, resolution=1e-4)
    joint_velocities: SensorModel = SensorModel(5e-3, 0.0, 0.0, 100.0, 0.01)
    jaw: SensorModel = SensorModel(1e-4, 2e-4, 0.0, 100.0, 0.01, resolution=1e-4)
    wrist_force: SensorModel = SensorModel(0.2, 0.5, 0.02, 100.0, 0.01, scale=0.005)
    wrist_torque: SensorModel = SensorModel(0.01, 0.02, 1e-3, 100.0, 0.01, scale=0.005)

    def __post_init__(self) -> None:
        for name in field_names(self):
            if not isinstance(model := getattr(self, name), SensorModel):
                raise InputError(f"Sensors.{name} must be a SensorModel, not {model!r}")

    def updated(self, changes: Any) -> Sensors:
        """With changed fields. False makes all perfect, or one; True restores its defaults."""
        if isinstance(changes, bool):
            changes = dict.fromkeys(field_names(self), changes)
        if isinstance(changes, Mapping):
            changes = {name: _switched(name, change) for name, change in changes.items()}
        return updated(self, changes, "sensors")


def _switched(name: Any, change: Any) -> Any:
    if change is True:
        return getattr(Sensors, str(name), None)
    return SensorModel() if change is False else change
