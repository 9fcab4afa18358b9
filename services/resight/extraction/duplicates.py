"""The step of the duplicates job that compares files."""

import time
from contextlib import suppress
from functools import partial
from typing import IO, NoReturn

import numpy as np
from cachetools import LRUCache

from resight.config import settings
from resight.contract.duplicates import UNCHECKED, DuplicatesResult, is_off_limits
from resight.contract.errors import ResightError
from resight.contract.files import Place
from resight.contract.images import Image
from resight.jobs.duplicates import Cluster, load_clusters, numbered_mirror
from resight.jobs.engine.board import Claim, board
from resight.jobs.engine.step import Next, Outcome
from resight.jobs.engine.worker import Worker
from resight.jobs.steps.duplicates import SortClusters
from resight.store import keys
from resight.store.documents import Record, StoredCollection
from resight.store.duplicates import ClusterResult, Member, Named, StoredPair, Verdicts
from resight.store.stores import stores
from resight.store.thumbnails import thumbnail
from resight.vision.arrays import Floats
from resight.vision.duplicates.clusters import MAX_CLUSTER
from resight.vision.duplicates.compare import compare
from resight.vision.duplicates.glance import glance
from resight.vision.duplicates.keepers import sort_out
from resight.vision.duplicates.signature import MINIATURE_WIDTH, miniature, vectors
from resight.vision.duplicates.verdict import PairVerdict, Progress

STEP_SECONDS = 0.1  # A search may have to wait this long, and for one comparison.
FILE_FAULTS = ("not_found", "unreadable_image", "too_large")  # They harm one file, and not the job.

_miniatures: LRUCache[str, Floats] = LRUCache(2 * MAX_CLUSTER)


class OutOfTimeError(Exception):
    """The step ends here. The next one sorts the cluster anew, from the verdicts that are stored."""


def handle_steps(worker: Worker) -> None:
    worker.handle(SortClusters, sort_clusters)


def sort_clusters(step: SortClusters, claim: Claim) -> Next:
    mirror, clusters = numbered_mirror(step), load_clusters(step.work)
    judge, done = _Judge(stores().collections.get(step.name, step.uid)), step.done
    deadline = time.monotonic() + STEP_SECONDS
    with suppress(OutOfTimeError):
        while done < len(clusters) and (done == step.done or time.monotonic() < deadline):
            result = _sorted(clusters[done], mirror.records(clusters[done].slots), judge)
            if result.groups or result.near:
                board().note(claim, [result.model_dump_json(exclude_defaults=True)])
            done += 1
    compared = step.compared + judge.compared
    if done == len(clusters):
        return Outcome.of(DuplicatesResult(groups=0, examined=0, compared=compared))
    return step.but(done=done, compared=compared, progress=done / len(clusters))


def _sorted(cluster: Cluster, found: list[Record | None], judge: _Judge) -> ClusterResult:
    images = {
        row: record.image
        for row, record in enumerate(found)
        if record and record.image and not is_off_limits(record.image.id)
    }
    records = {record.image.id: record for record in found if record and record.image}

    def named(image: Image) -> Named:
        return Named(digest=records[image.id].digest, upload_id=records[image.id].upload_id)

    # Each step sorts the cluster anew, so a large one gets longer steps.
    judge.allowance = STEP_SECONDS * (1 + len(images) / 64)
    signatures = vectors(cluster.signatures[[*images]])
    result = sort_out(
        [*images.values()],
        signatures,
        partial(judge, records),
        lambda image: judge.miniature(records[image.id]),
    )
    groups = [
        [
            Member(**dict(named(image)), score=round(score, 4), content=content, covered_by=covered_by)
            for image, content, score, covered_by in group
        ]
        for group in result.groups
    ]
    near = [StoredPair(one=named(one), other=named(other), verdict=why) for one, other, why in result.near]
    return ClusterResult(number=cluster.number, groups=groups, near=near)


class _Judge:
    """Compares stored files, each pair once, until the step's time is spent."""

    def __init__(self, collection: StoredCollection) -> None:
        self.compared = 0
        self.allowance = STEP_SECONDS
        self._collection = collection
        self._verdicts = Verdicts(stores().redis, collection.uid)
        self._seconds = 0.0
        self._thumbnails: dict[str, bytes | None] = {}

    def __call__(self, records: dict[str, Record], one: Image, other: Image) -> PairVerdict:
        finding = self._verdicts.get(one, other)
        while not isinstance(finding, PairVerdict):
            if self._seconds > self.allowance:
                raise OutOfTimeError
            began = time.monotonic()
            try:
                finding = self._compared(records[one.id], records[other.id], finding)
            except (ResightError, MemoryError) as error:
                if isinstance(error, ResightError) and error.code not in FILE_FAULTS:
                    raise
                return PairVerdict(differences=[UNCHECKED])  # Not stored: a later job may fare better.
            self._verdicts.put(one, other, finding)
            self._seconds += time.monotonic() - began
            self.compared += isinstance(finding, PairVerdict)
        return finding

    def miniature(self, record: Record) -> Floats:
        if record.upload_id not in _miniatures:
            try:
                _miniatures[record.upload_id] = miniature(self._thumbnail(record))
            except ResightError as error:
                if error.code not in FILE_FAULTS:
                    raise
                return np.zeros(MINIATURE_WIDTH, np.float32)
        return _miniatures[record.upload_id]

    def _compared(self, one: Record, other: Record, progress: Progress | None) -> PairVerdict | Progress:
        assert one.image and other.image
        if progress is None:
            if verdict := glance(one.image, other.image, self._thumbnail(one), self._thumbnail(other)):
                return verdict
            if one.preview or other.preview:
                return PairVerdict(differences=[UNCHECKED])
        with self._original(one) as ours, self._original(other) as theirs:
            return compare(ours, theirs, settings(), progress)

    def _thumbnail(self, record: Record) -> bytes:
        if record.upload_id not in self._thumbnails:
            self._thumbnails[record.upload_id] = thumbnail(stores().bucket, self._collection, record, Place())
        return self._thumbnails[record.upload_id] or _gone()

    def _original(self, record: Record) -> IO[bytes]:
        key = keys.Objects(self._collection.uid).file(record.digest, record.upload_id, "original")
        return stores().bucket.open(key) or _gone()


def _gone() -> NoReturn:
    raise ResightError("not_found", "The file was deleted or replaced meanwhile.")
