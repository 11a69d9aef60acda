"""The arm on a free hull, against the conservation laws."""

import dataclasses

import mujoco
import numpy as np
import pytest

from uwsim import Hydro, Simulation, Water
from uwsim.physics.geoms import body_shape
from uwsim.physics.hydro import twist_transform
from uwsim.vehicles import bravo

WATER = Water(surface_height=100.0)
NONE = np.zeros(6)
HULL = Hydro(0.0653, (0.03, 0, 0.05), np.diag([30, 45, 60, 1.5, 2.5, 2.0]))
BENT = [np.pi, 2.3, 1.7, 0.3, 2.0, 0]


class Floating:
    """Sums energy and momentum over bodies, from MuJoCo's dry model and the coefficients."""

    def __init__(self, timestep, *, drag=False, passive=True, water=WATER):
        spec = mujoco.MjSpec()
        spec.option.timestep = timestep
        hull = spec.worldbody.add_body(name="hull")
        hull.add_freejoint()
        hull.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.35, 0.25, 0.15], mass=60)
        bravo.add_bravo(spec, hull.add_frame(pos=[0.25, 0, -0.15], quat=[0, 1, 0, 0]))
        if passive:  # Limits and contacts take energy, too.
            off = mujoco.mjtDisableBit
            spec.option.disableflags = off.mjDSBL_CONSTRAINT | off.mjDSBL_ACTUATION
        else:
            spec.option.gravity = 0, 0, 0
        self.model, self.water = spec.compile(), water
        self.data, self.hydro = mujoco.MjData(self.model), {"hull": HULL, **bravo.HYDRO}
        if not drag:
            for name, each in self.hydro.items():
                self.hydro[name] = dataclasses.replace(
                    each, linear_damping=NONE, quadratic_damping=NONE
                )
        self.added = {name: self._added_mass(name) for name in self.hydro}
        self.sim = Simulation(self.model, water, self.hydro)
        self.servos = bravo.Servos(self.sim)
        self.servos.place(np.arange(1), BENT, 0.1)

    def _added_mass(self, name):
        if name == "hull":
            return np.array(HULL.added_mass) * (self.water.density > 0)
        shape = body_shape(self.model, self.model.body(name).id).coefficients
        transform = twist_transform(shape.axes, shape.center)
        return self.water.density * transform.T @ np.diag(shape.added_mass) @ transform

    def totals(self):
        """Kinetic and potential energy, and linear momentum with the water's."""
        model, data, twist = self.model, self.data, np.empty(6)
        data.qpos, data.qvel = self.sim.qpos[0], self.sim.qvel[0]
        mujoco.mj_forward(model, data)
        mujoco.mj_energyPos(model, data)
        mujoco.mj_energyVel(model, data)
        mujoco.mj_subtreeVel(model, data)
        potential, kinetic = data.energy
        momentum = model.body_subtreemass[1] * data.subtree_linvel[1]
        for name, hydro in self.hydro.items():
            body = data.body(name)
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body.id, twist, 1)
            impulse, axes = self.added[name] @ np.roll(twist, 3), body.xmat.reshape(3, 3)
            kinetic += np.roll(twist, 3) @ impulse / 2
            momentum = momentum + axes @ impulse[:3]
            center = body.xpos + axes @ (hydro.center_of_buoyancy or model.body_ipos[body.id])
            potential += self.water.density * hydro.volume * model.opt.gravity @ center
        return kinetic, potential, momentum

    def energies(self, seconds=3.0):
        """The total every 0.1 s less its start, as a share of the most kinetic energy."""
        self.sim.qvel[0, :12] = [0.1, 0, 0.05, 0.1, -0.1, 0.2, 0.5, -0.5, 0.5, 1, -1, 1]
        history = []
        for _ in range(round(seconds * 10)):
            history.append(self.totals()[:2])
            self.sim.step(round(0.1 / self.model.opt.timestep))
        kinetic, potential = np.array(history).T
        return (kinetic + potential - kinetic[0] - potential[0]) / kinetic.max()


def test_energy_error_shrinks_with_the_timestep():
    errors = [np.abs(Floating(step).energies()).max() for step in (0.01, 0.002, 0.0004)]
    assert errors[0] < 0.015
    assert errors[1] < errors[0] / 4
    assert errors[2] < errors[1] / 4


def test_with_drag_energy_only_falls():
    assert (np.diff(Floating(0.01, drag=True).energies(seconds=10)) < 0).all()


@pytest.mark.parametrize("water", [WATER, Water.preset("air")])
def test_swinging_the_arm_pushes_the_hull_back_and_conserves_momentum(water):
    rig = Floating(0.002, passive=False, water=water)
    rig.servos.controls[0, :2] = 0.7, -0.4
    rig.sim.step(500)
    hull_momentum = 60 * np.linalg.norm(rig.sim.qvel[0, :3])
    assert hull_momentum > 0.5
    assert np.linalg.norm(rig.totals()[2]) < 0.01 * hull_momentum
    assert rig.sim.qvel[0, 5] < -0.05  # Hung upside down, the arm swings anticlockwise.
