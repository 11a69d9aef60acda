"""A user's program at a terminal, driving an emulated robot, for others to do harm to."""

import contextlib
import math
import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from uwsim import hardware
from uwsim.site import Site

PATIENCE = 60.0  # s.


class Program:
    """It steps its env until something stops it, prints why, and waits to be told to go on.

    Attributes:
        screen: All that it has printed.
        recording, device: Its run's folder, and the id of its device process.
    """

    def __init__(self, robot: str, site: Site, **arguments: Any) -> None:
        self._keys, terminal = os.openpty()
        self.screen, (self._line, theirs) = "", multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(
            target=_run, args=(theirs, os.ttyname(terminal), robot, site, arguments)
        )
        self.process.start()
        self._terminal = terminal  # While it is open, the screen does not hang up.
        threading.Thread(target=self._read_screen, daemon=True).start()

    def go(self) -> None:
        """Return once the robot has been moving for a few steps."""
        self.screen = ""
        self._line.send("go")
        wait_for(self._line.poll, lambda: self.screen)
        self.recording, self.device = self._line.recv()

    def blunder(self, name: str) -> float:
        """One of "hang", "raise", "nan", "close" and "stop". Returns when it began."""
        self._line.send(name)
        return float(self._line.recv())

    def type(self, keys: bytes) -> None:
        os.write(self._keys, keys)

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        os.close(self._terminal)

    def _read_screen(self) -> None:
        with contextlib.suppress(OSError):
            while text := os.read(self._keys, 4096):
                self.screen += text.decode(errors="replace")
        os.close(self._keys)


class Nobody:
    """A referee who never ends an episode."""

    def reset(self, env: Any) -> None: ...

    def judge(self, env: Any) -> None: ...


def wait_for(condition: Callable[[], Any], clue: Callable[[], Any] = str) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(clue())
        time.sleep(0.01)
    return result


def _run(line: Any, terminal: str, robot: str, site: Site, arguments: dict[str, Any]) -> None:
    os.login_tty(os.open(terminal, os.O_RDWR))
    kind = hardware.RealROVEnv if robot == "rov" else hardware.RealBravoEnv
    goal = Path(arguments["recordings"]) / "goal.png"
    with kind(site=site, referee=Nobody(), goal_image=goal, max_steps=10**6, **arguments) as env:
        while line.recv() == "go":
            try:
                _drive(env, line)
            except hardware.SafetyStop as error:
                print(f"SafetyStop: {error}", flush=True)


def _drive(env: Any, line: Any) -> None:
    """The first axis swings to and fro, so that the robot is never at neutral, nor goes far."""
    env.enable()
    env.reset()
    action = np.zeros(env.action_space.shape)
    for step in range(10**6):
        action[0] = math.copysign(0.4, math.cos(step / 12))
        env.step(action)
        if step == 4:
            line.send((env.recording, env.robot.device.worker.process.pid))
        if step > 4 and line.poll():
            blunder = line.recv()
            # A policy that hangs does so after its last command, a period ago.
            line.send(time.monotonic() - 0.1 * (blunder == "hang"))
            if blunder == "hang":
                time.sleep(env.site.hardware.safety.hang_after + 0.1)
            elif blunder == "raise":
                raise ZeroDivisionError("the policy's own mistake")
            elif blunder == "nan":
                env.step(action * np.nan)
            else:
                getattr(env, blunder)()
