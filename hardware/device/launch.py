"""The script that every worker process starts as: `launch.py DESCRIPTOR [bare]`."""

import sys
import types
from pathlib import Path

if __name__ == "__main__":
    del sys.path[0]  # This folder's modules would hide the standard library's.
    if sys.argv[2:] == ["bare"]:
        # The SDK's interpreter has no uwsim. Empty stand-ins let it import this folder alone.
        for name, folders in {"uwsim": [], "uwsim.hardware": [Path(__file__).parents[1]]}.items():
            sys.modules[name] = types.ModuleType(name)
            sys.modules[name].__path__ = list(map(str, folders))

    from uwsim.hardware.device.parent import serve

    serve(int(sys.argv[1]))
