"""From candidate pixels and the vehicle's readings to a fix, or to none when in doubt.

Whatever two cameras see at the depth that the pressure gives becomes a track. A track leads if it
is the only one, or the only one that has moved. What else is then in view is learnt as clutter.
"""

import collections
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uwsim.errors import InputError
from uwsim.hardware.tracking.clutter import Clutter
from uwsim.hardware.tracking.filter import HEIGHT_BIAS, LASTING, Filter, Reading
from uwsim.hardware.tracking.sights import Sights, Surface, cast, joined, triangulate
from uwsim.hardware.tracking.track import PATIENCE, Track
from uwsim.site.tracking import Tracking

_MAX_CANDIDATES, _MAX_TRACKS = 8, 6  # With more in a picture, some would agree by chance.
_MAX_AREA = 10  # Times the ball's own.
_TOGETHER = 0.25  # s between two pictures that may start a track.
_HEIGHT_ERROR, _START_GATE = 0.04, 7.0  # m, and chi-squared.
_SAME = 0.2  # m.
_SLOPES, _SLOPE_RATE = (0.01, 0.2), 0.01  # Of the ripples, and how fast that is learnt.
_MAX_ERROR = 0.15  # m.
_CALIBRATION_ERROR = 0.015  # m, which no number of pictures averages away.


def check_ready(tracking: Tracking) -> None:
    """Raise unless these cameras can track."""
    if len(tracking.cameras) < 2:
        raise InputError("hardware.tracking.cameras needs at least two cameras")
    for name, camera in tracking.cameras.items():
        if camera.lens is None:
            raise InputError(
                f"the tracking camera {name} has no lens; run: uwsim calibrate camera {name} IMAGES"
            )
        if camera.position is None:
            raise InputError(
                f"the tracking camera {name} has no position; run: uwsim calibrate tracking"
            )


class Tracker:
    """Give it readings and pictures in the order, and with the times, of their arrival.

    Attributes:
        slope: Of the ripples along each axis, as the scatter of the rays shows it.
    """

    def __init__(self, tracking: Tracking, surface: Surface) -> None:
        check_ready(tracking)
        self.slope = 0.08
        self._tracking, self._surface = tracking, surface
        self._lever = np.array(tracking.ball.position)
        self._axes = {name: each.camera_to_world for name, each in tracking.cameras.items()}
        self._clutter = {name: Clutter(each.lens) for name, each in tracking.cameras.items()}
        self._time = -math.inf  # Of the tracks.
        self._reading: Reading | None = None  # At that time.
        self._later: collections.deque[Reading] = collections.deque()
        self._tracks: list[Track] = []
        self._leader: Track | None = None
        self._spare: dict[str, tuple[float, Sights]] = {}  # What no track has taken, by camera.
        self._lasting: tuple[np.ndarray, np.ndarray] | None = None

    def feel(
        self, time: float, readings: Mapping[str, Sequence[float]], sticks: Sequence[float]
    ) -> None:
        """`readings` are as the simulator's, and `sticks` are those that are being sent."""
        self._later.append(Reading.of(time, readings, sticks, self._surface.height))
        self._advance(time - self._tracking.latency - _TOGETHER)

    def see(self, name: str, time: float, found: np.ndarray) -> None:
        """`found` is what a detector gave."""
        time -= self._tracking.latency
        self._advance(time)
        if not self._reading or not 0 <= self._time - time < _TOGETHER:
            return
        if time - self._reading.time > PATIENCE:  # Without the depth, nothing can be trusted.
            return
        height = self._reading.height + self._reading.body_to_world[2] @ self._lever
        height -= self._lasting[0][HEIGHT_BIAS - LASTING.start] if self._lasting else 0
        camera = self._tracking.cameras[name]
        rays = camera.lens.rays(found[:, :2]) @ self._axes[name].T
        sights = cast(np.array(camera.position), rays, self._surface, height < self._surface.height)
        is_real = np.isfinite(sights.start).all(axis=1)
        sights, found = sights.chosen(is_real), found[is_real]
        pixels, areas = found[:, :2], found[:, 2] if found.shape[1] > 2 else np.ones(len(found))
        is_usable = ~self._clutter[name].holds(pixels)
        is_usable &= areas < self._largest_area(name, sights, height)
        is_usable &= is_usable.sum() <= _MAX_CANDIDATES
        spare = self._follow(name, sights.chosen(is_usable), areas[is_usable], time)
        self._start_tracks(name, spare, height, time)
        self._choose()
        if leader := self._leader:
            is_other = np.ones(len(found), bool)
            for track in [leader] if leader.has_moved else self._tracks:
                is_other &= np.hypot(*sights.misses(track.motion.ball()[0]).T) > _SAME / 2
            self._clutter[name].learn(pixels[is_other], time)

    def fix(self, now: float) -> tuple[float, dict[str, Any]] | None:
        """When the last picture of the ball was taken, and where the hull is now."""
        if not (leader := self._leader):
            return None
        position, velocity, heading, error = leader.motion.ahead(self._time, self._later, now)
        if error > _MAX_ERROR:
            return None
        return max(leader.seen.values()), {
            "position": position.tolist(),
            "velocity": velocity.tolist(),
            "heading": heading,
            "cameras": len(leader.cameras(self._time)),
            "error": math.hypot(error, _CALIBRATION_ERROR),
        }

    def _advance(self, time: float) -> None:
        while self._time < time:
            reading = self._later.popleft() if self._later and self._later[0].time <= time else None
            step = max((reading.time if reading else time) - self._time, 0)
            for track in self._tracks:
                track.motion.advance(step)
                if reading:
                    track.feel(reading)
            self._time = reading.time if reading else time
            self._reading = reading or self._reading
        self._tracks = [
            each
            for each in self._tracks
            if not each.is_refuted and len(each.cameras(self._time)) >= 2 - (each is self._leader)
        ]
        if self._leader not in self._tracks:
            self._leader = None

    def _largest_area(self, name: str, sights: Sights, height: float) -> np.ndarray:
        """Of the ball along each ray, at the nearest that it could be, in pixels."""
        camera, radius = self._tracking.cameras[name], self._tracking.ball.radius
        drop = np.abs(sights.start[:, 2] - height) - 3 * _HEIGHT_ERROR
        distance = sights.lead + drop.clip(radius) / self._surface.refractive_index
        return _MAX_AREA * (1 + np.pi * (camera.lens.fx * radius / distance) ** 2)

    def _follow(self, name: str, sights: Sights, areas: np.ndarray, time: float) -> Sights:
        """Each ray goes to one track at most. Returns the rest."""
        for track in sorted(self._tracks, key=lambda each: each is not self._leader):
            if not len(areas):
                break
            fits, surprise = track.motion.see(sights, areas, self.slope)
            if not fits.any():
                continue
            track.note(name, sights.chosen(fits), self.slope, time)
            sights, areas = sights.chosen(~fits), areas[~fits]
            if track is self._leader:
                slope = self.slope * math.exp(_SLOPE_RATE * (surprise / 2 - 1))
                self.slope = min(max(slope, _SLOPES[0]), _SLOPES[1])
                if track.has_moved and len(track.cameras(time)) > 1:
                    mean, covariance = track.motion.mean, track.motion.covariance
                    self._lasting = mean[LASTING].copy(), covariance[LASTING, LASTING].copy()
        return sights

    def _start_tracks(self, name: str, sights: Sights, height: float, time: float) -> None:
        assert self._reading
        self._spare[name] = time, sights
        for other, (then, theirs) in self._spare.items():
            if other == name or time - then > _TOGETHER:
                continue
            for i, j in itertools.product(range(len(sights.lead)), range(len(theirs.lead))):
                pair = joined([sights.chosen(slice(i, i + 1)), theirs.chosen(slice(j, j + 1))])
                ball, misfit = triangulate(pair, self.slope, height, _HEIGHT_ERROR)
                if misfit > _START_GATE or len(self._tracks) >= _MAX_TRACKS:
                    continue
                if all(math.dist(ball, each.motion.ball()[0]) > _SAME for each in self._tracks):
                    motion = Filter(ball, self._lever, self._reading, self._lasting)
                    self._tracks.append(Track(motion, [name, other], time))

    def _choose(self) -> None:
        if self._leader and self._leader.has_moved:
            return
        is_rival = Track.is_confirmed if self._leader else Track.is_possible
        rivals = list(filter(is_rival, self._tracks))
        rivals = [each for each in rivals if each.has_moved] or rivals
        is_clear = len(rivals) == 1 and rivals[0].is_confirmed()
        self._leader = rivals[0] if is_clear else None
