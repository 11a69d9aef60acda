"""Scripted policies that read the simulator's truth."""

import pkgutil
from typing import Any

from uwsim.errors import InputError

# By the name of the class of the task's simulated referee.
_EXPERTS = {
    "GraspReferee": "rov_grasp:GraspExpert",
    "HoverReferee": "rov_flight:HoverExpert",
    "TrackReferee": "rov_flight:TrackExpert",
    "ReachReferee": "bravo_reach:ReachExpert",
    "BenchGraspReferee": "bravo_grasp:BenchGraspExpert",
    "UvmsGraspReferee": "uvms_grasp:UvmsGraspExpert",
    "HotstabReferee": "bravo_hotstab:HotstabExpert",
}


def make_expert(env: Any) -> Any:
    from uwsim.envs.sim.referee import SimulatedReferee

    referee = getattr(getattr(getattr(env, "unwrapped", None), "task", None), "referee", None)
    if not isinstance(referee, SimulatedReferee):
        raise InputError(
            "the expert reads the simulator's truth, so it needs a simulated uwsim env from "
            "gym.make, or from gym.make_vec without a vectorization_mode"
        )
    for kind in type(referee).__mro__:
        if kind.__name__ in _EXPERTS and kind.__module__.startswith("uwsim."):
            return pkgutil.resolve_name(f"{__name__}.{_EXPERTS[kind.__name__]}")(env)
    raise InputError(
        f"only the built-in tasks have an expert, not {type(env.unwrapped.task).__name__}"
    )
