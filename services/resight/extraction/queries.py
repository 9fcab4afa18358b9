"""The steps that read a query's file and describe its pictures, a few at a time."""

import math
from dataclasses import replace
from itertools import product

from resight.config import settings
from resight.contract.collections import CollectionSettings
from resight.contract.errors import ResightError
from resight.contract.files import Contents, Cursor
from resight.contract.methods import METHODS, Method
from resight.contract.results import Preview
from resight.extraction.appearance import describe_text
from resight.extraction.leaders import embed_leaders
from resight.extraction.local import THUMBNAIL_SIDE, working_size
from resight.extraction.models.readiness import awaited
from resight.extraction.parts import describe, describe_query, late_parts
from resight.extraction.pictures import open_stored, reduced
from resight.extraction.previews import PreviewReader
from resight.jobs.engine.board import Claim
from resight.jobs.engine.step import Next, Outcome
from resight.jobs.engine.worker import Worker
from resight.jobs.pauses import with_pauses
from resight.jobs.queries import offered, save_query
from resight.jobs.steps.common import StoredFile
from resight.jobs.steps.leaders import EmbedLeaders
from resight.jobs.steps.queries import (
    Compare,
    ExtractPair,
    ExtractQuery,
    Rank,
    Reading,
    RenderPreview,
    Side,
)
from resight.store import keys
from resight.store.pictures import StoredPicture
from resight.store.scratch import scratch
from resight.vision.arrays import Descriptors
from resight.vision.image.decode import encode_jpeg
from resight.vision.image.picture import Picture
from resight.vision.image.reader import Reader
from resight.vision.image.source import Batch

PREVIEW_QUALITY = 85
RUNNING = 0.99  # the most progress that a job shows before it ends
SECONDS_A_PICTURE = 2  # of an ordinary video, to estimate the work of a comparison


def handle_steps(worker: Worker) -> None:
    worker.handle(ExtractQuery, extract_query)
    worker.handle(EmbedLeaders, embed_leaders)
    worker.handle(ExtractPair, extract_pair)
    worker.handle(RenderPreview, render_preview)


def extract_query(step: ExtractQuery, claim: Claim) -> Next:
    method, text = METHODS[str(step.search.method)], step.search.text
    kinds = [_kind(target.plan.settings) for target in step.targets]
    for kind in kinds:
        if wait := awaited(kind, method.parts + method.late, words=bool(text)):
            return wait
    batch = Batch([])
    if step.query:
        with open_stored(step.query) as reader:
            longest = max(_working_size(kind, method) for kind in kinds)
            batch = _read(reader, step.query, longest, step.reading.cursor, tiles=method.mode == "match")
    extracted = [_key(claim, step.round, kinds.index(kind)) for kind in kinds]
    for key, kind in dict(zip(extracted, kinds, strict=True)).items():
        words = describe_text(text, kind) if text else {}
        pictures = [
            words | _described(picture, kind, method, eager=step.eager)
            for picture in with_pauses(batch.pictures)
        ]
        save_query(key, pictures if step.query else [words])
    # The last round has been ranked. A round that starts over has stored its descriptors under the same keys.
    scratch().delete([key for key in step.extracted if key not in extracted])
    reading = _reading(batch, step.reading)
    return Rank(
        **dict(step) | {"extracted": extracted, "reading": reading, "progress": RUNNING * batch.progress}
    )


def extract_pair(step: ExtractPair, claim: Claim) -> Next:
    kind, method = step.settings, METHODS["verified"]
    if wait := awaited(kind):
        return wait
    if step.round == 0:
        _check_pairs(_estimate(step.ours.file) * _estimate(step.theirs.file))
    our_batch = _next_batch(step.ours, _working_size(kind, method))
    their_batch = _next_batch(step.theirs, working_size(kind, query=False))
    ours, theirs, fresh = step.ours, step.theirs, [_key(claim, step.round, side) for side in range(2)]
    if our_batch:
        save_query(
            fresh[0], [_described(each, kind, method, eager=True) for each in with_pauses(our_batch.pictures)]
        )
        ours = _advanced(ours, our_batch, fresh[0], other=step.theirs)
    if their_batch:
        save_query(fresh[1], [describe(each, kind) for each in with_pauses(their_batch.pictures)])
        theirs = _advanced(theirs, their_batch, fresh[1], other=step.ours)
    due = [pair for pair in product(ours.kept, theirs.kept) if not set(pair).isdisjoint(fresh)]
    progress = RUNNING * math.prod(side.reading.progress for side in (ours, theirs) if side.reading)
    return Compare(**dict(step) | {"ours": ours, "theirs": theirs, "due": due, "progress": progress})


def render_preview(step: RenderPreview, _: Claim) -> Next:
    with open_stored(step.query) as reader:
        picture, contents = reader.render(step.side, step.query.place), reader.contents
    scratch().put(step.key, encode_jpeg(picture.pixels, PREVIEW_QUALITY))
    width, height = picture.size
    return Outcome.of(
        Preview(width=width, height=height, pages=contents.pages, duration=contents.duration, jpeg="")
    )


def _read(
    reader: Reader | PreviewReader, query: StoredFile, longest: int, cursor: Cursor | None, *, tiles: bool
) -> Batch:
    """Tiles find the parts of a page. Only `match` asks for parts."""
    if query.place or query.region or not (tiles or cursor or _has_places(reader.contents)):
        return Batch([reader.render(longest, query.place, query.region)])
    batch = reader.read(longest, cursor)
    pictures = [picture for picture in batch.pictures if tiles or not picture.tile]
    if pictures and pictures[0].tile:  # Ranking judges a tile together with its page.
        pictures.insert(0, reader.render(longest, pictures[0].place))
    return replace(batch, pictures=pictures)


def _next_batch(side: Side, longest: int) -> Batch | None:
    if side.is_read:
        return None
    with open_stored(side.file) as reader:
        return _read(reader, side.file, longest, side.reading.cursor if side.reading else None, tiles=True)


def _advanced(side: Side, batch: Batch, key: str, other: Side) -> Side:
    reading, kept = _reading(batch, side.reading), side.kept
    if other.is_read:  # This side's earlier pictures have met all of the other's.
        scratch().delete(list(kept))
        kept = {}
    return Side(file=side.file, reading=reading, kept=kept | {key: reading.pictures})


def _has_places(contents: Contents) -> bool:
    return contents.pages is not None or contents.duration is not None


def _reading(batch: Batch, before: Reading | None) -> Reading:
    pictures = [
        StoredPicture(serial=0, place=picture.place, size=picture.size, box=picture.box, tile=picture.tile)
        for picture in batch.pictures
    ]
    before = before or Reading()
    return Reading(
        pictures=pictures,
        start=before.cursor,
        cursor=batch.cursor,
        progress=batch.progress,
        damage=before.damage or batch.damage,
    )


def _described(picture: Picture, kind: CollectionSettings, method: Method, *, eager: bool) -> Descriptors:
    picture = reduced(picture, _working_size(kind, method))
    described, late = describe_query(picture, kind, method.parts), late_parts(picture, kind, method.late)
    return described | ({name: part.make() for name, part in late.items()} if eager else offered(late))


def _working_size(kind: CollectionSettings, method: Method) -> int:
    return THUMBNAIL_SIDE if method.mode == "sketch" else working_size(kind, query=True)


def _kind(chosen: CollectionSettings) -> CollectionSettings:
    """The settings that extraction depends on. Collections that agree in them share descriptors."""
    return CollectionSettings(model=chosen.model, detail=chosen.detail)


def _key(claim: Claim, round: int, number: int) -> str:
    return keys.query(claim.job_id, f"descriptors-{claim.part}-{round}-{number}")


def _estimate(query: StoredFile) -> int:
    """About how many pictures a file gives."""
    if query.place or query.region:
        return 1
    with open_stored(query) as reader:
        contents = reader.contents
    return contents.pages or 1 + int((contents.duration or 0) / SECONDS_A_PICTURE)


def _check_pairs(pairs: int) -> None:
    if pairs > (limit := settings().max_compared_pairs):
        raise ResightError(
            "too_large",
            f"These files have about {pairs:,} pairs of pages or frames, which is past max_compared_pairs "
            f"({limit:,}). Add one to a collection, and search it with the other.",
        )
