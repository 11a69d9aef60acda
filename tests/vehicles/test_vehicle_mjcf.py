"""A vehicle from MJCF, against MuJoCo's own reading of the file."""

import mujoco
import numpy as np
import pytest

from uwsim import InputError

SITES = "".join(
    f'<site name="t{i}" pos="{position}" zaxis="{direction}"/>'
    for i, (position, direction) in enumerate(
        [
            *((f"{0.15 * x} {0.1 * y} 0", f"{x} {-y} 0") for x in (1, -1) for y in (1, -1)),
            *((f"0 {y} 0.05", "0 0 1") for y in (0.1, -0.1)),
        ]
    )
)
XML = f"""<mujoco>
  <asset>
    <mesh name="nose" vertex="0 -.1 -.05  0 .1 -.05  0 .1 .05  0 -.1 .05  .1 0 0"/>
    <texture name="checks" type="2d" builtin="checker" width="8" height="8"/>
    <material name="checks" texture="checks"/>
    <material name="red" rgba="1 0 0 1"/>
  </asset>
  <worldbody>
    <geom type="plane" size="5 5 1"/>
    <body name="base" pos="3 2 1" euler="10 20 30"><freejoint/>
      <geom type="box" size=".2 .15 .05" mass="8" material="checks"/>
      <geom type="mesh" mesh="nose" pos=".2 0 0" mass="0.5" material="red"/>
      <geom size=".02" pos="0 0 .2" mass="0" contype="0" conaffinity="0"/>
      <body name="keel" pos="0 0 -.08" euler="0 90 0">
        <geom type="cylinder" size=".03 .1" mass="2" group="3"/>
        <site name="spare" pos="0 0 .1"/>
      </body>
      {SITES}
    </body>
  </worldbody>
  <actuator><general site="t0" gear="0 0 1 0 0 0"/></actuator>
  <sensor><framepos objtype="body" objname="keel"/></sensor>
</mujoco>"""


@pytest.fixture
def keys(tmp_path):
    def save(xml=XML, **changes):
        (tmp_path / "rov.xml").write_text(xml)
        thrusters = [{"site": f"t{i}"} for i in range(6)]
        unused = dict.fromkeys(("mesh", "units", "mass", "center_of_mass"))
        return unused | {"mjcf": "rov.xml", "thrusters": thrusters} | changes

    return save


@pytest.mark.parametrize(
    "xml",
    [
        XML,
        XML.replace("<freejoint/>", ""),
        XML.replace("<freejoint/>", '<freejoint align="true"/>'),
        XML.replace('<body name="base"', '<frame euler="0 0 90"><body name="base"').replace(
            "</worldbody>", "</frame></worldbody>"
        ),
    ],
    ids=["free", "fixed", "aligned", "framed"],
)
def test_mass_and_places_are_mujocos_in_the_bodys_own_frame(load, keys, xml):
    vehicle = load(**keys(xml))
    model = mujoco.MjModel.from_xml_string(XML.replace('pos="3 2 1" euler="10 20 30"', ""))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    center = data.subtree_com[1]
    assert vehicle.mass == pytest.approx(10.5)
    upper = vehicle.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    np.testing.assert_allclose(upper, data.crb[1, :6], atol=1e-6)
    for index, thruster in enumerate(vehicle.thrusters):
        site = data.site(f"t{index}")
        np.testing.assert_allclose(thruster.position, site.xpos - center, atol=1e-6)
        np.testing.assert_allclose(thruster.direction, site.xmat[2::3], atol=1e-6)
    solid = [(-0.2, -0.15, -0.11), (0.3, 0.15, 0.05)]
    np.testing.assert_allclose(vehicle.bounds + center, solid, atol=1e-3)


def test_contact_and_look_take_their_own_geoms(load, keys):
    vehicle = load(**keys(center_of_mass=[0, 0, 0], mass=12))
    assert vehicle.mass == 12
    spec = mujoco.MjSpec()
    vehicle.add_to(spec)
    model = spec.compile()
    assert [mujoco.mjtGeom(kind).name[7:] for kind in model.geom_type] == [
        "MESH",
        "BOX",
        "CYLINDER",
    ]
    np.testing.assert_allclose(model.geom_quat[2], (0.5**0.5, 0, 0.5**0.5, 0), atol=1e-9)
    look = vehicle.look()
    heights = look.vertices[:, 2]
    np.testing.assert_allclose((heights.min(), heights.max()), (-0.05, 0.22), atol=1e-6)
    np.testing.assert_allclose(look.colors[look.vertices[:, 0].argmax()], (1, 0, 0))
    assert np.ptp(look.texture) > 100


def test_it_flies(load, keys, launch):
    vehicle = load(**keys())
    sim = launch(vehicle)
    sim.step(800, sticks={"rov": [0, 0.5, -1, 0]})
    assert sim.qvel[0, 0] > 0.2
    assert sim.qvel[0, 2] == pytest.approx(-vehicle.autopilot.climb_rate, rel=0.03)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('<site name="spare"', '<joint name="pan"/><site', "joint 'pan' in body 'keel'"),
        ("</worldbody>", "<body/></worldbody>", "has 2 bodies"),
        ('size=".02"', 'sise=".02"', "sise"),
        ('vertex="0 -.1 -.05  0 .1 -.05  0 .1 .05  0 -.1 .05  .1 0 0"', 'file="no.stl"', "no.stl"),
        ("</mujoco>", "", "XML"),
        ('name="t2"', 'name="t_2"', "thrusters[2].site: unknown value 't2' (did you mean 't_2'?)"),
    ],
)
def test_a_mistake_in_it_is_named(refusal, keys, old, new, expected):
    assert expected in refusal(**keys(XML.replace(old, new)))


@pytest.mark.parametrize("group", ["o", "g"])
def test_an_obj_that_mujoco_would_read_in_part_is_refused(load, keys, tmp_path, group):
    def tetrahedron(index):
        corners = "".join(f"v {x} {y} {z}\n" for x, y, z in 0.1 * (np.eye(4, 3) + index))
        faces = 4 * index + np.array([(1, 2, 3), (1, 4, 2), (2, 4, 3), (3, 4, 1)])
        return f"{group} piece{index}\n{corners}" + "".join(f"f {a} {b} {c}\n" for a, b, c in faces)

    inline = 'vertex="0 -.1 -.05  0 .1 -.05  0 .1 .05  0 -.1 .05  .1 0 0"'
    (tmp_path / "one.obj").write_text(tetrahedron(0))
    (tmp_path / "two.obj").write_text(tetrahedron(0) + tetrahedron(1))
    assert load(**keys(XML.replace(inline, 'file="one.obj"'))).mass == pytest.approx(10.5)
    with pytest.raises(InputError, match=r"two\.obj has several objects"):
        load(**keys(XML.replace(inline, 'file="two.obj"')))
