"""The rule: a file is an extra if another shows all of it at least as well, and carries all that it does."""

import math
from collections import Counter
from dataclasses import replace
from typing import IO

import numpy as np
from PIL import Image

from resight.contract.duplicates import UNCHECKED, UNDECIDED
from resight.contract.status import Limits
from resight.vision.duplicates import documents, videos
from resight.vision.duplicates.cargo import Header, read_header
from resight.vision.duplicates.coding import Coding, Rendition
from resight.vision.duplicates.likeness import Better, Likeness, likeness
from resight.vision.duplicates.pair import Pair
from resight.vision.duplicates.prediction import rms
from resight.vision.duplicates.verdict import PairVerdict, Progress
from resight.vision.image.colour import displayed
from resight.vision.image.reader import Reader
from resight.vision.image.view import TURNS

MAX_COMPARED_PIXELS = 64_000_000  # of the smaller file. Comparing takes about 20 bytes a pixel.
MAX_ZOOM = 3  # A file over twice this much larger is decoded at a half, a quarter or an eighth.
OPACITY = 0.005  # by which resampling changes the mean of an alpha channel
MAJORITY = 4  # to one, of the pages or frames that show a better file
FROM_CAMERA = {"capture time", "camera data"}
SWATCH = (64, 64)
UNDO_TURNS = TURNS | {6: TURNS[8], 8: TURNS[6]}


def compare(
    one: IO[bytes], other: IO[bytes], limits: Limits, progress: Progress | None = None
) -> PairVerdict | Progress:
    """For a pair that `glance` has passed. Long files take many calls, each given the last result."""
    ours, theirs = _header(one, limits), _header(other, limits)
    if min(math.prod(each.contents.size) for each in (ours, theirs)) > MAX_COMPARED_PIXELS:
        return PairVerdict(differences=[UNCHECKED])
    pair = Pair((one, other), (ours, theirs), limits)
    if ours.contents.duration is None and ours.contents.pages is None:
        mismatch, better = _stills(pair)
        if mismatch:
            return PairVerdict(differences=[mismatch.name], region=mismatch.region)
        return _decided(better, ours, theirs)

    progress = progress or Progress()
    kind = documents if ours.contents.duration is None else videos
    found = kind.compare_part(pair, progress.position)
    if isinstance(found, PairVerdict):
        return found
    votes = Counter(progress.votes) + Counter([found])
    if progress.position + 1 < kind.count_parts(ours.contents):
        return Progress(position=progress.position + 1, votes=votes)
    return _decided(_elected(votes), ours, theirs)


def _header(file: IO[bytes], limits: Limits) -> Header:
    with Reader(file, limits) as reader:
        contents = reader.contents
    return read_header(file, contents, limits)


def _stills(pair: Pair) -> Likeness:
    (one, other), (ours, theirs), limits = pair
    # They are turned the way that the likely copy is stored, so that its compression can be repeated.
    small = min(ours, theirs, key=lambda header: (max(header.contents.size), header.orientation))
    turn = small.orientation

    def rendition(file: IO[bytes], header: Header) -> Rendition:
        longest = max(header.contents.size)
        halvings = min(3, max(0, int(math.log2(longest / max(small.contents.size) / MAX_ZOOM))))
        while math.prod(header.contents.size) >> 2 * halvings > 4 * MAX_COMPARED_PIXELS:
            halvings += 1
        with Reader(file, limits) as reader:
            whole = Rendition(reader.render(longest >> halvings).pixels, header.coding)
        if halvings:
            whole = replace(whole, coding=Coding(lossless=True))  # Reducing it has averaged its noise away.
        return (
            replace(whole, pixels=np.asarray(whole.image.transpose(UNDO_TURNS[turn])))
            if turn in TURNS
            else whole
        )

    first, second = rendition(one, ours), rendition(other, theirs)
    if ours.profile and not theirs.profile:
        second = _with_lost_profile(second, ours.profile, first)
    elif theirs.profile and not ours.profile:
        first = _with_lost_profile(first, theirs.profile, second)
    found = likeness(first, second, pair.heavier)
    if found.mismatch and turn in TURNS:
        upright = np.asarray(Image.fromarray(found.mismatch.excess).transpose(TURNS[turn]))
        return found._replace(mismatch=found.mismatch._replace(excess=upright))
    return found


def _with_lost_profile(plain: Rendition, profile: bytes, tagged: Rendition) -> Rendition:
    """Many programs drop a colour profile and leave the pixels as they were. If so, it is applied here."""
    ours, theirs = (each.image.resize(SWATCH, Image.Resampling.BOX) for each in (plain, tagged))
    as_it_is, restored = (
        rms(np.asarray(each), np.asarray(theirs)) for each in (ours, displayed(ours, profile))
    )
    return (
        replace(plain, pixels=np.asarray(displayed(plain.image, profile))) if restored < as_it_is else plain
    )


def _elected(votes: Counter[str]) -> Better:
    if votes["edited"] * MAJORITY > votes.total():
        return "edited"
    if votes["one"] > MAJORITY * votes["other"]:
        return "one"
    if votes["other"] > MAJORITY * votes["one"]:
        return "other"
    return "equal" if votes["equal"] == votes.total() else "unclear"


def _decided(better: Better, ours: Header, theirs: Header) -> PairVerdict:
    """For files that show the same."""
    if better == "edited":
        return PairVerdict(differences=["sharpness"])
    if max(ours.opacity, theirs.opacity) < 1 and abs(ours.opacity - theirs.opacity) > OPACITY:
        return PairVerdict(differences=["transparency"])
    only_ours = ["detail"] * (better == "one") + ours.beyond(theirs)
    only_theirs = ["detail"] * (better == "other") + theirs.beyond(ours)
    if only_ours and only_theirs:
        return PairVerdict(differences=list(dict.fromkeys(only_ours + only_theirs)))
    # Where the pixels cannot tell which is the copy, only the camera's own tags can.
    if better == "unclear" and FROM_CAMERA.isdisjoint(only_ours + only_theirs):
        return PairVerdict(differences=[UNDECIDED])
    if only_ours or only_theirs:
        return PairVerdict(keeper="one" if only_ours else "other", lacks=only_ours or only_theirs)
    return PairVerdict(keeper="one" if _seniority(ours) <= _seniority(theirs) else "other")


def _seniority(header: Header) -> tuple[bool, bool, int]:
    """Of two files with the same pixels, a lossless one is the conversion, and a smaller one is stripped."""
    format = header.contents.facts.format
    is_lossless = header.coding.lossless or (format == "gif" and header.contents.duration is None)
    return is_lossless, format != "png", -header.file_bytes
