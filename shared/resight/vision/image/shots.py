"""Divides a video into spans that one frame each can stand for.

A span grows from its first frame until that frame is about to be out of reach, in time or in content. The
last frame within reach is chosen, and the span goes on until that one is out of reach too. So the chosen
frame lies in the middle, and one frame covers twice the reach. A cut ends a span at once, and a picture that
does not change is never out of reach.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Floats

SAMPLE_SIZE = (160, 120)  # Frames of any shape are compared at this size.
REACH_SECONDS = 1.6  # A longer reach saves index, and tells the time of a screenshot less exactly.
CHANGED_LEVELS = 16
STILL_SHARE = 0.004  # A ticking clock changes fewer pixels than this, and a new line on a slide more.
HOLD_SECONDS = 0.9  # A picture that stands this long is a shot of its own.
CUT_SHARE = 0.25  # of the pixels, changed at once and not by the camera's motion
UNTRACKED_SHARE = 0.1  # of the pixels, changed at once where no corners can be followed
LEAST_OVERLAP = 0.7  # the share of a frame's corners that must stay in view
CORNERS, LEAST_CORNERS = 60, 4
LEAST_TRACKED = 0.25  # of the corners
PARALLAX = 4  # pixels by which a corner may miss the shared motion
TRACKING_ERROR = 14  # grey levels
BLANK_LEVELS = 12
CANDIDATE_SECONDS = 0.4
MOMENT_SECONDS = 0.08  # between the pictures of a storyboard, each of which takes 0.5 KB of the object store
MOST_MOMENTS = 48  # enough for twice the reach. Only flicker in a still shot would give more.


@dataclass(frozen=True, eq=False)
class Sample[T]:
    time: float
    pixels: Bytes  # RGB, at SAMPLE_SIZE
    frame: T

    @cached_property
    def grey(self) -> Bytes:
        return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), np.uint8)

    @cached_property
    def smooth(self) -> Bytes:
        """Without the noise of compression, which changes at every keyframe."""
        return np.asarray(cv2.blur(self.pixels, (5, 5)), np.uint8)

    @cached_property
    def corners(self) -> Floats:
        """(corners, 2)"""
        found = cv2.goodFeaturesToTrack(self.grey, CORNERS, 0.02, 6)
        return np.asarray([] if found is None else found, np.float32).reshape(-1, 2)

    @cached_property
    def is_blank(self) -> bool:
        return all(np.ptp(channel) < BLANK_LEVELS for channel in cv2.split(self.pixels))

    def moved(self, motion: Floats) -> Sample[T]:
        pixels = cv2.warpAffine(self.pixels, motion, SAMPLE_SIZE, borderMode=cv2.BORDER_REPLICATE)
        return replace(self, pixels=np.asarray(pixels, np.uint8))

    def change(self, other: Sample[T]) -> float:
        """The share of pixels that differ."""
        red, green, blue = cv2.split(cv2.absdiff(self.smooth, other.smooth))
        return np.count_nonzero(cv2.max(cv2.max(red, green), blue) > CHANGED_LEVELS) / red.size


class Span[T]:
    def __init__(self, first: Sample[T], resumed_from: float | None = None) -> None:
        """A still span that an earlier task began is resumed with its chosen frame and its start."""
        self.start = first.time if resumed_from is None else resumed_from
        self._settled = resumed_from is not None  # The reference is the chosen frame.
        self._candidates, self._previous, self._quiet_since = [first], first, first.time
        self._reference, self._corners = first, first.corners  # The corners move with the camera.
        self.moments = [first.pixels]  # each that differs from the one before
        self._last_moment = first
        self._is_lost = False
        self._step = 0.0  # the share of the pixels that changed last

    def takes(self, sample: Sample[T], shortest: float) -> bool:
        """False if the sample starts a new span. A cut ends no span before it has lasted `shortest`."""
        if sample.is_blank or self._previous.is_blank:
            return sample.is_blank and self._previous.is_blank
        if not self._settled and sample.time - self.start > REACH_SECONDS:
            self._settle()
        if sample.change(self._reference) > STILL_SHARE:
            if self._settled and sample.time - self._reference.time > REACH_SECONDS:
                return False
            self._is_lost = self._is_lost or not self._follows(sample)
            if self._is_lost and sample.time - self.start >= shortest:
                return False
        is_open = not (self._settled or self._is_lost)
        if is_open and sample.time - self._candidates[-1].time >= CANDIDATE_SECONDS:
            self._candidates.append(sample)
        is_due = sample.time - self._last_moment.time >= MOMENT_SECONDS and len(self.moments) < MOST_MOMENTS
        if is_due and sample.change(self._last_moment) > STILL_SHARE / 4:
            self.moments.append(sample.pixels)
            self._last_moment = sample
        self._previous = sample
        return True

    def chosen(self, end: float) -> Sample[T]:
        """The reference, unless the span has ended so soon after it that an earlier frame is more central."""
        return min(self._candidates, key=lambda sample: abs(sample.time - (self.start + end) / 2))

    def is_still(self, time: float) -> bool:
        """Whether nothing has changed for longer than the reach, so that it can be resumed at this time."""
        return (self._settled or self._previous.is_blank) and time - self._reference.time > REACH_SECONDS

    def _follows(self, sample: Sample[T]) -> bool:
        """False at a cut, or once the camera has left the chosen frame behind."""
        step, last_step = sample.change(self._previous), self._step
        self._step = step
        if step <= STILL_SHARE / 4:
            return True
        if step > STILL_SHARE and sample.time - self._quiet_since >= HOLD_SECONDS:
            return False
        self._quiet_since = sample.time
        motion = _camera_motion(self._previous, sample)
        if motion is None:
            return step < UNTRACKED_SHARE
        # Corners may be followed across a cut: by chance, or on a logo or a frame that stays.
        if step > CUT_SHARE and self._previous.moved(motion).change(sample) > max(CUT_SHARE, last_step):
            return False
        if not self._settled and not self._stays_in_view(motion):
            self._settle()
        stays = self._stays_in_view(motion)
        self._corners = _moved(self._corners, motion)
        return stays

    def _stays_in_view(self, motion: Floats) -> bool:
        corners = _moved(self._corners, motion)
        inside = ((corners >= 0) & (corners < SAMPLE_SIZE)).all(axis=1)
        return bool(inside.sum() >= LEAST_OVERLAP * len(corners))

    def _settle(self) -> None:
        self._settled = True
        self._candidates.append(self._previous)
        self._reference, self._corners = self._previous, self._previous.corners


def _camera_motion[T](before: Sample[T], after: Sample[T]) -> Floats | None:
    """The affine map (2, 3) that most corners share, by optical flow. None if they are lost."""
    corners = before.corners
    if len(corners) < LEAST_CORNERS:
        return None
    moved, found, error = cv2.calcOpticalFlowPyrLK(
        before.grey, after.grey, corners, corners.copy(), winSize=(11, 11)
    )
    tracked = (found.ravel() == 1) & (error.ravel() < TRACKING_ERROR)
    if tracked.sum() < max(LEAST_CORNERS, LEAST_TRACKED * len(corners)):
        return None
    motion, agree = cv2.estimateAffine2D(corners[tracked], moved[tracked], ransacReprojThreshold=PARALLAX)
    is_shared = motion is not None and agree.sum() >= LEAST_TRACKED * len(corners)
    return np.asarray(motion, np.float32) if is_shared else None


def _moved(points: Floats, motion: Floats) -> Floats:
    return points @ motion[:, :2].T + motion[:, 2]
