"""The physics of a site and some parts, in N worlds."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from uwsim.envs.observations import MASK_ROBOT
from uwsim.envs.sim.conditions import Conditions
from uwsim.envs.sim.parts.part import MARKER, Base, Look, Part
from uwsim.errors import InputError, check_whole
from uwsim.physics.simulation import Simulation
from uwsim.render.lights import Daylight
from uwsim.scene.surface import Surface
from uwsim.site import Site
from uwsim.water import Water

TIMESTEP = 0.01
FLOOR_FRICTION = 0.6


def grasping_spec() -> mujoco.MjSpec:
    """An empty model, with contacts under which a grip holds and a dragged object does not hop."""
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.impratio, spec.option.noslip_iterations = TIMESTEP, 10, 3
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    # Ordinary noslip solves with a mass matrix that lacks the added mass.
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_PRIMALNOSLIP
    geom = spec.default.geom
    geom.condim, geom.solimp[:3], geom.friction[0] = 4, (0, 0.95, 0.003), FLOOR_FRICTION
    return spec


class World:
    """One simulation of all the parts, in the site's place.

    Attributes:
        base: The first part.
        mounts: The parts' cameras, by name.
        conditions: Of each world's episode.
        episodes: How many each world has begun.
        revisions: How often each world's conditions have been set.
    """

    def __init__(self, site: Site, parts: Sequence[Part], num_worlds: int, threads: int) -> None:
        if not parts or not isinstance(parts[0], Base):
            raise InputError(
                "the first of a task's parts must be the robot's base, a Hull or a Bench"
            )
        self.site, self.base, self.threads = site, parts[0], threads
        self.parts = parts = [*parts, *self.base.accessories()]
        self.mounts = {name: mount for part in parts for name, mount in part.mounts.items()}
        self.place = site.make_place()
        spec = grasping_spec()
        self.place.add_contacts(spec)
        arguments: dict[str, Any] = {}
        added = []
        for part in parts:
            before = set(spec.geoms)
            part.build(spec)
            added.append([geom for geom in spec.geoms if geom not in before])
            for name, by_body in part.physics().items():
                arguments[name] = arguments.get(name, {}) | by_body
        try:
            model = spec.compile()
        except ValueError as error:
            raise InputError(
                f"the parts do not fit together: {' '.join(str(error).split())}"
            ) from None
        self.sim = Simulation(
            model, site.water, num_worlds=num_worlds, threads=threads, **arguments
        )
        for part, geoms in zip(parts, added, strict=True):
            part.geoms = [geom.id for geom in geoms]
            part.attach(self.sim)
        self.conditions: dict[int, Conditions] = {}
        self.episodes, self.revisions = np.zeros((2, num_worlds), int)

    def begin(self, worlds: np.ndarray, conditions: Sequence[Conditions]) -> None:
        """Return these worlds to the model's initial state, under new conditions."""
        self.conditions.update(zip(worlds.tolist(), conditions, strict=True))
        self.episodes[worlds] += 1
        self.revisions[worlds] += 1
        self.sim.set_water([each.water for each in conditions], worlds)
        self.sim.reset(worlds, seeds=[each.seed for each in conditions])
        for part in self.parts:
            part.begin(worlds, conditions)

    def set_water(self, world: int, water: Water, daylight: Daylight) -> None:
        """Change a running episode's water and light. The robot keeps the ballast that it has."""
        water = self.site.filled_with(water)
        self.sim.set_water(water, [world])
        conditions = dataclasses.replace(self.conditions[world], water=water, daylight=daylight)
        self.conditions[world] = conditions
        self.revisions[world] += 1

    def looks(self, world: int) -> list[Look]:
        looks = [look for part in self.parts for look in part.looks(world)]
        for look in looks:
            if not isinstance(look.surface, Surface):
                raise InputError("a Look takes a Surface, such as a mesh's .surface")
            if look.label != MARKER:
                check_whole("a Look's label", look.label, 0, MASK_ROBOT)
        return looks

    def poses(self) -> np.ndarray:
        """(N, looks, 7) positions and quaternions."""
        return np.concatenate([part.poses() for part in self.parts], axis=1)
