"""Finding a registered env by the name that a user gives."""

import importlib
import pkgutil
from typing import Any

import gymnasium as gym

from uwsim.errors import InputError, check_choice


def full_env_id(name: str) -> str:
    """The id of "ROVGrasp", "uwsim/ROVGrasp-v0", or "module:Task-v0", whose module is imported."""
    module, _, name = name.rpartition(":")
    if module:
        try:
            importlib.import_module(module)
        except (ModuleNotFoundError, TypeError) as error:
            raise InputError(f"cannot import {module!r}: {error}") from None
    tasks = [
        spec
        for spec in sorted(gym.registry.values(), key=lambda spec: spec.version or 0)
        if spec.vector_entry_point and not str(spec.vector_entry_point).startswith("gymnasium.")
    ]
    for spec in tasks:
        if spec.id in (name, f"uwsim/{name}"):
            return spec.id
    if name in gym.registry:
        raise InputError(f"{name} is not a uwsim task; those come from uwsim.register_task")
    newest = {spec.name: spec.id for spec in tasks}
    check_choice("env", name, newest)
    return newest[name]


def task_class(name: str) -> Any:
    """The `Task` class of the env that `full_env_id` finds."""
    kind = gym.spec(full_env_id(name)).kwargs["task_class"]
    return pkgutil.resolve_name(kind) if isinstance(kind, str) else kind
