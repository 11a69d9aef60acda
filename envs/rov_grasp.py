"""ROVGrasp: pick the goal object from among three, and drag it away (UMI-Underwater, IV-A)."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwsim.envs.controls import Buttons, Control, Sticks
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.catalog import MAX_IN_SCENE, Catalog
from uwsim.envs.sim.layout import check_room, draw_layout, nearest_to_center_first
from uwsim.envs.sim.parts.claw import Claw
from uwsim.envs.sim.parts.contacts import Contacts
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.parts.objects import Objects
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.referee import Randoms, Score, SimulatedReferee
from uwsim.envs.task import Settings, Task
from uwsim.errors import InputError, check_choice
from uwsim.frames import roll_and_pitch_of, rotation_matrices, turned
from uwsim.site import Site
from uwsim.vehicles.claw import FINGERS

RETREAT_STEPS = 3 * CONTROL_RATE
RETREAT_DISTANCE = 0.3  # m.
_OUTSIDE = 0.5  # m beyond the work area, where the scenery has no contacts.


@dataclasses.dataclass(frozen=True)
class GraspSettings(Settings):
    """`target` "goal" is a random object, and "center" the one nearest the top picture's centre."""

    target: str = "goal"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("target", self.target, ("goal", "center"))


class GraspReferee(SimulatedReferee):
    """An object is fetched when both fingers have touched it at every step of the last 3 s, and in
    that time both it and the vehicle have moved 0.3 m astern of where the vehicle faced.
    """

    OPTIONS = ("target",)

    def build(self) -> list[Part]:
        self.catalog = Catalog(self.site)
        check_room(self.site.make_place(), self.catalog.radii)
        self.rov, self.claw = Hull(self.site), Claw(self.site.vehicle)
        self.rov.chase_aim = self.claw.mount.position / 2
        self.rov.chase_offset = np.linalg.norm(self.rov.chase_aim) * np.array([0, -4.7, 1.2])
        self.objects = Objects(self.catalog)
        self.contacts = Contacts(self.objects.names, FINGERS)
        slots, history = self.catalog.in_scene, (RETREAT_STEPS + 1, self.num_worlds)
        self._held_for = self.memory(slots, dtype=int)  # Consecutive steps, counting this one.
        self._astern = self.memory(slots)  # Since the hold began, or over the last 3 s of it.
        self._positions = np.zeros((*history, slots + 1, 2))  # The ROV's is last.
        self._headings, self._steps = np.zeros(history), 0
        return [self.rov, self.claw, self.objects, self.contacts]

    def check_options(self, options: Mapping[str, Any]) -> None:
        if "target" in options and self.settings.target == "center":
            raise InputError('the reset option "target" needs an env made with target="goal"')
        self.catalog.check_target(options.get("target"))

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        drawn = []
        for random in randoms:
            chosen = self.catalog.draw(random, options.get("target"))
            layout = draw_layout(self.world.place, self.catalog.radii[chosen], random)
            if self.settings.target == "center":
                order = nearest_to_center_first(
                    self.site, layout, self.catalog.half_heights[chosen]
                )
                chosen = chosen[order]
                layout = layout._replace(object_positions=layout.object_positions[order])
            drawn.append((chosen, *layout))
        objects, positions, headings, spots, turns = zip(*drawn, strict=True)
        self.objects.place(worlds, objects, spots, turns)
        self.rov.place(worlds, positions, headings)
        for world in worlds:
            self.show_goal(world, self.objects.mesh(world))

    def score(self) -> Score:
        self._steps += 1
        now, place = self._steps % len(self._headings), self.rov.pose[:, :2]
        self._positions[now, :, :-1] = self.objects.pose[..., :2]
        self._positions[now, :, -1], self._headings[now] = place, self.rov.heading
        self._held_for[:] = (self._held_for + 1) * (self.contacts.counts > 0).all(axis=2)

        then = (now - (self._held_for - 1).clip(0, RETREAT_STEPS)) % len(self._headings)
        rows, slots = np.indices(then.shape, sparse=True)
        # Turning on the spot swings the object astern too, so the vehicle itself must have moved.
        moved = [
            self._positions[now, rows, i] - self._positions[then, rows, i] for i in (slots, -1)
        ]
        self._astern[:] = -turned(np.array(moved), -self._headings[then, rows])[..., 0].max(axis=0)
        is_fetched = (self._held_for > RETREAT_STEPS) & (self._astern >= RETREAT_DISTANCE)
        low, high = self.world.place.bounds
        is_lost = ((place < low - _OUTSIDE) | (place > high + _OUTSIDE)).any(axis=1)
        return Score(success=is_fetched[:, 0], failure=is_fetched.any(axis=1) | is_lost)

    def progress(self) -> dict[str, np.ndarray]:
        to_target = self.objects.pose[:, 0, :3] - self.claw.grasp_position
        return {
            "approach": -np.linalg.norm(to_target, axis=1),
            "grip": self._held_for[:, 0] > 0,
            "drag": self._astern[:, 0].clip(0, RETREAT_DISTANCE),
        }

    def state(self) -> np.ndarray:
        """Vectors are level and along the heading: ahead, left and up."""
        rov, objects, heading = self.rov, self.objects, self.rov.heading
        vectors = np.zeros((self.num_worlds, MAX_IN_SCENE + 4, 3))
        vectors[:, : len(objects.names)] = objects.pose[..., :3] - self.claw.grasp_position[:, None]
        vectors[:, -4:-2] = rotation_matrices(objects.pose[:, 0, 3:]).swapaxes(1, 2)[:, ::2]
        vectors[:, -2], vectors[:, -1] = objects.velocity[:, 0, :3], rov.velocity[:, :3]
        columns = [
            turned(vectors, -heading[:, None]).reshape(self.num_worlds, -1),
            rov.velocity[:, 3:],
            *roll_and_pitch_of(rov.pose[:, 3:]),
            np.cos(heading),
            np.sin(heading),
            self.claw.grasp_position,
            self.catalog.extents[objects.held[:, 0]],
            self.claw.opening,
            self.contacts.counts[:, 0] > 0,
            np.minimum(self._held_for[:, 0] / RETREAT_STEPS, 1),
        ]
        return np.column_stack(columns)


class RovGrasp(Task):
    REFEREE = GraspReferee
    SETTINGS = GraspSettings
    CAMERAS = ("front", "top")
    SIGNALS = ("compass", "attitude", "vehicle_depth")
    HAS_GOAL_PICTURE = True
    REWARD_WEIGHTS = {
        "approach": 2.0,  # Per metre that the claw nears the target.
        "grip": 1.0,  # On taking hold of it, and taken back on losing it.
        "drag": 5.0,  # Per metre of the retreat, up to the distance required.
        "success": 10.0,
        "failure": -5.0,  # Dragging the wrong object away, or leaving the work area.
    }

    @classmethod
    def controls(cls, site: Site, settings: Settings) -> list[Control]:
        return [Sticks(), Buttons()]
