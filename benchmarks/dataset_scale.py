"""What a larger set, or a finer mesh, costs."""

import contextlib
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import trimesh

import uwsim
from uwsim.datasets.dataset import Dataset
from uwsim.scene import detail, shapes

_SEED = 1_000_000
_COMPARED = 60  # Pictures.


def memory(sizes: tuple[int, ...] = (3000, 30_000)) -> list[dict[str, Any]]:
    """The sum of each process's peak, which is no less than the peak of their sum. Linux only."""
    rows = []
    for images in sizes:
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-m", "uwsim", "dataset", out, f"--images={images}"]
            start, peaks, quiet = time.perf_counter(), dict[int, float](), subprocess.DEVNULL
            with subprocess.Popen([*command, f"--seed={_SEED}"], stdout=quiet, stderr=quiet) as run:
                while run.poll() is None:
                    peaks |= _peak_megabytes(run.pid)
                    time.sleep(0.05)
            if run.returncode:
                raise subprocess.CalledProcessError(run.returncode, command)
            rate = images / (time.perf_counter() - start)
        total = {"processes": len(peaks), "MB in all": sum(peaks.values())}
        rows.append({"images": images, **total, "largest": max(peaks.values()), "images/s": rate})
    return rows


def _peak_megabytes(pid: int) -> dict[int, float]:
    """Of a process and its descendants, as far as they are still there."""
    peaks, folder = {}, Path(f"/proc/{pid}")
    with contextlib.suppress(OSError, IndexError):
        peaks[pid] = int((folder / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        for children in folder.glob("task/*/children"):
            for child in children.read_text().split():
                peaks |= _peak_megabytes(int(child))
    return peaks


def mesh_size(
    triangles: tuple[int, ...] = (10_000, 1_000_000), images: int = 1000
) -> list[dict[str, Any]]:
    """One worker writes a set of one part. The IoU is of its masks with the whole mesh's.

    "Once" is all but loading and the scenes: the preview, symmetries, models and index.
    """
    uwsim.Dataset(images=1)[0]
    rows = [_written(count, images) for count in triangles]
    for row in rows:
        row["ratio"] = row["ms an image"] / rows[0]["ms an image"]
        row["ratio with once"] = row["s to write"] / rows[0]["s to write"]
    return rows


def _written(triangles: int, images: int) -> dict[str, Any]:
    times: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        _knobbly_ring(triangles).export(path := Path(folder, "ring.stl"))
        start = time.perf_counter()
        mesh = uwsim.load_mesh(path, units="m")
        loaded = time.perf_counter()
        dataset = uwsim.Dataset(mesh, images=images, seed=_SEED)
        dataset.write(
            Path(folder, "set"), workers=1, on_progress=lambda *_: times.append(time.perf_counter())
        )
        whole, scenes = time.perf_counter() - loaded, times[-1] - times[0]
    ious = _ious(dataset)
    return {
        "triangles": len(mesh.surface.faces),
        "s to load": loaded - start,
        "s once": whole - scenes,
        "ms an image": 1000 * scenes / images,
        "s to write": whole,
        "mean IoU %": 100 * float(np.mean(ious)),
        "worst IoU %": 100 * min(ious),
    }


def _ious(dataset: Dataset) -> list[float]:
    ious = []
    for index in range(0, len(dataset), max(len(dataset) // _COMPARED, 1)):
        coarse = {label.instance: label.mask for label in dataset[index].labels}
        with mock.patch.object(detail, "MOST_TRIANGLES_DRAWN_WHOLE", math.inf):
            whole = {label.instance: label.mask for label in dataset[index].labels}
        pairs = ((coarse[instance], whole[instance]) for instance in coarse.keys() & whole.keys())
        ious += [float((a & b).sum() / (a | b).sum()) for a, b in pairs]
    return ious


def _knobbly_ring(triangles: int) -> trimesh.Trimesh:
    """About 0.2 m across, with no symmetry."""
    across = round(math.sqrt(triangles / 4))
    along = round(triangles / 2 / across)
    u, v = np.meshgrid(*(np.linspace(0, 2 * np.pi, n + 1) for n in (along, across)), indexing="ij")
    tube = 0.025 * (1 + 0.3 * np.sin(u) + 0.15 * np.sin(7 * u + 1) * np.cos(3 * v + 2 * u))
    radius = 0.07 + tube * np.cos(v)
    points = np.dstack([radius * np.cos(u), radius * np.sin(u), tube * np.sin(v)])
    ring = trimesh.Trimesh(points.reshape(-1, 3), shapes.grid_faces(along + 1, across + 1))
    if ring.volume < 0:
        ring.invert()
    return ring
