"""The episode's figures, as HTML. All text is escaped, since names and errors are the user's."""

from html import escape

from uwsim.envs.interface import CONTROL_RATE
from uwsim.envs.viewer.playback import Playback

_GOOD, _BAD, _DIM = "#51cf66", "#ff8787", "#909296"


def readout(playback: Playback, is_paused: bool) -> str:
    steps, outcomes = int(playback.task.steps[0]), playback.outcomes
    state = playback.outcome or "running" * (not is_paused)
    color = {"success": _GOOD, "": "inherit"}.get(playback.outcome, _BAD)
    rows = [
        _row(
            f"Seed {playback.seed}",
            "paused" * is_paused,
            state,
            style=f"font-weight:600;color:{color}",
        ),
        _row("Step", f"{steps / CONTROL_RATE:.1f} s", str(steps)),
        _row("Successes", "", f"{outcomes.count('success')} of {len(outcomes)}"),
        _row("Reward", "last step", "episode", style=f"color:{_DIM}"),
        *(
            _row(name, f"{playback.rewards[name]:z.3f}", f"{total:z.2f}")
            for name, total in playback.returns.items()
        ),
        _row("Return", "", f"{playback.total:z.2f}", style="font-weight:600"),
    ]
    error = f'<div role="alert" style="color:{_BAD}">{escape(playback.error)}</div>'
    return (
        '<div style="padding:0 0.9em 0.6em;font-size:0.8em;overflow-wrap:anywhere">'
        f"{error if playback.error else ''}"
        '<table style="width:100%;table-layout:fixed;font-variant-numeric:tabular-nums;'
        f'line-height:1.2">{"".join(rows)}</table></div>'
    )


def _row(name: str, *values: str, style: str = "") -> str:
    cells = "".join(f'<td align="right">{escape(value)}</td>' for value in values)
    return f'<tr style="{style}"><td>{escape(name)}</td>{cells}</tr>'
