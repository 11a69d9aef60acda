"""The page's layout, and the loop that keeps it in real time."""

import contextlib
import queue
import time
from typing import Any

import numpy as np
import viser

from uwsim.envs.sim.robot import PERIOD
from uwsim.envs.viewer.drive_panel import DrivePanel
from uwsim.envs.viewer.playback import Playback
from uwsim.envs.viewer.readout import readout
from uwsim.envs.viewer.scene import Scene
from uwsim.envs.viewer.server import LocalServer
from uwsim.envs.viewer.water_panel import WaterPanel

_FRAME = PERIOD / 3  # Between poses of the 3D scene, s.
_LINGER = 2.0  # On an episode's end, s.
_IDLE = 0.5  # Between looks for a browser, s.
_PICTURE_SIZE = (360, 480)


class Page:
    """All browsers share one simulation, which waits while there is none."""

    def __init__(self, server: LocalServer, playback: Playback) -> None:
        self._server, self._playback, gui = server, playback, server.gui
        self._is_stopped = self._is_picture_stale = False
        self._next_step = 0.0
        gui.configure_theme(
            dark_mode=True, show_logo=False, show_share_button=False, brand_color=(34, 166, 200)
        )
        spec = playback.env.spec
        gui.set_panel_label(spec.id if spec else type(playback.task).__name__)
        self._scene = Scene(server, playback.world)
        self._add_monitor()
        with gui.add_folder("Episode"):
            self._add_episode_controls()
        with gui.add_folder("Drive"):
            self._drive = DrivePanel(server, playback)
        with gui.add_folder("Water"):
            self._water = WaterPanel(server, playback, self._water_changed)
            gui.add_button(
                "Restore the task's water", color="gray", hint="Restarts the episode"
            ).on_click(server.queued(self._restore_water))
        gui.main_panel.dock_right()
        gui.main_panel.set_width(340)
        server.on_client_connect(server.queued(lambda: None))  # Wakes the loop.
        server.on_client_disconnect(server.queued(self._let_go))
        self._show_panels()

    def run(self) -> None:
        """Until `stop`. A slow computer runs slower than real time, and skips no step."""
        while not self._is_stopped:
            started = time.monotonic()
            is_watched = bool(self._server.get_clients())
            is_running = is_watched and not self._paused.value
            if is_running and started >= self._next_step:
                self._step(started)
            if is_watched:
                left = 0 if self._playback.outcome else self._next_step - time.monotonic() - _FRAME
                with self._server.atomic():
                    self._scene.show(1 - min(max(left / PERIOD, 0), 1))
                self._show_panels()
            until = started + (_FRAME if is_watched else _IDLE)
            self._serve(min(until, self._next_step) if is_running else until)

    def stop(self) -> None:
        """From any thread."""
        self._is_stopped = True

    def _add_monitor(self) -> None:
        gui, playback = self._server.gui, self._playback
        panel = gui.add_panel()
        with panel.add_tab("Camera", viser.Icon.CAMERA):
            views = (*playback.world.mounts, "chase")
            self._view = gui.add_dropdown("View", views)
            self._picture = gui.add_image(self._take_picture(), format="jpeg", jpeg_quality=85)
            self._readout = gui.add_html("")
        self._server.on_change(self._view, lambda _: self._retake())
        panel.dock_left()
        panel.set_width(340)

    def _add_episode_controls(self) -> None:
        server, gui = self._server, self._server.gui
        self._paused: Any = gui.add_checkbox("Pause (P)", False)
        gui.add_command("Pause or resume", hotkey="P").on_trigger(server.queued(self._toggle_pause))
        follow = gui.add_checkbox("Follow robot", False)
        server.on_change(follow, lambda is_on: setattr(self._scene, "is_following", is_on))
        self._seed: Any = gui.add_number("Seed", self._playback.seed, min=0, step=1)
        gui.add_button("Reset", icon=viser.Icon.REFRESH, hint="With this seed").on_click(
            server.queued(lambda: self._reset(max(int(self._seed.value), 0)))
        )

    def _serve(self, until: float) -> None:
        """Wait for requests until then, and carry out all that have come."""
        requests = self._server.requests
        with contextlib.suppress(queue.Empty):
            requests.get(timeout=max(until - time.monotonic(), 0))()
        for _ in range(requests.qsize()):
            requests.get()()

    def _step(self, now: float) -> None:
        playback = self._playback
        if playback.outcome:
            self._reset(playback.seed + 1)
            return
        playback.step()
        self._scene.advance()
        self._retake()
        is_on_time = now - self._next_step < PERIOD
        self._next_step = self._next_step if is_on_time else now
        self._next_step += _LINGER if playback.outcome else PERIOD

    def _reset(self, seed: int) -> None:
        self._playback.reset(seed)
        self._seed.value, self._next_step = seed, time.monotonic() + PERIOD
        with self._server.atomic():
            self._scene.begin()
        self._water.show()
        self._retake()

    def _show_panels(self) -> None:
        if self._is_picture_stale:
            self._picture.image, self._is_picture_stale = self._take_picture(), False
        self._readout.content = readout(self._playback, self._paused.value)
        self._drive.show()

    def _take_picture(self) -> np.ndarray:
        return self._playback.task.robot.watch(self._view.value, _PICTURE_SIZE).rgb[0]

    def _retake(self) -> None:
        self._is_picture_stale = True

    def _water_changed(self) -> None:
        self._scene.show_water()
        self._retake()

    def _restore_water(self) -> None:
        for fields in self._playback.fixed.values():
            fields.clear()
        self._reset(self._playback.seed)

    def _toggle_pause(self) -> None:
        self._paused.value = not self._paused.value

    def _let_go(self) -> None:
        if self._playback.is_manual and not self._server.get_clients():
            self._playback.drive(manual=True)
            self._drive.show()
