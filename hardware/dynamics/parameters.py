"""The site keys that a run may identify."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from uwsim.control.allocation import Allocator
from uwsim.site import Site


class Parameter(NamedTuple):
    """Factors are fitted as logarithms, so their tolerances are relative.

    Attributes:
        key: In the site file. Those without one are written in another form, or not at all.
        tolerance: With a larger standard error, the data have not identified it.
        remedy: What would identify it then.
    """

    key: str | None
    unit: str
    low: float
    high: float
    tolerance: float
    is_factor: bool = True
    remedy: str = "a run in stiller water, or with less noisy signals"


_PILOT, _WIRE = "rov.autopilot", "hardware.rov"
_FASTER = "faster readings, as the autopilot's loop is quicker than these"
_SCALE = (
    "a bollard pull at full stick: thrust, drag and inertia share a scale that only the dry mass "
    "breaks, and their ratios are fitted all the same"
)

# Where two cannot be told apart, the earlier is fitted and the later is held.
# From heading and depth:
PILOTED = {
    "yaw_rate": Parameter(f"{_PILOT}.yaw_rate", "rad/s", 0.02, 10, 0.1),
    "climb_rate": Parameter(f"{_PILOT}.climb_rate", "m/s", 0.01, 3, 0.1),
    "dead_band": Parameter(f"{_WIRE}.dead_band", "", 0, 0.5, 0.03, False),
    "latency": Parameter(None, "s", 0, 1, 0.03, False),
    "attitude_bandwidth": Parameter(
        f"{_PILOT}.attitude_bandwidth", "rad/s", 1, 30, 0.2, True, _FASTER
    ),
    "depth_bandwidth": Parameter(f"{_PILOT}.depth_bandwidth", "rad/s", 0.5, 30, 0.2, True, _FASTER),
}
# From tracked positions alone. They also colour heading and depth, but through an autopilot whose
# real workings are unknown, so what that seems to tell of them cannot be believed.
LEVEL = {
    "compass_offset": Parameter(f"{_WIRE}.compass_offset", "rad", -10, 10, 0.05, False),
    "tracking_latency": Parameter(None, "s", -0.2, 1.5, 0.1, False),
    "forward_thrust": Parameter(f"{_PILOT}.forward_thrust", "N", 0.1, 500, 0.15),
    "lateral_thrust": Parameter(f"{_PILOT}.lateral_thrust", "N", 0.1, 500, 0.15),
    "drag": Parameter("rov.drag", "", 0.1, 10, 0.15, True, "longer strokes, in a larger pool"),
    "added_mass": Parameter("rov.added_mass", "", 0.1, 10, 0.25, True, _SCALE),
}
PARAMETERS = PILOTED | LEVEL

# No run of this kind shows these.
HIDDEN = {
    "thrust": "a bollard pull of one thruster: the autopilot hides it, and the fitted rates and "
    "level thrusts carry its effect",
    "command_latency against sensor_latency": "a film of stick and thrusters together: only their "
    "sum shows, and it is shared in the site's ratio",
    "buoyancy": "weighing the vehicle in water: depth hold hides it",
    "drag and added_mass by axis": "a towing test, for a vehicle file: the site has one factor "
    "for each",
}


def priors(site: Site) -> dict[str, float]:
    """What the site says now."""
    pilot, wire = site.rov.autopilot, site.hardware.rov
    values = (
        vars(site.rov) | vars(pilot) | vars(wire) | {"compass_offset": wire.compass_offset or 0}
    )
    values |= dict.fromkeys(("latency", "tracking_latency"), _link(site) + _reading_age(site))
    halves = Allocator(site.vehicle.thrusters, pilot.axes).limits()[:2] / 2
    for name, half in zip(("forward_thrust", "lateral_thrust"), halves, strict=True):
        values[name] = half if values[name] is None else values[name]
    return {name: float(values[name]) for name in PARAMETERS}


def site_changes(site: Site, values: Mapping[str, float]) -> dict[str, Any]:
    """These values, nested as a site file has them."""
    keyed = {PARAMETERS[name].key: value for name, value in values.items()}
    if "latency" in values:
        link = max(values["latency"] - _reading_age(site), 0.0)
        share = site.rov.command_latency / _link(site) if _link(site) else 0.5
        keyed |= {"rov.command_latency": share * link, "rov.sensor_latency": (1 - share) * link}
    changes: dict[str, Any] = {}
    for key, value in keyed.items():
        if key:
            *parents, last = key.split(".")
            level = changes
            for parent in parents:
                level = level.setdefault(parent, {})
            level[last] = value
    return changes


def _link(site: Site) -> float:
    return site.rov.command_latency + site.rov.sensor_latency


def _reading_age(site: Site) -> float:
    """What the simulator's compass adds to the link's latency, s."""
    compass = site.sensors.compass
    return compass.delay + (0.5 / compass.rate if compass.rate else 0.0)
