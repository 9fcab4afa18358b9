"""Videos, and animated GIF, PNG, WebP and AVIF, decoded by FFmpeg."""

import struct
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO

import av
from av.stream import Disposition

from resight.contract.files import Cursor, Facts
from resight.contract.status import Limits
from resight.vision.image import facts
from resight.vision.image.ffmpeg import open_container
from resight.vision.image.film import Film, Frame
from resight.vision.image.refusals import unreadable
from resight.vision.image.shots import STILL_SHARE, Sample
from resight.vision.image.source import split

FORMATS = {"matroska": "mkv", "mpegts": "mts", "asf": "wmv", "ogg": "ogv", "apng": "png", "webp_anim": "webp"}
ANIMATIONS = ("gif", "png", "webp", "avif")
# EXIF's orientation for the signs of the first four terms of a display matrix.
ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
SECTION_SECONDS = 60
SMOOTH_RATE = 20  # From this many frames a second, those that no other depends on need no decoding.
REWINDS = (0, 2, 8, 32)  # Seconds. In a file without an index, a seek may land after its target.
END_TOLERANCE = 1.0  # seconds by which a whole file may end before its header says
THREADS = 2


class Video(Film):
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        super().__init__(limits)
        self._file = file
        self._open()
        self._format = self._format_name()
        self.seekable = self._format not in ANIMATIONS
        self._origin = (self._container.start_time or 0) / av.time_base
        self._reached = 0.0  # the end of the latest packet of any stream

    def measure(self) -> tuple[Facts, float, int]:
        found = facts.from_video(self._format, self._stream.metadata | self._container.metadata)
        duration, frames = self._declared(), self._stream.frames
        if not duration:  # Recordings from browsers have none, and nor do most animations.
            self._seek(0)
            frames = sum(packet.size > 0 for packet in self._packets())
            duration = self._reached
        return (
            found,
            round(duration, 3),
            frames or max(1, round(duration * float(self._stream.guessed_rate or 0))),
        )

    def sections(self, most: int) -> list[Cursor]:
        """A section that starts as the one before it does is joined to it, so a still shot stays whole."""
        sections = split(self.contents.duration or 0, SECTION_SECONDS, most if self.seekable else 1)
        if len(sections) == 1:
            return sections
        joined, samples = sections[:1], [self._keyframe_before(section.start) for section in sections]
        for section, (before, after) in zip(sections[1:], pairwise(samples), strict=True):
            if before and after and before.change(after) <= STILL_SHARE:
                joined[-1] = joined[-1].model_copy(update={"end": section.end, "last": section.last})
            else:
                joined.append(section)
        return joined

    def decode(self, start: float, *, every: bool) -> Iterator[Frame]:
        for rewind in REWINDS:
            target = start - rewind if self.seekable else 0
            self._seek(target)
            frames = self._decoded(start, every)
            shown = next(frames, None)
            if target <= 0 or (shown and shown.time <= start):
                break
        for frame in frames:
            if shown and frame.time > start:
                yield from chain((shown, frame), frames)
                break
            shown = frame
        else:
            if shown and (start < self._reached or not self._ended_early()):
                yield shown
        if self._ended_early():
            self.lost.append((max(self._reached, start), self._declared()))

    def close(self) -> None:
        self._container.close()

    def _open(self) -> None:
        self._container, self._fresh = open_container(self._file, self.limits), True
        covers = Disposition.attached_pic | Disposition.timed_thumbnails
        streams = [stream for stream in self._container.streams.video if not stream.disposition & covers]
        if not streams:
            raise unreadable("The file holds no video. Send one with pictures in it.")
        self._stream = max(
            streams, key=lambda stream: (stream.frames != 1, Disposition.default in stream.disposition)
        )
        if (codec := self._stream.cctx) is None:
            raise unreadable("The video's codec is not supported. Convert it to H.264, HEVC, VP9 or AV1.")
        self.check_frame((codec.width, codec.height))
        codec.thread_type, codec.thread_count = "AUTO", THREADS
        self._codec = codec

    def _format_name(self) -> str:
        name = self._container.format.name.partition(",")[0]
        if name == "mov":
            brand = self._container.metadata.get("major_brand", "qt").strip()
            return {"qt": "mov", "avis": "avif"}.get(brand, "mp4")
        self._file.seek(0)
        is_webm = name == "matroska" and b"webm" in self._file.read(64)
        return "webm" if is_webm else FORMATS.get(name, name)

    def _declared(self) -> float:
        """The seconds that the header gives, or 0."""
        if self._format == "avi" and self._stream.frames:  # FFmpeg shortens that of a truncated file.
            return float(self._stream.frames * self._stream.time_base)
        is_guess = self._container.duration_estimation_method == "bitrate"
        return 0 if is_guess else (self._container.duration or 0) / av.time_base

    def _keyframe_before(self, time: float) -> Sample[Frame] | None:
        self._seek(time)
        frame = next(self._decoded(time, every=True), None)
        return self.sample(frame, frame.time) if frame else None

    def _ended_early(self) -> bool:
        return self._reached < self._declared() - END_TOLERANCE

    def _seek(self, time: float) -> None:
        if time > 0:
            try:
                self._container.seek(int((time + self._origin) / self._stream.time_base), stream=self._stream)
            except av.FFmpegError:  # It has no index, or ends before that time.
                time = 0
        if time <= 0 and not self._fresh:
            self._container.close()
            self._open()
        self._fresh, self._reached = False, 0.0

    def _packets(self) -> Iterator[av.Packet[av.VideoStream]]:
        """The video's packets, up to the end or to damage that hides the rest."""
        try:
            for packet in self._container.demux():
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = float((stamp + (packet.duration or 0)) * packet.time_base) - self._origin
                    self._reached = max(self._reached, end)
                if packet.stream is self._stream and packet.size:
                    yield packet  # type: ignore[misc]
        except av.FFmpegError:
            self.lost.append((self._reached, max(self._reached, self._declared())))

    def _decoded(self, start: float, every: bool) -> Iterator[Frame]:
        rate = float(self._stream.average_rate or 0)
        self._codec.skip_frame = (
            "NONREF" if self.seekable and rate >= SMOOTH_RATE and not every else "DEFAULT"
        )
        aspect, time = float(self._stream.sample_aspect_ratio or 1), 0.0
        orientation = None
        for packet in chain(self._packets(), [None]):
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                frames = []
                if self._reached >= start:
                    self.lost.append((max(time, start), self._reached))
            for frame in frames:
                stamp = frame.dts if frame.pts is None else frame.pts
                time = (
                    time + 1 / (rate or 25)
                    if stamp is None
                    else float(stamp * self._stream.time_base) - self._origin
                )
                orientation = orientation or _orientation(frame)
                if frame.is_corrupt and time >= start:
                    self.lost.append((time, time))
                yield Frame(
                    round(max(time, 0), 3), frame, orientation, aspect, self.seekable and frame.key_frame
                )


def _orientation(frame: av.VideoFrame) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    a, b, c, d = ((term > 0) - (term < 0) for term in (a, b, c, d))
    return ORIENTATIONS.get((a, b, c, d), 1)
