"""BravoHotstab: push the hot stab that the jaws hold all the way into its receptacle, gently."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from uwsim.envs.bravo_task import BravoTask
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.bench import Bench
from uwsim.envs.sim.parts.hotstab import OPENING, HeldStab, Receptacle
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.referee import Randoms, Score, SimulatedReferee
from uwsim.errors import InputError
from uwsim.frames import quaternion_of, turned
from uwsim.scene.objects.hotstab import PROBE_LENGTH
from uwsim.scene.receptacle import CAPTURE_RADIUS
from uwsim.vehicles.bravo_data import TURRET

MAX_FORCE = 100.0  # At the wrist, N.
SEAT_TOLERANCE = 0.002  # Of the probe from its seat: along the bore, and across it, m.
HOLD_STEPS = CONTROL_RATE
# Each of these is a middle, and how far to either side of it an episode's value is drawn.
_START = np.radians([(180, 148, 30, 180, 102, 90), (8, 4, 4, 10, 6, 30)])  # Joint angles.
_PORT = np.array([(0.885, 0.10), (0.02, 0.06)])  # Out from the base joint, and above the base, m.
_PORT_ANGLES = np.radians([(0, 0, 0), (10, 10, 8)])  # Its bearing, heading from that, and dip.
_GRIP = np.array([(0, 0, 0), (0.003, 0.002, np.radians(2))])  # See `HeldStab.place`.
_SETTLING = 20  # Timesteps in which the servos take up the weight, before the wrist is first read.
_LEAST_PEDESTAL, _ROOM_AHEAD, _ROOM_ASIDE = 0.1, 1.15, 0.35  # That the receptacle needs, m.


class Fit(NamedTuple):
    """The probe in the receptacle's frame, whose x runs into the bore from its mouth."""

    tip: np.ndarray  # (N, 3), m.
    axis: np.ndarray  # (N, 3).
    offset: np.ndarray  # From the bore's axis, of whichever end of the probe is further, m.
    depth: np.ndarray  # Of the tip in the bore, m. It is 0 anywhere else, as beside the bore.


class HotstabReferee(SimulatedReferee):
    """The stab must stay within 2 mm of its seat for 1 s."""

    def build(self) -> list[Part]:
        self.bench, self.stab, self.receptacle = Bench(self.site), HeldStab(), Receptacle()
        self.arm = Bravo(self.site, self.bench.mount)
        self.bench.chase_aim = np.array([0.6, 0, 0.15])
        self._held_for = self.memory(dtype=int)  # Consecutive steps, counting this one.
        self._check_room()
        return [self.bench, self.arm, self.stab, self.receptacle]

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        def draw(ranges: np.ndarray) -> np.ndarray:
            middle, spread = ranges
            return middle + spread * [random.uniform(-1, 1, len(middle)) for random in randoms]

        self.arm.place(worlds, draw(_START), OPENING)
        grips = draw(_GRIP)
        self.stab.place(worlds, grips[:, :2], grips[:, 2])
        (out, up), (bearing, heading, dip) = draw(_PORT).T, draw(_PORT_ANGLES).T
        positions = self.bench.origin + TURRET + turned(np.c_[out, 0 * up, up], bearing)
        self.receptacle.place(worlds, positions, quaternion_of(bearing + heading, dip))
        self.world.sim.step(_SETTLING, worlds=worlds)

    def score(self) -> Score:
        fit, load = self.fit(), np.linalg.norm(self.arm.sense()["wrist_force"], axis=1) / MAX_FORCE
        has_hit = self.arm.hits_itself | self.arm.hits_surroundings | self.receptacle.is_hit_by_arm
        has_failed = has_hit | (load > 1)
        is_seated = np.maximum(np.abs(PROBE_LENGTH - fit.depth), fit.offset) <= SEAT_TOLERANCE
        self._held_for[:] = (self._held_for + 1) * (is_seated & ~has_failed)
        return Score(self._held_for > HOLD_STEPS, has_failed, {"force": np.minimum(load, 1) ** 2})

    def progress(self) -> dict[str, np.ndarray]:
        fit = self.fit()
        to_mouth = np.linalg.norm(fit.tip - fit.depth[:, None] * (1, 0, 0), axis=1)
        return {
            "approach": -np.log(to_mouth + 0.02),  # Steep at the mouth, or learners wait outside.
            "alignment": -np.log(fit.offset + SEAT_TOLERANCE),
            "insertion": fit.depth / PROBE_LENGTH,
            "hold": self._held_for / HOLD_STEPS,
        }

    def state(self) -> np.ndarray:
        """In the base's axes. Errors are magnified, and level off beyond what the bore forgives."""
        (tip, stab_axes), (mouth, port_axes) = self.stab.tip, self.receptacle.pose
        bore, to_mouth, wrist = port_axes[:, :, 0], mouth - tip, self.arm.sense()
        ahead = (to_mouth * bore).sum(axis=1, keepdims=True)
        return np.column_stack(
            [
                to_mouth,
                _magnified(to_mouth - ahead * bore, 0.01),
                _magnified(np.cross(stab_axes[:, :, 0], bore), 0.05),
                ahead / PROBE_LENGTH,
                _magnified(ahead + PROBE_LENGTH, 0.01),
                mouth - self.bench.origin,
                bore,
                wrist["wrist_force"] / MAX_FORCE,
                wrist["wrist_torque"] / 20,
                self.arm.state(),
                self._held_for / HOLD_STEPS,
            ]
        )

    def fit(self) -> Fit:
        (tip, stab_axes), (mouth, port_axes) = self.stab.tip, self.receptacle.pose
        tip, axis = (
            (v[:, :, None] * port_axes).sum(axis=1) for v in (tip - mouth, stab_axes[..., 0])
        )
        at_tip, at_collar = (np.hypot(*end.T[1:]) for end in (tip, tip - PROBE_LENGTH * axis))
        # The bore is blind, so a probe that lies along it and no deeper came in by the mouth.
        is_inside = (at_tip < CAPTURE_RADIUS) & (tip[:, 0] < PROBE_LENGTH + SEAT_TOLERANCE)
        depth = np.maximum(tip[:, 0], 0) * (is_inside & (axis[:, 0] > 0.9))
        return Fit(tip, axis, np.maximum(at_tip, at_collar), depth)

    def _check_room(self) -> None:
        if self.site.arm.base_position[2] < _LEAST_PEDESTAL:
            raise InputError(
                f"arm.base_position must be at least {_LEAST_PEDESTAL:g} m above the table, for "
                "the receptacle's panel to clear it"
            )
        low, high = self.site.make_place().bounds - self.bench.origin[:2]
        if high[0] < _ROOM_AHEAD or min(high[1], -low[1]) < _ROOM_ASIDE:
            raise InputError(
                f"the receptacle needs {_ROOM_AHEAD:g} m ahead of the arm and {_ROOM_ASIDE:g} m to "
                "each side; move arm.base_position, or enlarge the pool"
            )


def _magnified(vectors: np.ndarray, scale: float) -> np.ndarray:
    return vectors / np.hypot(np.linalg.norm(vectors, axis=1, keepdims=True), scale)


class BravoHotstab(BravoTask):
    REFEREE = HotstabReferee
    HAS_JAWS = False
    SITE = {  # The camera is moved to the arm's right, to face the port from close by.
        "cameras": {"scene": {"position": (0.60, -0.36, 0.30), "heading_deg": 50, "tilt_deg": 23}},
    }
    SIGNALS = ("joint_positions", "joint_velocities", "wrist_force", "wrist_torque")
    REWARD_WEIGHTS = {
        "approach": 1.0,  # Each time that the tip's distance from the mouth falls by a factor of e.
        "alignment": 1.0,  # Likewise for the probe's offset from the bore's axis.
        "insertion": 4.0,  # Spread over the bore's length.
        "hold": 1.0,  # Spread over the second, and taken back on leaving the seat.
        "force": -0.2,  # Each step, times the square of the wrist force's share of the limit.
        "effort": -0.01,
        "success": 5.0,
        "failure": -1.0,  # Too great a force, or the arm hitting anything.
    }
