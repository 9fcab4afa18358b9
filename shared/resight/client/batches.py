"""The calls that search by many queries."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Unpack

from resight.client.calls import Calls
from resight.client.images import ImageCalls
from resight.client.jobs import Submitted
from resight.client.searches import RankingOptions, request_with
from resight.client.uploads import Part, Picture, Upload, as_upload, parts
from resight.contract.errors import Problem, ResightError
from resight.contract.results import Answer, BatchResult
from resight.contract.searches import MAX_BATCH_HITS, MAX_HITS
from resight.contract.status import Limits, Status
from resight.contract.writes import Refusal

# Larger batches save requests. Smaller ones report progress sooner, and lose less to an interruption.
BATCH_QUERIES = 16
BATCH_BYTES = 64_000_000
SPARE_BATCHES = 2  # in flight beyond what keeps every extraction process busy

Answers = Generator[Answer]


class _Query(NamedTuple):
    name: str
    part: Part | Refusal | None = None  # None where `name` is a stored image's id

    @property
    def size(self) -> int:
        return self.part.size if isinstance(self.part, Part) else 0


class _Batch(NamedTuple):
    queries: list[_Query]
    job: Submitted[BatchResult] | None  # None if every query was refused here

    def answers(self) -> list[Answer]:
        searched = iter(self.job.result().answers if self.job else ())
        return [
            _refused(name, part)
            if isinstance(part, Refusal)
            else next(searched).model_copy(update={"query": name})
            for name, part in self.queries
        ]


class BatchCalls(Calls):
    def submit_batch(
        self,
        pictures: Sequence[Picture] = (),
        *,
        image_ids: Sequence[str] = (),
        source: str | None = None,
        **options: Unpack[RankingOptions],
    ) -> Submitted[BatchResult]:
        """One request, so at most 256 queries. `search_many` and `search_stored` take any number."""
        files = [("image", as_upload(picture)) for picture in pictures]
        request = request_with({**options, "image_id": list(image_ids), "source": source}, files)
        return self._submit(BatchResult, "POST", "batches", **request)

    def search_many(self, pictures: Iterable[Picture], **options: Unpack[RankingOptions]) -> Answers:
        """An answer for each picture, in order. Its `query` is the path, or else the picture's number.

        A query that fails has an `error`, and the others go on.
        """
        status = self._status()
        queries = (_read(picture, number, status.limits) for number, picture in enumerate(pictures))
        return self._answers(queries, None, options, status)

    def search_stored(
        self, source: str, ids: Iterable[str] | None = None, **options: Unpack[RankingOptions]
    ) -> Answers:
        """Like `search_many`, by the images of the collection `source`: all, or those with `ids`."""
        if ids is None:
            ids = (image.id for image in ImageCalls(self._transport, source, self._status).images())
        return self._answers(map(_Query, ids), source, options, self._status())

    def _answers(
        self, queries: Iterable[_Query], source: str | None, options: RankingOptions, status: Status
    ) -> Answers:
        most = min(BATCH_QUERIES, status.limits.max_request_images, MAX_BATCH_HITS // MAX_HITS)
        depth = SPARE_BATCHES + 1 + status.services["extraction"].workers // most
        in_flight: deque[_Batch] = deque()
        try:
            for batch in _batches(queries, most, min(BATCH_BYTES, status.limits.max_request_bytes // 2)):
                in_flight.append(self._send_queries(batch, {**options, "source": source}))
                if len(in_flight) == depth:
                    yield from in_flight[0].answers()
                    in_flight.popleft()
            while in_flight:
                yield from in_flight[0].answers()
                in_flight.popleft()
        finally:
            with suppress(ResightError):  # Nobody will read these answers.
                for _, job in in_flight:
                    if job:
                        job.cancel()

    def _send_queries(self, queries: list[_Query], options: Mapping[str, object]) -> _Batch:
        files = [("image", part.file) for _, part in queries if isinstance(part, Part)]
        ids = [name for name, part in queries if part is None]
        if not (files or ids):
            return _Batch(queries, None)
        request = request_with({**options, "image_id": ids}, files)
        return _Batch(queries, self._submit(BatchResult, "POST", "batches", **request))


def _read(picture: Picture, number: int, limits: Limits) -> _Query:
    (part,) = parts([Upload(picture, str(number))], limits)
    return _Query(os.fspath(picture) if isinstance(picture, str | os.PathLike) else str(number), part)


def _refused(name: str, refusal: Refusal) -> Answer:
    error = Problem(code=refusal.code, message=refusal.message)
    return Answer(query=name, hits=[], searched=0, pending=0, error=error)


def _batches(queries: Iterable[_Query], most: int, most_bytes: int) -> Iterator[list[_Query]]:
    batch: list[_Query] = []
    for query in queries:
        if len(batch) == most or (batch and sum(held.size for held in batch) + query.size > most_bytes):
            yield batch
            batch = []
        batch.append(query)
    if batch:
        yield batch
