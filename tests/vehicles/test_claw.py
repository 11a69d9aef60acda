import mujoco
import numpy as np
import pytest

from uwsim.vehicles import claw, fifish


class Bench:
    """The vehicle and perhaps an upright cylinder between its jaws, adrift without gravity."""

    def __init__(self, diameter=None, mass=0.3, offset=(0, 0, 0)):
        spec = mujoco.MjSpec()
        spec.option.timestep, spec.option.gravity = 0.01, [0, 0, 0]
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
        spec.option.noslip_iterations = 3
        spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_PRIMALNOSLIP
        fifish.add_fifish(spec)
        if diameter:
            position = fifish.GRASP_POSITION + fifish.CLAW_TO_BODY @ offset
            body = spec.worldbody.add_body(
                name="object", pos=position, zaxis=fifish.CLAW_TO_BODY[:, 2]
            )
            body.add_freejoint()
            shape = mujoco.mjtGeom.mjGEOM_CYLINDER
            body.add_geom(type=shape, size=[diameter / 2, 0.03, 0], mass=mass)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, self.data)

    def run(self, command, seconds):
        self.data.ctrl[:] = command
        for _ in range(round(10 * seconds)):
            self.data.act[:] = claw.stalled_activation(self.data.act, self.data.actuator_length)
            mujoco.mj_step(self.model, self.data, 10)

    @property
    def gap(self):
        tips = (self.model.geom(f"{finger}_tip").id for finger in claw.FINGERS)
        return mujoco.mj_geomDistance(self.model, self.data, *tips, 1.0, None)

    @property
    def grip(self):
        """The sideways force between the left finger and whatever it touches."""
        total, wrench = np.zeros(3), np.zeros(6)
        for index, contact in enumerate(self.data.contact):
            if self.model.body("left_finger").id in self.model.geom_bodyid[contact.geom]:
                mujoco.mj_contactForce(self.model, self.data, index, wrench)
                total += wrench[:3] @ contact.frame.reshape(3, 3)
        return abs(total @ self.data.body("rov").xmat.reshape(3, 3)[:, 1])


def test_opens_to_140_mm_and_closes_in_a_second_and_a_half():
    bench = Bench()
    bench.run(claw.OPEN, 1)
    assert bench.gap == pytest.approx(0.140, abs=1e-5)
    bench.run(claw.CLOSE, 1.4)
    assert 0.005 < bench.gap < 0.015
    bench.run(claw.CLOSE, 0.2)
    assert abs(bench.gap) < 5e-4
    bench.run(claw.OPEN, 2)
    assert bench.gap == pytest.approx(0.140, abs=1e-5)


@pytest.mark.parametrize("diameter", [0.025, 0.06, 0.09, 0.115])
def test_grips_with_49_newtons_and_keeps_them_when_idle(diameter):
    bench = Bench(diameter)
    bench.run(claw.CLOSE, 2)
    assert bench.grip == pytest.approx(49, abs=0.5)
    bench.run(claw.IDLE, 3)
    assert bench.grip == pytest.approx(49, abs=0.5)
    assert bench.data.contact.friction[:, :2].max() <= 0.8


def test_lets_go_at_once_after_a_long_stall():
    bench = Bench(0.09)
    bench.run(claw.CLOSE, 3)
    bench.run(claw.OPEN, 0.2)
    assert bench.grip == 0


def test_idle_fingers_stay_put_under_load():
    bench = Bench()
    bench.run(claw.CLOSE, 0.7)
    bench.run(claw.IDLE, 0.5)
    before = bench.gap
    bench.data.qfrc_applied[bench.model.joint("left_finger").dofadr] = 20
    bench.run(claw.IDLE, 3)
    assert bench.gap == pytest.approx(before, abs=0.001)
    assert bench.data.joint("left_finger").qpos == pytest.approx(before / 2, abs=0.001)


def test_a_light_object_off_centre_is_gathered_not_flung():
    bench = Bench(0.05, mass=0.03, offset=(0.012, 0.025, 0))
    speeds = []
    for _ in range(25):
        bench.run(claw.CLOSE, 0.1)
        speeds.append(np.linalg.norm(bench.data.qvel[-6:-3]))
    assert max(speeds) < 0.1
    assert np.linalg.norm(bench.data.body("object").xpos - bench.data.site("grasp").xpos) < 0.025
    assert bench.grip > 45
