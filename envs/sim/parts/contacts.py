"""Which bodies touch which."""

import itertools
from collections.abc import Iterable

import mujoco

from uwsim.envs.sim.parts.part import Part
from uwsim.errors import check_choice
from uwsim.physics.simulation import Simulation


class Contacts(Part):
    """List it after the parts that it names. The floor and walls are the body "world".

    Attributes:
        counts: (N, bodies, others) how many contacts each pair has.
    """

    def __init__(self, bodies: Iterable[str], others: Iterable[str]) -> None:
        self._bodies, self._others = list(bodies), list(others)

    def build(self, spec: mujoco.MjSpec) -> None:
        self._first, alone = len(spec.sensors), mujoco.mjtObj.mjOBJ_BODY
        for name in self._bodies + self._others:
            check_choice("body", name, [body.name for body in spec.bodies])
        for body, other in itertools.product(self._bodies, self._others):
            add_contact_counter(spec, (alone, body), (alone, other))

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        start, shape = sim.model.sensor_adr[self._first], (len(self._bodies), len(self._others))
        self.counts = sim.sensordata[:, start : start + shape[0] * shape[1]].reshape(-1, *shape)


def add_contact_counter(
    spec: mujoco.MjSpec, first: tuple[mujoco.mjtObj, str], second: tuple[mujoco.mjtObj, str]
) -> int:
    """Return the new sensor's id. An XBODY stands for the body and all that it carries."""
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=first[0],
        objname=first[1],
        reftype=second[0],
        refname=second[1],
        intprm=[1 << mujoco.mjtConDataField.mjCONDATA_FOUND.value, 0, 1],
    )
    return len(spec.sensors) - 1
