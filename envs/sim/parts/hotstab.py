"""The hot stab in the Bravo's jaws, and its receptacle."""

import functools
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from uwsim.envs.sim.parts.contacts import add_contact_counter
from uwsim.envs.sim.parts.fixture import FixedBody
from uwsim.envs.sim.parts.part import Labelled, Look, Part, body_pose
from uwsim.frames import rigid
from uwsim.physics.hydro import Hydro
from uwsim.physics.simulation import Simulation
from uwsim.scene import receptacle, shapes
from uwsim.scene.objects import make_object
from uwsim.scene.objects.hotstab import BAR_RADIUS
from uwsim.vehicles import bravo

STAB, RECEPTACLE = "hotstab", "receptacle"
REACH = 0.212  # Of the stab's tip beyond the fingertips, m.
OPENING = 2 * BAR_RADIUS  # Of jaws that clamp the stab's stem and bar.


class HeldStab(Part):
    """Fixed rigidly between the jaws of a `Bravo`, which comes before it. It cannot slip.

    Attributes:
        tip: Its pose in the world, with x along the probe.
    """

    def build(self, spec: mujoco.MjSpec) -> None:
        # Its bar stands out between the fingers.
        body = spec.site(bravo.TOOL).frame.add_body(name=STAB, pos=[REACH, 0, 0], quat=[1, 1, 0, 0])
        receptacle.add_stab_contacts(spec, body)

    def physics(self) -> dict[str, dict[str, Any]]:
        mesh = make_object("hotstab")
        center = mesh.center_of_buoyancy - receptacle.stab_tip()
        return {"hydro": {STAB: Hydro(mesh.volume, center)}}

    def attach(self, sim: Simulation) -> None:
        super().attach(sim)
        self._body = body = sim.model.body(STAB)
        self.tip = body_pose(sim, body.id)
        self._positions = sim.batch.expand("body_pos")[:, body.id]
        self._quaternions = sim.batch.expand("body_quat")[:, body.id]

    def place(self, worlds: np.ndarray, shifts: np.ndarray, turns: np.ndarray) -> None:
        """Slide it on the pads along its probe and bar, m, and turn it at the fingertips, rad."""
        usual = Rotation.from_quat(self._body.quat, scalar_first=True)
        turned = usual * Rotation.from_rotvec(turns[:, None] * (0, 0, 1))
        lever = np.array([REACH, 0, 0])
        moves = turned.apply(lever) + usual.apply(np.c_[shifts, 0 * turns] - lever)
        self._positions[worlds] = self._body.pos + moves
        self._quaternions[worlds] = turned.as_quat(scalar_first=True)

    def looks(self, world: int) -> list[Look]:
        return [self._look]

    def labelled(self) -> list[Labelled]:
        return [Labelled(STAB, self._look.surface, rigid(np.eye(3), -receptacle.stab_tip()))]

    @functools.cached_property
    def _look(self) -> Look:
        surface = shapes.placed(make_object("hotstab").surface, -receptacle.stab_tip())
        return Look(STAB, surface, label=2)


class Receptacle(FixedBody):
    """Its pose is its mouth's, with x into the bore. List it after the `HeldStab`."""

    def __init__(self) -> None:
        super().__init__(RECEPTACLE)

    def build(self, spec: mujoco.MjSpec) -> None:
        super().build(spec)
        receptacle.add_receptacle_contacts(spec, spec.body(RECEPTACLE))
        whole = mujoco.mjtObj.mjOBJ_XBODY
        self._counters = [
            add_contact_counter(spec, (whole, RECEPTACLE), (whole, name))
            for name in (bravo.BASE, STAB)
        ]

    @property
    def is_hit_by_arm(self) -> np.ndarray:
        """Whether anything but the stab touches it."""
        with_all, with_stab = self.sim.sensordata[:, self.sim.model.sensor_adr[self._counters]].T
        return with_all > with_stab

    def looks(self, world: int) -> list[Look]:
        return [Look(RECEPTACLE, receptacle.receptacle_surface(), label=1)]
