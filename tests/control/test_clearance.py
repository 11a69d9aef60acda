import itertools

import mujoco
import numpy as np

from uwsim.control.clearance import clearance
from uwsim.vehicles import bravo
from uwsim.vehicles.bravo_data import UPPER_LIMITS, can_meet


def test_clearance_follows_mujocos_distances():
    spec, box = mujoco.MjSpec(), np.array([(0.3, -0.4, -0.3), (0.8, 0.4, 0.1)])
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX, pos=box.mean(axis=0), size=np.ptp(box, axis=0) / 2
    )
    bravo.add_bravo(spec, spec.worldbody.add_frame())
    model = spec.compile()
    data, links = mujoco.MjData(model), model.geom_bodyid - 2
    pairs = [
        (a, b)
        for a, b in itertools.combinations(range(model.ngeom), 2)
        if (can_meet(links[a], links[b]) if a else links[b] >= 2)
    ]
    angles = np.random.default_rng(0).uniform(0, UPPER_LIMITS.clip(max=6), (300, 6))
    data.qpos[6:], true = 0.08, []
    for data.qpos[:6] in angles:
        mujoco.mj_kinematics(model, data)
        true.append(min(mujoco.mj_geomDistance(model, data, a, b, 1, None) for a, b in pairs))
    true, found = np.array(true), clearance(angles, 0.16, [box])
    assert 30 < (true < 0).sum() < 270
    assert (found[true < -0.006] < 0).all()
    np.testing.assert_allclose(found[true > 0], true[true > 0], atol=0.021)
