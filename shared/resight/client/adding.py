"""The calls that add images: one request, or any number of them as an import."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from itertools import chain, islice
from typing import Self, TypedDict, Unpack

from resight.client.calls import Calls
from resight.client.jobs import Submitted
from resight.client.transport import Transport
from resight.client.uploads import Part, Uploads, batches, each, parts
from resight.contract.errors import ResightError
from resight.contract.imports import REFUSALS_A_REPORT, ImportReport, ImportResult
from resight.contract.jobs import Job
from resight.contract.status import Status
from resight.contract.writes import AddResult, Refusal

SPARE_BATCHES = 3  # In flight beyond one for each extraction process, so that none of them idles.

Batches = Iterable[list[Part] | Refusal]


class AddOptions(TypedDict, total=False):
    bulk: bool  # Yield to other adds.
    replace: bool  # False: an id that has other bytes fails as `conflict`.
    skip_stored: bool  # Leave out files whose bytes are stored under any id.


class AddCalls(Calls):
    def submit_add(self, pictures: Uploads, **options: Unpack[AddOptions]) -> Submitted[AddResult]:
        """One request, so at most 256 pictures. `add` takes any number."""
        batch = []
        for part in parts(each(pictures), self._status().limits):
            if isinstance(part, Refusal):
                raise ResightError(part.code, f"{part.id}: {part.message}")
            batch.append(part)
        return _submit(self._transport, self._path, batch, dict(options))

    def add(self, pictures: Uploads, **options: Unpack[AddOptions]) -> AddResult:
        """Adds one picture or many. A bad one is listed in `failed`."""
        total = AddResult(added=[], failed=[])
        for result in self.add_in_batches(pictures, **options):
            for name, items in result:
                getattr(total, name).extend(items)
        return total

    def add_in_batches(self, pictures: Uploads, **options: Unpack[AddOptions]) -> Iterator[AddResult]:
        """Like `add`, but yields each batch's result as it becomes searchable. Several make an import."""
        status, pictures = self._status(), each(pictures)
        later = batches(parts(pictures, status.limits), status.limits)
        first = list(islice(later, 2))
        if len(first) < 2:
            yield from _results(
                first, lambda b: _submit(self._transport, self._path, b, dict(options)), status
            )
            return
        with self.start_import(total=len(pictures) if isinstance(pictures, Sized) else None) as run:
            yield from run.send(chain(first, later), status, options)

    def start_import(self, name: str = "", total: int | None = None, *, create: bool = True) -> ImportRun:
        """Use it in a `with` block, whose end says that no more pictures will come."""
        body = {"name": name[-1000:], "total": total, "create": create}
        job = self._transport.call(Job, "POST", f"{self._path}/imports", json=body)
        return ImportRun(self._transport, job, self._path, self._status)


class ImportRun(Submitted[ImportResult]):
    """An import's job, and the calls of its sender."""

    def __init__(self, transport: Transport, job: Job, path: str, status: Callable[[], Status]) -> None:
        super().__init__(transport, job, ImportResult)
        self._path = path
        self._status = status

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Batches that were accepted go on, even after an error. `cancel` stops them."""
        if error is None:
            self._report(ImportReport(finished=True))
        elif not (isinstance(error, ResightError) and error.code == "unreachable"):
            with suppress(ResightError):
                self._report(ImportReport(finished=True))

    def add_in_batches(self, pictures: Uploads, **options: Unpack[AddOptions]) -> Iterator[AddResult]:
        """After a cancel, it yields what was done and then raises `cancelled`."""
        status = self._status()
        return self.send(batches(parts(each(pictures), status.limits), status.limits), status, options)

    def send(self, items: Batches, status: Status, options: AddOptions) -> Iterator[AddResult]:
        def reported() -> Iterator[list[Part] | Refusal]:
            for item in items:
                if isinstance(item, Refusal):
                    self.report(failed=[item])
                yield item

        fields = {**options, "import_id": self.id}
        return _results(reported(), lambda batch: _submit(self._transport, self._path, batch, fields), status)

    def report(
        self, *, total: int | None = None, skipped: int | None = None, failed: Sequence[Refusal] = ()
    ) -> None:
        """Says what will not be sent: how many files in all need no sending, and more that cannot be."""
        for start in range(0, max(len(failed), 1), REFUSALS_A_REPORT):
            some = list(failed[start : start + REFUSALS_A_REPORT])
            self._report(ImportReport(total=total, skipped=skipped, failed=some))

    def _report(self, report: ImportReport) -> None:
        self.job = self._transport.call(
            Job, "PATCH", f"/v1/imports/{self.id}", json=report.model_dump(), harmless=not report.failed
        )


def _submit(
    transport: Transport, path: str, batch: list[Part], fields: dict[str, object]
) -> Submitted[AddResult]:
    data = {"id": [part.id for part in batch], "metadata": [part.metadata for part in batch], **fields}
    files = [("image", part.file) for part in batch]
    size = sum(part.size for part in batch)
    return Submitted.by(transport, AddResult, "POST", f"{path}/images", data=data, files=files, size=size)


def _results(
    items: Batches, submit: Callable[[list[Part]], Submitted[AddResult]], status: Status
) -> Iterator[AddResult]:
    in_flight: deque[Submitted[AddResult]] = deque()
    try:
        for item in items:
            if isinstance(item, Refusal):
                yield AddResult(added=[], failed=[item])
                continue
            in_flight.append(submit(item))
            if len(in_flight) >= status.services["extraction"].workers + SPARE_BATCHES:
                yield in_flight[0].result()
                in_flight.popleft()
        while in_flight:
            yield in_flight[0].result()
            in_flight.popleft()
    except ResightError as error:
        if error.code == "cancelled":  # Images that were done stay, so the caller must hear of them.
            ended = (submitted.wait() for submitted in in_flight)
            yield from (AddResult.model_validate(job.result) for job in ended if job.result)
        raise
