"""The physics of a site: the ROV and some objects, in N worlds."""

from collections.abc import Sequence

import mujoco
import numpy as np

from uwsim.envs.sim.catalog import Catalog
from uwsim.envs.sim.conditions import Conditions
from uwsim.envs.sim.layout import Layout, check_room
from uwsim.envs.sim.slots import ObjectSlots
from uwsim.frames import quaternion_of
from uwsim.physics.simulation import Simulation
from uwsim.site import Site
from uwsim.vehicles import claw, fifish

TIMESTEP = 0.01
FLOOR_FRICTION = 0.6
_SETTLED = 0.001  # How far a resting object sinks into the soft floor, m.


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
    """The truth that referees and experts read. Arrays are live, with a row for each world.

    Attributes:
        conditions: Of each world's episode.
        episodes: How many each world has begun.
        rov_pose, rov_velocity: Its free joint's position and quaternion, and velocities.
        object_poses, object_velocities: The same for each slot.
        contacts: (N, slots, 2) how many each finger has with each object.
    """

    def __init__(self, site: Site, num_worlds: int, threads: int) -> None:
        self.site, self.catalog = site, Catalog(site)
        self.place = site.make_place(site.background[0])
        check_room(self.place, self.catalog.radii)
        spec = grasping_spec()
        self.place.add_contacts(spec)
        fifish.add_fifish(spec)
        self.slots = ObjectSlots(spec, self.catalog.meshes, self.catalog.in_scene)
        for name in self.slots.names:
            for finger in claw.FINGERS:
                _add_contact_counter(spec, finger, name)
        self.sim = sim = Simulation(
            spec.compile(),
            site.water,
            fifish.HYDRO,
            num_worlds,
            thrusters={fifish.BODY: fifish.THRUSTERS},
            autopilot={fifish.BODY: site.rov.autopilot},
            threads=threads,
        )
        self.slots.attach(sim)
        self.conditions: dict[int, Conditions] = {}
        self.episodes = np.zeros(num_worlds, int)

        count = self.catalog.in_scene
        self.rov_pose, self._fingers, poses = np.split(sim.qpos, [7, 9], axis=1)
        self.rov_velocity, _, velocities = np.split(sim.qvel, [6, 8], axis=1)
        self.object_poses = poses.reshape(num_worlds, count, 7)
        self.object_velocities = velocities.reshape(num_worlds, count, 6)
        self.contacts = sim.sensordata.reshape(num_worlds, count, len(claw.FINGERS))
        self.grasp_position = sim.batch.bind("site_xpos")[:, sim.model.site("grasp").id]
        fingers = [sim.model.body(name).id for name in claw.FINGERS]
        self._pads = np.flatnonzero(np.isin(sim.model.geom_bodyid, fingers))
        self._friction = sim.batch.expand("geom_friction")[..., 0]

    @property
    def claw_opening(self) -> np.ndarray:
        return self._fingers[:, 0] + self._fingers[:, 1]

    def start(
        self,
        worlds: np.ndarray,
        conditions: Sequence[Conditions],
        objects: np.ndarray,
        layouts: Sequence[Layout],
    ) -> None:
        """Begin episodes. `objects` are indices into the catalog, (worlds, slots)."""
        sim, rovs = self.sim, [each.rov for each in conditions]
        self.conditions.update(zip(worlds.tolist(), conditions, strict=True))
        self.episodes[worlds] += 1
        self.slots.fill(worlds, objects)
        self._friction[worlds[:, None], self._pads] = [[rov.claw_friction] for rov in rovs]
        sim.set_water([each.water for each in conditions], worlds)
        sim.scale_hydro(
            fifish.BODY,
            worlds,
            volume=[self._trim(each) for each in conditions],
            added_mass=[rov.added_mass for rov in rovs],
            damping=[rov.drag for rov in rovs],
        )
        sim.vehicles[fifish.BODY].gains[worlds] = [
            c.thruster_gains * c.rov.thrust for c in conditions
        ]
        sim.reset(worlds, seeds=[each.seed for each in conditions])

        position, heading, spots, turns = map(np.array, zip(*layouts, strict=True))
        self.rov_pose[worlds] = np.c_[
            position, quaternion_of(heading, self.site.rov.autopilot.pitch)
        ]
        heights = self.catalog.half_heights[objects] - _SETTLED
        self.object_poses[worlds] = np.dstack([spots, heights, quaternion_of(turns)])
        sim.forward(worlds)

    def _trim(self, conditions: Conditions) -> float:
        """The factor on the hull's volume that ballasts it for this water, as its owner would."""
        lift = self.site.rov.autopilot.density * (fifish.HYDRO[fifish.BODY].volume or 0)
        extra = conditions.rov.buoyancy / -self.sim.model.opt.gravity[2]
        return self.site.rov.autopilot.density * (1 + extra / lift) / conditions.water.density


def _add_contact_counter(spec: mujoco.MjSpec, body: str, other: str) -> None:
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        objname=body,
        reftype=mujoco.mjtObj.mjOBJ_BODY,
        refname=other,
        intprm=[1 << mujoco.mjtConDataField.mjCONDATA_FOUND.value, 0, 1],
    )
