"""Underwater manipulation in MuJoCo. Importing this package registers its Gymnasium envs."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

# Run from a checkout, this folder hides the installed package and its mapped subpackages.
__path__ = pkgutil.extend_path(__path__, __name__)

# Loaded on first use, so that `import uwsim` does not pay for Numba, MuJoCo or trimesh.
_MODULE_OF = {
    "InputError": "uwsim.errors",
    "Mesh": "uwsim.scene.mesh",
    "Water": "uwsim.water",
    "load_mesh": "uwsim.scene.loading",
}
__all__ = ["InputError", "Mesh", "Water", "load_mesh"]

if TYPE_CHECKING:
    from uwsim.errors import InputError
    from uwsim.scene.loading import load_mesh
    from uwsim.scene.mesh import Mesh
    from uwsim.water import Water


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'uwsim' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
