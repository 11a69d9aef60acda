"""Taking the emulated cameras' pictures."""

import dataclasses
import random
import time
from typing import Any

import numpy as np

from uwsim.envs.sim.cameras import Cameras
from uwsim.hardware.emulators.device import Device
from uwsim.hardware.emulators.stage import STEP
from uwsim.hardware.emulators.video import VideoServer
from uwsim.hardware.tracking.emulated import PoolCameras

_TRACKING = "tracking"


class Crew:
    """It films the world as it was a while ago, which is the video's delay.

    Attributes:
        hardware: The site's keys for the cameras round the pool.
    """

    def __init__(self, device: Device, server: VideoServer) -> None:
        self._device, self._stage, self._server = device, device.stage, server
        self._cameras, self._sizes = Cameras(device.stage.world), {}
        for name, mount in device.stage.world.mounts.items():
            scale = device.quirks.scene_scale if name == "scene" else 1
            self._sizes[name] = round(scale * mount.lens.height), round(scale * mount.lens.width)
        self._start, self._random = time.monotonic(), random.Random(device.stage.seed)
        self.hardware: dict[str, Any] = {}
        server.add(self._sizes)
        if device.quirks.tracking:
            self._pool = PoolCameras(device.stage.world.site)
            names = [f"{_TRACKING}/{index}" for index in range(self._pool.count)]
            sources = [f"{server.address}/{name}" for name in names]
            self.hardware["tracking"] = self._pool.tracking(sources, device.quirks.video_delay)
            server.add(names)
        self._rehearse()

    def run(self) -> None:
        due = time.monotonic()
        while True:
            for name, channel in self._server.channels.items():
                if channel.viewers and self._gets_through(name):
                    channel.show(self._take(name))
            due = max(due + 1 / self._device.quirks.frame_rate, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))

    def _rehearse(self) -> None:
        """Load the kernels and every wallpaper now, or the video would stall at some resets."""
        world = self._stage.world
        for paper in (*world.site.background, world.conditions[0].background):
            self._change(background=paper)
            self._cameras.pose(world.poses(), world.sim.time, shows_markers=False)
        for name in self._server.channels:
            self._take(name)

    def _gets_through(self, name: str) -> bool:
        faults = self._device.link.faults
        is_dropped = self._random.random() >= (1 - faults.loss) * (1 - faults.corruption)
        is_lost = name == "front" and (faults.cuts("readings") or is_dropped)
        return not is_lost and name.partition("/")[0] not in faults.frozen

    def _take(self, name: str) -> np.ndarray:
        device, stage, now = self._device, self._stage, time.monotonic()
        then = now - device.quirks.video_delay - device.link.faults.delay * (name == "front")
        with stage.scenery:
            with stage.lock:
                older = (poses for when, poses in reversed(stage.past) if when <= then + STEP / 2)
                poses = next(older, stage.past[0][1])
                self._switch_lamps()
            if name in self._sizes:
                self._cameras.pose(poses, np.array([then - self._start]), shows_markers=False)
        if name not in self._sizes:  # The hull is the first thing that is drawn.
            return self._pool.take(int(name.partition("/")[2]), poses[0, 0], then - self._start)
        return np.asarray(self._cameras.take(name, self._sizes[name]).rgb[0])

    def _switch_lamps(self) -> None:
        if (rov := self._stage.world.conditions[0].rov).lamps != self._device.lamps:
            self._change(rov=dataclasses.replace(rov, lamps=self._device.lamps))

    def _change(self, **conditions: Any) -> None:
        world = self._stage.world
        world.conditions[0] = dataclasses.replace(world.conditions[0], **conditions)
        world.revisions[0] += 1
