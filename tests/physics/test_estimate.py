"""Estimates from shape, against textbook values."""

import types

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from uwsim import InputError, Simulation, Water, estimate_hydro
from uwsim.physics.geoms import body_shape
from uwsim.physics.shape import Shape

CUBE = np.array(list(np.ndindex(2, 2, 2))) - 0.5
DEEP = Water(density=1000, surface_height=100)


@pytest.mark.parametrize(
    ("geom", "axis", "expected", "tolerance"),
    [
        ('size="1"', 0, 2 / 3 * np.pi, 0.001),
        # Lamb's coefficients for a 2:1 spheroid: 0.209 along, 0.702 across and 0.240 turning.
        ('type="ellipsoid" size="2 1 1"', 0, 0.209 * 8 / 3 * np.pi, 0.01),
        ('type="ellipsoid" size="2 1 1"', 1, 0.702 * 8 / 3 * np.pi, 0.01),
        ('type="ellipsoid" size="2 1 1"', 5, 0.240 * 8 / 3 * np.pi, 0.03),
        ('type="cylinder" size="1 .001"', 2, 8 / 3, 0.01),  # A disc.
        ('type="cylinder" size="1 .001"', 3, 16 / 45, 0.3),
        ('type="cylinder" size="1 50"', 0, 100 * np.pi, 0.02),
        ('type="cylinder" size="1 50"', 3, np.pi * 100**3 / 12, 0.05),
        ('type="box" size=".5 .5 .001"', 2, 0.579 * np.pi / 4, 0.07),  # A square plate.
        ('type="box" size=".5 .5 .5"', 2, 0.64, 0.25),
    ],
)
def test_added_mass(lone, geom, axis, expected, tolerance):
    estimate = body_shape(lone(geom), 1).coefficients
    assert estimate.added_mass[axis] == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize(
    ("geom", "area", "coefficient"),
    [
        ('size=".05" quat="1 2 3 4"', np.pi * 0.05**2, 0.47),
        ('type="box" size=".05 .05 .05"', 0.01, 1.05),
        ('type="cylinder" size=".1 .002"', np.pi * 0.01, 1.17),
    ],
)
def test_terminal_speed(lone, geom, area, coefficient):
    sim = Simulation(lone(f'{geom} density="1000"'), DEEP)
    sim.step(100, {"body": [0, 0, 1000 / 2 * coefficient * area * 2**2, 0, 0, 0]})
    assert sim.qvel[0, 2] == pytest.approx(2, rel=0.02)


def test_estimates_follow_the_density_of_each_world(lone):
    model = lone('size=".1" mass="1"', option='gravity="0 0 0"', timestep=1e-4)
    sim = Simulation(model, [Water(density=density) for density in (0, 500, 1025)], num_worlds=3)
    sim.step(1, {"body": [1, 0, 0, 0, 0, 0]})
    added = np.array([0, 500, 1025]) * 2 / 3 * np.pi * 0.1**3
    np.testing.assert_allclose(sim.qvel[:, 0], 1e-4 / (1 + added), rtol=1e-3)


@pytest.mark.parametrize(
    ("second", "volume"),
    [
        ('contype="0" conaffinity="0" pos=".2 0 0"', 1),
        ("", 1),
        ('pos=".5 0 0"', 1.5),
        ('pos="3 0 0"', 2),
    ],
)
def test_overlapping_and_visual_geoms_count_once(build, second, volume):
    cube = '<geom type="box" size=".5 .5 .5" {}/>'
    model = build(f"<body><freejoint/>{cube.format('')}{cube.format(second)}</body>")
    assert body_shape(model, 1).volume == pytest.approx(volume, rel=0.02)


def test_concave_mesh_displaces_its_own_volume(build):
    # A pyramid whose base is pushed in to half its height.
    model = build(
        '<body><freejoint/><geom type="mesh" mesh="dent" pos="1 0 0"/></body>',
        extra="""<asset><mesh name="dent" vertex="1 0 0 0 1 0 -1 0 0 0 -1 0 0 0 1 0 0 .5"
        face="0 1 4 1 2 4 2 3 4 3 0 4 1 0 5 2 1 5 3 2 5 0 3 5"/></asset>""",
    )
    shape = body_shape(model, 1)
    assert shape.volume == pytest.approx(1 / 3, rel=1e-5)
    np.testing.assert_allclose(shape.centroid, [1, 0, 3 / 8], atol=1e-5)


def test_estimate_turns_and_moves_with_the_shape():
    block, turn = CUBE * [0.3, 0.2, 0.1], Rotation.from_rotvec([0.5, -0.4, 0.9])
    plain = Shape.from_hulls([block]).coefficients
    moved = Shape.from_hulls([turn.apply(block) + 5]).coefficients
    np.testing.assert_allclose(moved.center, 5)
    tensor = moved.axes * moved.added_mass[:3] @ moved.axes.T
    expected = turn.as_matrix() * plain.added_mass[:3] @ turn.as_matrix().T
    np.testing.assert_allclose(tensor, expected, atol=1e-9)


def test_each_world_floats_its_own_mesh(lone):
    hydros = []
    for height in (0.05, 0.1):
        hulls = tuple(CUBE * [0.2, 0.4, height] + [x, 0, 0] for x in (-0.1, 0.1))
        mesh = types.SimpleNamespace(hulls=hulls, volume=0.16 * height, center_of_buoyancy=[0] * 3)
        hydros.append(estimate_hydro(mesh))
    sim = Simulation(lone('size=".2" mass="4"'), Water(1000, surface_height=0), num_worlds=2)
    sim.set_hydro("body", hydros, worlds=[1, 0])
    del hydros
    sim.step(1500)
    np.testing.assert_allclose(sim.qpos[:, 2], np.array([0.05, 0.025]) - 4 / 160, atol=1e-5)


def test_flat_hull_has_the_added_mass_of_a_plate():
    sheet = Shape.from_hulls([CUBE * [1, 1, 0]]).coefficients
    assert sheet.added_mass[2] == pytest.approx(0.579 * np.pi / 4, rel=0.07)


@pytest.mark.parametrize("hulls", [[], [np.zeros((4, 2))], [CUBE * np.nan]])
def test_bad_hulls(hulls):
    with pytest.raises(InputError, match="hulls"):
        Shape.from_hulls(hulls)
