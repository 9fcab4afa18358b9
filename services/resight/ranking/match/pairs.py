"""The verdict on one pair of pictures, and how it reads in the terms of the API."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from resight.contract.matches import Match, Point
from resight.vision.verify.alignment import Alignment, best_fit, frame_on_frame
from resight.vision.verify.evidence import Evidence, examine, glance, with_marks
from resight.vision.verify.geometry import Shape, inverse, moved
from resight.vision.verify.overlap import Overlap
from resight.vision.verify.subject import Subject, View
from resight.vision.verify.verdict import Verdict

RETRY_GAIN = 1.15  # of the support that the pair had, before it is examined again in another view
SURE_SUPPORT = 10  # An alignment with this much cannot be bettered by laying frame on frame.
LEAST_SUPPORT = 0.25  # Less is chance, whatever else speaks for the pair.
FRAME_SUPPORT, FEW_FEATURES = 0.5, 150  # Frame on frame counts for so much, and is always tried with so few.


class Judge(Protocol):
    def at_a_glance(self, evidence: Evidence) -> Verdict | None: ...

    def may_be_related(self, examined: Evidence) -> bool: ...

    def __call__(self, evidence: Evidence, context: Callable[[], dict[str, float]]) -> Verdict: ...


class Pair(NamedTuple):
    verdict: Verdict = Verdict(0)
    alignment: Alignment | None = None
    match: Match | None = None
    support: float = 0  # the most that any view has had


def verify(
    ours: Subject,
    views: Iterable[View],
    theirs: Subject,
    judge: Judge,
    context: Callable[[], dict[str, float]],
    is_worth_a_look: Callable[[float], bool] = lambda _support: True,
    earlier: Pair | None = None,
) -> Pair:
    """The pair's best verdict in these views, unless `earlier` is better."""
    best = earlier or Pair()
    fit = best_fit(views, theirs)

    def alignments() -> Iterator[Alignment | None]:
        if fit.support >= max(LEAST_SUPPORT, RETRY_GAIN * best.support) and is_worth_a_look(fit.support):
            yield fit.alignment()
        is_open = earlier is None and fit.support < SURE_SUPPORT and best.verdict.kind != "copy"
        if is_open and (len(ours.view.features.frames) < FEW_FEATURES or is_worth_a_look(FRAME_SUPPORT)):
            yield frame_on_frame(ours, theirs)

    for alignment in alignments():
        if alignment and (overlap := Overlap.of(ours, theirs, alignment)):
            evidence = glance(overlap)
            if not (verdict := judge.at_a_glance(evidence)):
                evidence = examine(evidence)
                evidence = with_marks(evidence) if judge.may_be_related(evidence) else evidence
                verdict = judge(evidence, context)
            if verdict.rank > best.verdict.rank:
                best = Pair(verdict, evidence.overlap.alignment, _match(verdict, evidence), best.support)
    return best._replace(support=max(fit.support, best.support))


def _match(verdict: Verdict, evidence: Evidence) -> Match | None:
    if verdict.kind is None:
        return None
    overlap = evidence.overlap
    ours, theirs, alignment = overlap.ours, overlap.theirs, overlap.alignment
    transform = theirs.to_pixels @ alignment.matrix @ inverse(ours.to_pixels)
    differences = evidence.differences if verdict.kind == "variant" else []
    return Match(
        kind=verdict.kind,
        inliers=len(alignment.ours),
        mirrored=alignment.mirrored,
        transform=(transform / (abs(transform[2, 2]) or 1)).tolist(),
        query_outline=in_pixels(overlap.our_outline, ours),
        hit_outline=in_pixels(overlap.their_outline, theirs),
        query_coverage=round(overlap.coverages[0], 4),
        hit_coverage=round(overlap.coverages[1], 4),
        differences=[in_pixels(polygon, theirs) for polygon in differences],
    )


def in_pixels(points: Shape, subject: Subject) -> list[Point]:
    """In pixels of the original. Adding zero turns -0.0 into 0.0."""
    inside = points.clip(0, subject.frame)
    return [(x, y) for x, y in (moved(inside, subject.to_pixels).round(2) + 0).tolist()]
