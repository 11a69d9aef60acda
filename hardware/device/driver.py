"""What the device loop asks of a robot's driver."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

# By the channels of `envs.interface.Command`, with no axis of worlds. A missing one is neutral.
Demand = Mapping[str, Sequence[float]]


class Sample(NamedTuple):
    time: float  # When its oldest part arrived, by `time.monotonic`.
    readings: dict[str, list[float]]  # By the names of `uwsim.Sensors`, in the simulator's units.
    status: dict[str, Any]  # For people and logs: battery, temperatures, flags.


class Sent(NamedTuple):
    demand: Demand  # What is left of it within the limits.
    limits: list[str]  # The names of those that cut it.
    is_ready: bool = True  # False while the robot is still settling after `unlock`.


class Driver(Protocol):
    """Making one connects, leaves the robot halted, and waits for a first sample.

    After that no method waits for the robot. Any may raise `Fault`, which stops the robot until it
    is enabled again. All values are plain Python, as another interpreter reads them.

    Attributes:
        period: Between calls of `sample`, s. A new command brings the next one forward.
        facts: What it learnt on connecting, such as the joints' limits.
    """

    period: float
    facts: dict[str, Any]

    def sample(self) -> Sample:
        """The newest, however old. It does not raise for silence: the loop watches the age."""

    def unlock(self, sample: Sample) -> None:
        """Get ready to move from here, or raise if that is not safe. If it is, settle again."""

    def drive(self, demand: Demand, sample: Sample) -> Sent:
        """Called after each sample while enabled. An empty demand holds the robot still."""

    def piloted(self, axes: Sequence[float]) -> Demand:
        """What a person means by six axes in [-1, 1]."""

    def halt(self) -> None:
        """Go to neutral and lock. It is repeated while locked, as any one message may be lost."""

    def close(self) -> None:
        """Called after a last `halt`."""
