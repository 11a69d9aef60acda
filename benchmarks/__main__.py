"""`python -m uwsim.benchmarks [SUITE ...]` prints the figures that the docs quote."""

import importlib
import os
import sys

import tyro
from rich.console import Console
from rich.table import Table

from uwsim.errors import InputError, check_choice

SUITES = {
    "render": "speed.render_speed",
    "pixels": "speed.pixel_env_speed",
    "state": "speed.state_env_speed",
    "hover": "speed.hover_env_speed",
    "memory": "footprint.memory",
    "start": "footprint.start_up",
    "success": "success.success_rates",
    "agreement": "agreement.agreement",
    "hand-eye": "hand_eye.hand_eye_errors",
    "drag": "drag_test.drag_test",
    "localization": "localization.accuracy",
    "arm_travel": "arm_travel.arm_travel",
    "faults": "faults.time_to_neutral",
    "overhead": "overhead.step_overhead",
    "identification": "identification.identification",
    "dataset": "dataset.dataset_speed",
    "dataset-agreement": "dataset_agreement.dataset_agreement",
    "dataset-mesh": "dataset_scale.mesh_size",
    "dataset-memory": "dataset_scale.memory",
    "collection": "learning.collection_speed",
    "transfer": "transfer.transfer",
    "learning": "learning.learning_curves",
}
# The first two run in real time, the next trains nine policies, and the last writes 8 GB.
_SLOW = ("identification", "transfer", "learning", "dataset-memory")
_WITH_PYRENDER = ("dataset", "dataset-agreement")  # `make bench` runs them in .venv-peers.
BY_DEFAULT = tuple(suite for suite in SUITES if suite not in _SLOW + _WITH_PYRENDER)


def main(suites: tuple[str, ...] = BY_DEFAULT, /) -> None:
    """Run benchmarks. Those against mujoco.Renderer need OpenGL; MUJOCO_GL defaults to egl."""
    for suite in suites:
        check_choice("suite", suite, SUITES)
    if sys.platform == "linux":
        os.environ.setdefault("MUJOCO_GL", "egl")
    for suite in suites:
        module, function = SUITES[suite].split(".")
        rows = getattr(importlib.import_module(f"uwsim.benchmarks.{module}"), function)()
        table = Table(*rows[0], title=suite)
        for row in rows:
            table.add_row(*map(_shown, row.values()))
        Console().print(table)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value > 100 else f"{value:.2f}"
    return str(value)


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except InputError as error:
        sys.exit(str(error))
