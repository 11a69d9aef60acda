"""Registering tasks with Gymnasium. Nothing is imported until an env is made."""

import gymnasium

# The class of each, and its time limit in steps of 0.1 s.
BUILT_IN = {
    "uwsim/ROVGrasp-v0": ("uwsim.envs.rov_grasp:RovGrasp", 450),  # As in the paper.
    "uwsim/ROVHover-v0": ("uwsim.envs.rov_hover:RovHover", 300),
    "uwsim/ROVTrack-v0": ("uwsim.envs.rov_track:RovTrack", 600),
    "uwsim/BravoReach-v0": ("uwsim.envs.bravo_reach:BravoReach", 150),
    "uwsim/BravoGrasp-v0": ("uwsim.envs.bravo_grasp:BravoGrasp", 300),
    "uwsim/UVMSGrasp-v0": ("uwsim.envs.uvms_grasp:UvmsGrasp", 450),
    "uwsim/BravoHotstab-v0": ("uwsim.envs.bravo_hotstab:BravoHotstab", 200),
}

# These keep the time limit of whichever task they are given.
REAL = {
    "uwsim/RealROV-v0": "uwsim.hardware.rov_env:RealROVEnv",
    "uwsim/RealBravo-v0": "uwsim.hardware.bravo_env:RealBravoEnv",
}


def register_built_in() -> None:
    for env_id, entry in BUILT_IN.items():
        register_task(env_id, *entry)
    for env_id, entry_point in REAL.items():
        gymnasium.register(env_id, entry_point, nondeterministic=True)


def register_task(env_id: str, task: type | str, max_episode_steps: int) -> None:
    """Give a `Task` class, or its "module:name", a single and a native vector env."""
    gymnasium.register(
        env_id,
        entry_point="uwsim.envs.simulated:SimulatedEnv",
        vector_entry_point="uwsim.envs.simulated:SimulatedVectorEnv",
        max_episode_steps=max_episode_steps,
        kwargs={"task_class": task},
    )
