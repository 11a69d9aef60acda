"""Where results that are slow to compute are kept between runs."""

import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs


def cache_folder(*names: str) -> Path:
    """A writable folder under `$UWSIM_CACHE` or the user's cache. Safe to delete at any time."""
    root = os.environ.get("UWSIM_CACHE") or platformdirs.user_cache_dir("uwsim")
    folder = Path(root, *names)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # Cluster jobs and containers often have a read-only home.
        folder = _scratch().joinpath(*names)
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@functools.cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="uwsim-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
