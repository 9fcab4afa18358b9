"""Files whose pictures follow one another in time: videos and animations."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import av
from av.video.reformatter import VideoReformatter

from resight.contract.errors import ResightError
from resight.contract.files import Contents, Cursor, Facts, Place
from resight.contract.status import Limits
from resight.vision.image import ffmpeg
from resight.vision.image.bars import within_bars
from resight.vision.image.picture import Box, Picture, Size
from resight.vision.image.refusals import too_large
from resight.vision.image.shots import SAMPLE_SIZE, Sample, Span
from resight.vision.image.source import Batch, Source
from resight.vision.image.storyboard import storyboard
from resight.vision.image.view import Viewport, scaled, turned, upright

SAMPLE_SECONDS = 0.09  # A video is looked at this often. An animation's frames are all looked at.
SHORTEST_SHOT = 0.45  # seconds. In a video, what looks like quicker cuts is mostly a swinging camera.

# Decoding can only resume at a keyframe, so a batch ends soon after the first one past either of these ...
BATCH_PICTURES = 4
BATCH_PIXELS = 150_000_000  # looked at: about 20 seconds at 720p
MAX_BATCH_PICTURES = 16  # ... or here, if none comes.

# Past this allowance, such as in noise or a strobe light, pictures are spaced out.
FREE_PICTURES = 150
PICTURES_PER_SECOND = 1

COVER_SECONDS = 30  # how far to look for a first frame that is not blank


@dataclass(frozen=True)
class Frame:
    time: float
    pixels: av.VideoFrame
    orientation: int = 1
    aspect: float = 1  # of a pixel
    resumable: bool = False  # Decoding can start here.

    @property
    def stored(self) -> Size:
        """With square pixels."""
        return round(self.pixels.width * self.aspect), self.pixels.height


class Film(Source):
    seekable = False  # An animation is always decoded from its start.

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.lost: list[tuple[float, float]] = []  # The times that `decode` has found damaged.
        self._scaler, self._sampler = VideoReformatter(), VideoReformatter()

    @abstractmethod
    def measure(self) -> tuple[Facts, float, int]:
        """The facts, the seconds and the number of frames."""

    @abstractmethod
    def decode(self, start: float, *, every: bool) -> Iterator[Frame]:
        """From the frame that shows at `start`. Unless `every` is set, some may be left out."""

    def check_frame(self, size: Size) -> None:
        if math.prod(size) > self.limits.max_frame_pixels:
            raise too_large(self.limits, "max_frame_pixels", "pixels in a frame")

    def inspect(self) -> Contents:
        facts, duration, frames = self.measure()
        self._check_time(duration)
        first = self._frame_at(0)
        return Contents(
            size=upright(first.stored, first.orientation), facts=facts, duration=duration, frames=frames
        )

    def sections(self, most: int) -> list[Cursor]:
        return [Cursor(end=self.contents.duration)]

    def render(self, longest: int, place: Place, region: Box | None) -> Picture:
        if place.time is None:
            samples = takewhile(lambda sample: sample.time < COVER_SECONDS, self._samples(0))
            frame = next((sample.frame for sample in samples if not sample.is_blank), None) or self._frame_at(
                0
            )
        elif 0 <= place.time <= (duration := self.contents.duration or 0):
            frame = self._frame_at(place.time)
        else:
            raise ResightError(
                "invalid_request", f"There is no time {place.time:g} s: the file lasts {duration:g} s."
            )
        return self._picture(frame, longest, region)

    def frames(self, longest: int, start: float, end: float) -> Iterator[Picture]:
        for frame in takewhile(lambda frame: frame.time < end, self.decode(start, every=True)):
            if frame.time >= start:
                yield self._picture(frame, longest, None)

    def read(self, longest: int, cursor: Cursor) -> Batch:
        assert cursor.end is not None
        pictures: list[Picture] = []
        span, stop, due, decoded = self._resumed(cursor.still), None, False, 0
        end, self.lost = cursor.end, []
        for sample in self._samples(cursor.position):
            self._check_time(sample.time)
            if sample.time >= cursor.end and not cursor.last:
                break
            end = max(end, sample.time)
            decoded += math.prod(sample.frame.stored)
            due |= sample.frame.resumable and (len(pictures) >= BATCH_PICTURES or decoded > BATCH_PIXELS)
            shortest = self._shortest_span(cursor.pictures + len(pictures), sample.time - cursor.start)
            if span and not span.takes(sample, shortest):
                pictures += self._indexed(span, sample.time, longest)
                span = None
            can_stop = sample.time > cursor.position and (span is None or span.is_still(sample.time))
            if can_stop and (due or len(pictures) >= MAX_BATCH_PICTURES):
                stop = sample.time
                break
            span = span or Span(sample)

        damage = _damage([lost for lost in self.lost if lost[0] < (stop or cursor.end)], stop or cursor.end)
        if stop is not None:
            still = span and Place(time=span.chosen(stop).time, start=span.start)
            update = {"position": stop, "pictures": cursor.pictures + len(pictures), "still": still}
            progress = min(1, (stop - cursor.start) / max(cursor.end - cursor.start, 1))
            return Batch(pictures, cursor.model_copy(update=update), progress, damage)
        if span:
            cut_at = [start for start, until in self.lost if until >= end and start > span.start]
            pictures += self._indexed(span, min([end, *cut_at]), longest)
        if not (pictures or cursor.pictures or cursor.start):  # A blank file still has one picture.
            first = self._picture(self._frame_at(0), longest, None)
            pictures = [replace(first, place=Place(time=0, start=0, end=end))]
        return Batch(pictures, damage=damage)

    def _shortest_span(self, pictures: int, seconds: float) -> float:
        if pictures > FREE_PICTURES + PICTURES_PER_SECOND * seconds:
            return 2 / PICTURES_PER_SECOND
        return SHORTEST_SHOT if self.seekable else 0

    def _check_time(self, seconds: float) -> None:
        if seconds > self.limits.max_video_seconds:
            raise too_large(self.limits, "max_video_seconds", "seconds")

    def _frame_at(self, time: float) -> Frame:
        if frame := next(self.decode(time, every=True), None):
            return frame
        raise ValueError(f"no frame at {time:g} s can be decoded")

    def _resumed(self, still: Place | None) -> Span[Frame] | None:
        if still is None or still.time is None:
            return None
        return Span(self.sample(self._frame_at(still.time), still.time), still.start)

    def _samples(self, start: float) -> Iterator[Sample[Frame]]:
        """A frame that stays for long is never passed over, even just after another."""
        gap = SAMPLE_SECONDS if self.seekable else 0
        last, skipped, resumable = -math.inf, None, False
        for frame in self.decode(start, every=False):
            self.check_frame(frame.stored)
            if skipped and frame.time - skipped.time > 2 * gap:
                yield self.sample(skipped, skipped.time)
            resumable |= frame.resumable
            if frame.time - last > gap:
                last = max(frame.time, start)
                yield self.sample(replace(frame, resumable=resumable), last)
                skipped, resumable = None, False
            else:
                skipped = frame if frame.time > last else None
        if skipped:
            yield self.sample(skipped, skipped.time)

    def sample(self, frame: Frame, time: float) -> Sample[Frame]:
        return Sample(time, ffmpeg.glance(frame.pixels, SAMPLE_SIZE, self._sampler), frame)

    def _indexed(self, span: Span[Frame], end: float, longest: int) -> list[Picture]:
        chosen = span.chosen(end)
        if chosen.is_blank:
            return []
        picture = self._picture(chosen.frame, longest, None)
        if box := within_bars(picture.pixels, picture.size):
            picture = self._picture(chosen.frame, longest, box)
        board = storyboard(turned(pixels, chosen.frame.orientation) for pixels in span.moments)
        return [replace(picture, place=Place(time=chosen.time, start=span.start, end=end), storyboard=board)]

    def _picture(self, frame: Frame, longest: int, region: Box | None) -> Picture:
        view = Viewport(frame.stored, frame.orientation, longest, region)
        image = ffmpeg.image_of(frame.pixels, scaled(frame.stored, view.scale), self._scaler)
        return replace(view.picture(image), place=Place(time=frame.time))


def _damage(lost: list[tuple[float, float]], until: float) -> str | None:
    if not lost:
        return None
    start, end = lost[0][0], min(max(end for _, end in lost), until)
    return f"The file is damaged between {start:.1f} s and {end:.1f} s. Only what can be decoded is indexed."
