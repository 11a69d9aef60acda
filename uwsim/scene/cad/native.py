"""Runs CoACD and OpenCASCADE in a process of their own.

Both print from C++ and can abort on bad geometry, and CoACD's OpenMP threads would deadlock a
later fork. This file is the child's script too, so it imports nothing from the package.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


def run_native(job: str, data: bytes, **settings: Any) -> tuple[bytes, str]:
    """The result of "coacd" or "step" on `data`, empty if it failed, and what it printed."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result")
        process = subprocess.run(
            [sys.executable, "-P", __file__, job, json.dumps(settings), str(result)],
            input=data,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # With more threads, CoACD's pieces depend on which thread finishes first.
            env=os.environ | {"OMP_NUM_THREADS": "1"},
        )
        log = process.stdout.decode(errors="replace")
        return (result.read_bytes() if process.returncode == 0 else b""), log


def pack(*arrays: np.ndarray) -> bytes:
    """Arrays as the bytes of an .npz file, which has checksums and holds no pickle."""
    buffer = io.BytesIO()
    np.savez(buffer, *arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> list[np.ndarray]:
    """The arrays that `pack` was given."""
    with np.load(io.BytesIO(data)) as archive:
        return list(archive.values())


def _coacd(data: bytes, **settings: Any) -> bytes:
    import coacd

    coacd.set_log_level("error")
    pieces = coacd.run_coacd(coacd.Mesh(*unpack(data)), **settings)
    return pack(*(vertices for vertices, _ in pieces))


def _step(data: bytes, **settings: Any) -> bytes:
    import cascadio

    return cascadio.load(data, **settings)


if __name__ == "__main__":
    _, name, options, output = sys.argv
    work = {"coacd": _coacd, "step": _step}[name]
    Path(output).write_bytes(work(sys.stdin.buffer.read(), **json.loads(options)))
