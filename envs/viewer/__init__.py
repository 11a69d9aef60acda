"""A browser page on which to watch or drive a simulated env."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.status import Status

from uwsim.errors import require_extra


def view(
    env: Any,
    policy: Callable[[Any], Any] | None = None,
    *,
    seed: int = 0,
    port: int = 8080,
    manual: bool = False,
) -> dict[str, int]:
    """Serve the page on 127.0.0.1 until Ctrl-C, then count the "episodes" and "successes".

    Args:
        env: From `gym.make`, with any wrappers that leave its actions as they are.
        policy: From observation to action. Its `reset`, if any, is called when it takes over.
        seed: Of the first episode. The next ones count up from it.
        port: 0 takes any that is free.
        manual: Whether to start with manual driving, even though there is a policy.
    """
    require_extra("viewer", "viser")
    from uwsim.envs.viewer.page import Page
    from uwsim.envs.viewer.playback import Playback
    from uwsim.envs.viewer.server import LocalServer

    with contextlib.closing(LocalServer(port)) as server:
        with preparing():
            playback = Playback(env, policy, seed, manual)
            page = Page(server, playback)
        with contextlib.suppress(KeyboardInterrupt):
            print(f"Open {server.url} in a browser. Ctrl-C stops.", file=sys.stderr, flush=True)
            page.run()
    return {"episodes": len(playback.outcomes), "successes": playback.outcomes.count("success")}


def preparing() -> Status:
    """A spinner, if a terminal is there to show it."""
    return Console(stderr=True).status("Preparing (the first run compiles for a minute)")
