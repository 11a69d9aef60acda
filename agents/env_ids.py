"""Finding a registered env by the name that a user gives."""

import importlib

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
    if name in gym.registry:
        return name
    if f"uwsim/{name}" in gym.registry:
        return f"uwsim/{name}"
    newest = {
        spec.name: spec.id
        for spec in sorted(gym.registry.values(), key=lambda spec: spec.version or 0)
        if spec.vector_entry_point and not str(spec.vector_entry_point).startswith("gymnasium.")
    }
    check_choice("env", name, newest)
    return newest[name]
