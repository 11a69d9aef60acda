"""BravoGrasp: pick the goal object from the bench, and hold it up (the pose paper, IV-D)."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from uwsim.envs.bravo_task import ArmSettings, BravoTask
from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.sim.catalog import MAX_IN_SCENE, Catalog
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.bench import Bench
from uwsim.envs.sim.parts.contacts import Contacts
from uwsim.envs.sim.parts.objects import Objects
from uwsim.envs.sim.parts.part import Part
from uwsim.envs.sim.referee import Randoms, Score, SimulatedReferee
from uwsim.envs.sim.table_layout import check_table, draw_spots
from uwsim.errors import check_whole
from uwsim.frames import rotation_matrices
from uwsim.scene.objects import POSE_OBJECT_NAMES
from uwsim.vehicles.bravo import FINGERS

LIFT = 0.1  # m.
HOLD_STEPS = CONTROL_RATE
_PADS = 0.03  # Behind the fingertips, where an object is best held, m.


@dataclasses.dataclass(frozen=True)
class BenchGraspSettings(ArmSettings):
    """`object_count` objects of different kinds lie on the table. One of them is the goal."""

    object_count: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("object_count", self.object_count, 1, MAX_IN_SCENE)


class BenchGraspReferee(SimulatedReferee):
    """An object is fetched when, at every step of the last second, all of it has been 10 cm above
    the table, and the jaws have squeezed it and nothing else.

    Attributes:
        floor: The z of what the objects lie on.
        is_gripped: (N, slots).
    """

    OPTIONS = ("target",)

    def build(self) -> list[Part]:
        self.catalog = Catalog(self.site, self.settings.object_count)
        self.bench = Bench(self.site)
        check_table(self.bench, self.catalog, self.settings.object_count)
        self.arm, self.floor = Bravo(self.site, self.bench.mount), self.site.arm.table_height
        return [self.bench, self.arm, *self.build_objects()]

    def build_objects(self) -> list[Part]:
        self.objects = Objects(self.catalog)
        self.contacts = Contacts(self.objects.names, FINGERS)
        self.is_gripped = self.memory(self.catalog.in_scene, dtype=bool)
        self._held_for = self.memory(self.catalog.in_scene, dtype=int)  # Counting this step.
        return [self.objects, self.contacts]

    def check_options(self, options: Mapping[str, Any]) -> None:
        self.catalog.check_target(options.get("target"))

    def arrange(self, worlds: np.ndarray, randoms: Randoms, options: Mapping[str, Any]) -> None:
        chosen = np.array([self.catalog.draw(each, options.get("target")) for each in randoms])
        spots = self.bench.origin[:2] + draw_spots(self.catalog.radii[chosen], randoms)
        headings = [each.uniform(-math.pi, math.pi, chosen.shape[1]) for each in randoms]
        self.objects.place(worlds, chosen, spots, headings, floor=self.floor)
        for world in worlds:
            self.show_goal(world, self.objects.mesh(world))

    def score(self) -> Score:
        touches, heights = self.contacts.counts > 0, self.heights()
        is_squeezing_one = self.arm.is_squeezing & (touches.any(axis=2).sum(axis=1) == 1)
        self.is_gripped[:] = touches.all(axis=2) & is_squeezing_one[:, None]
        self._held_for[:] = (self._held_for + 1) * (self.is_gripped & (heights >= LIFT))
        is_fetched = self._held_for > HOLD_STEPS
        has_fallen = self.objects.pose[:, 0, 2] < self.floor - LIFT
        failure = is_fetched.any(axis=1) | has_fallen | self.arm.hits_itself
        return Score(is_fetched[:, 0], failure, {"collision": self.arm.hits_surroundings})

    def progress(self) -> dict[str, np.ndarray]:
        return {
            "approach": -np.linalg.norm(self.to_objects()[:, 0], axis=1),
            "grip": self.is_gripped[:, 0],
            "lift": self.is_gripped[:, 0] * self.heights()[:, 0].clip(0, LIFT),
            "hold": self._held_for[:, 0] / HOLD_STEPS,
        }

    def state(self) -> np.ndarray:
        """Vectors are in the axes of the arm's base. Of a rotation, the x and y axes are given."""
        vectors = self.grasp_vectors(self.bench.origin).reshape(self.num_worlds, -1)
        return np.column_stack([vectors, *self.grasp_state()])

    def grasp_vectors(self, origin: np.ndarray) -> np.ndarray:
        """(N, 9, 3) in world axes: to three objects, the axes of tool and target, the tool from
        `origin`, and the target's velocity.
        """
        objects, (position, rotation) = self.objects, self.arm.tool
        to_objects = np.zeros((self.num_worlds, MAX_IN_SCENE, 3))
        to_objects[:, : len(objects.names)] = self.to_objects()
        axes = np.dstack([rotation[..., :2], rotation_matrices(objects.pose[:, 0, 3:])[..., :2]])
        tool, velocity = (position - origin)[:, None], objects.velocity[:, :1, :3]
        return np.concatenate([to_objects, axes.swapaxes(1, 2), tool, velocity], axis=1)

    def grasp_state(self) -> list[np.ndarray]:
        """The columns that do not depend on the base's axes."""
        return [
            self.catalog.extents[self.objects.held[:, 0]],
            self.heights()[:, 0],
            self.arm.state(),
            self.contacts.counts[:, 0] > 0,
            self.is_gripped[:, 0],
            self._held_for[:, 0] / HOLD_STEPS,
        ]

    def heights(self) -> np.ndarray:
        """(N, slots) of each object's lowest point above the table, m."""
        return self.objects.bottoms() - self.floor

    def to_objects(self) -> np.ndarray:
        """(N, slots, 3) from the pads."""
        position, rotation = self.arm.tool
        return self.objects.pose[..., :3] - (position - _PADS * rotation[..., 0])[:, None]


class BravoGrasp(BravoTask):
    REFEREE = BenchGraspReferee
    SETTINGS = BenchGraspSettings
    SITE = {"objects": POSE_OBJECT_NAMES}
    HAS_GOAL_PICTURE = True
    REWARD_WEIGHTS = {
        "approach": 4.0,  # Per metre that the pads near the target.
        "grip": 1.0,  # On squeezing it, and taken back on losing it.
        "lift": 20.0,  # Per metre while it is gripped, up to the height required.
        "hold": 1.0,  # Spread over the second.
        "collision": -0.1,  # Each step that the arm touches the bench.
        "effort": -0.005,
        "success": 10.0,
        "failure": -5.0,  # Fetching another object, dropping it off the table, or hitting itself.
    }
