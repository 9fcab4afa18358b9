"""Two videos or animations, compared a few seconds at a time: every frame, and the sound."""

import math
from collections.abc import Sequence
from typing import IO

import av
import cv2
import numpy as np

from resight.contract.duplicates import UNCHECKED
from resight.contract.files import Contents, Place
from resight.contract.status import Limits
from resight.vision.arrays import Bytes, Floats
from resight.vision.duplicates.cargo import Header
from resight.vision.duplicates.coding import UNKNOWN_STEP, Rendition
from resight.vision.duplicates.likeness import Better, likeness
from resight.vision.duplicates.pair import Pair
from resight.vision.duplicates.residual import mismatches
from resight.vision.duplicates.verdict import PairVerdict
from resight.vision.image.ffmpeg import open_container
from resight.vision.image.picture import Picture
from resight.vision.image.reader import Reader
from resight.vision.image.refusals import decoding

ANIMATIONS = ("gif", "png", "webp", "avif", "jxl")
PART_SECONDS = 2
MARGIN_SECONDS = 0.1  # by which two containers' clocks may differ
FRAME_SIDE = 480  # Every frame is compared at this size, and one frame of each part at its full size.
MAX_ZOOM = 2  # of the larger video's frame, in that comparison
VIDEO_TOLERANCE = 2  # A video codec's worst cells are this much worse than a still picture's.
SOUND_RATE = 8000
SOUND_BLOCK = SOUND_RATE // 4
SOUND_ERROR = 0.2  # share of a block's energy that compression may change
SILENCE = 0.003  # of full scale


def count_parts(contents: Contents) -> int:
    return max(1, math.ceil((contents.duration or 0) / PART_SECONDS))


def compare_part(pair: Pair, index: int) -> PairVerdict | Better:
    """What differs in one part, or else which file shows it better. Their tracks are noted as cargo."""
    files, headers, limits = pair
    start, end = index * PART_SECONDS, (index + 1) * PART_SECONDS
    sounds = [_sound(file, header, start, end, limits) for file, header in zip(files, headers, strict=True)]
    if not all(map(_sound_alike, *sounds, strict=False)):
        return PairVerdict(differences=["sound"], place=Place(time=start))

    tolerance = (
        1 if all(header.contents.facts.format in ANIMATIONS for header in headers) else VIDEO_TOLERANCE
    )
    smaller = min(max(header.contents.size) for header in headers)
    with Reader(files[0], limits) as one, Reader(files[1], limits) as other:
        ours, theirs = (_frames(reader, min(smaller, FRAME_SIDE), start, end) for reader in (one, other))
        if not (ours and theirs):
            return PairVerdict(differences=[UNCHECKED]) if ours or theirs else "equal"
        pairs = sorted(
            {*_paired(ours, theirs, start, end), *(each[::-1] for each in _paired(theirs, ours, start, end))}
        )
        for our_frame, their_frame in ((ours[mine], theirs[its]) for mine, its in pairs):
            if verdict := _difference(our_frame, their_frame, tolerance):
                return verdict
        if not pairs:
            return "equal"
        mine, its = pairs[0]
        first = Rendition(one.render(MAX_ZOOM * smaller, ours[mine].place).pixels)
        second = Rendition(other.render(MAX_ZOOM * smaller, theirs[its].place).pixels)
    mismatch, better = likeness(first, second, pair.heavier)
    if mismatch and mismatch.excess.max() > tolerance:
        return PairVerdict(differences=["content"], region=mismatch.region, place=ours[mine].place)
    return better


def _frames(reader: Reader, longest: int, start: float, end: float) -> list[Picture]:
    return list(reader.frames(longest, max(0, start - MARGIN_SECONDS), end + MARGIN_SECONDS))


def _paired(
    ours: Sequence[Picture], theirs: Sequence[Picture], start: float, end: float
) -> list[tuple[int, int]]:
    """Each of our frames in the part, with the nearest of theirs."""
    times = np.array([frame.place.time for frame in theirs])
    return [
        (number, int(np.abs(times - time).argmin()))
        for number, frame in enumerate(ours)
        if start <= (time := frame.place.time or 0) < end
    ]


def _difference(ours: Picture, theirs: Picture, tolerance: float) -> PairVerdict | None:
    other: Bytes = np.asarray(cv2.resize(theirs.pixels, ours.pixels.shape[1::-1]), np.uint8)
    if not np.array_equal(ours.pixels, other):
        for found in mismatches(ours.pixels, other, (UNKNOWN_STEP, UNKNOWN_STEP), resized=True):
            if found.excess.max() > tolerance:
                return PairVerdict(differences=["content"], region=found.region, place=ours.place)
    return None


@decoding()
def _sound(file: IO[bytes], header: Header, start: float, end: float, limits: Limits) -> list[Floats]:
    """Each track of a part, in mono, with a margin at both ends."""
    if header.contents.facts.format == "jxl":
        return []
    begin = start - MARGIN_SECONDS
    length = round((end + MARGIN_SECONDS - begin) * SOUND_RATE)
    with open_container(file, limits) as container:
        streams = container.streams.audio
        header.note(
            "sound",
            *(
                (track, channel)
                for track, stream in enumerate(streams)
                for channel in range(stream.cctx.channels)
            ),
        )
        if container.streams.subtitles or len(container.streams.video) > 1:
            header.note_unique("subtitles or other tracks")
        tracks = []
        origin = (container.start_time or 0) / av.time_base
        for stream in streams:
            container.seek(int(max(origin + begin - 1, 0) * av.time_base))
            resampler, samples, first = av.AudioResampler("flt", "mono", SOUND_RATE), [], None
            for frame in container.decode(stream):
                time = (frame.time or 0) - origin
                if time > end + 2 * MARGIN_SECONDS:
                    break
                first = time if first is None else first
                samples += [each.to_ndarray().ravel() for each in resampler.resample(frame)]
            late = round(((begin if first is None else first) - begin) * SOUND_RATE)
            track = np.concatenate([np.zeros(max(late, 0)), *samples, np.zeros(length - min(late, 0))])
            tracks.append(track[max(-late, 0) :][:length].astype(np.float32))
    return tracks


def _sound_alike(ours: Floats, theirs: Floats) -> bool:
    """Encoders delay sound a little, so the best alignment within the margin counts."""
    margin = round(MARGIN_SECONDS * SOUND_RATE)
    ours = ours[margin:-margin]
    lag = int(cv2.matchTemplate(theirs[None], ours[None], cv2.TM_SQDIFF).argmin())
    blocks = np.stack([ours, theirs[lag : lag + len(ours)]]).reshape(2, -1, SOUND_BLOCK)
    error, energy = np.square(blocks[0] - blocks[1]).mean(axis=1), np.square(blocks).mean(axis=(0, 2))
    return bool((error <= SOUND_ERROR * energy + SILENCE**2).all())
