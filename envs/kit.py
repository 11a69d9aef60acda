"""What a task of your own is written with; see docs/new-tasks.md."""

from uwsim.envs.bravo_task import BravoTask
from uwsim.envs.controls import Buttons, Sticks, Thrusters
from uwsim.envs.rov_task import RovTask
from uwsim.envs.sim.catalog import Catalog
from uwsim.envs.sim.parts.arm import Bravo
from uwsim.envs.sim.parts.bench import Bench
from uwsim.envs.sim.parts.claw import Claw
from uwsim.envs.sim.parts.contacts import Contacts
from uwsim.envs.sim.parts.fixture import FixedBody, Fixture
from uwsim.envs.sim.parts.hull import Hull
from uwsim.envs.sim.parts.markers import Markers
from uwsim.envs.sim.parts.objects import Objects
from uwsim.envs.sim.parts.part import Look, Part
from uwsim.envs.sim.referee import Score, SimulatedReferee
from uwsim.envs.task import Settings, Task

__all__ = [
    "Bench",
    "Bravo",
    "BravoTask",
    "Buttons",
    "Catalog",
    "Claw",
    "Contacts",
    "FixedBody",
    "Fixture",
    "Hull",
    "Look",
    "Markers",
    "Objects",
    "Part",
    "RovTask",
    "Score",
    "Settings",
    "SimulatedReferee",
    "Sticks",
    "Task",
    "Thrusters",
]
