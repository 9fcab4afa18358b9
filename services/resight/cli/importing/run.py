"""An import from start to end. The service's records are its only state, so it can stop anywhere."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from resight.cli.duplicates.roots import remember_roots
from resight.cli.importing.digests import Digests
from resight.cli.importing.estimate import Estimate, further_pictures
from resight.cli.importing.plan import ImportPlan, plan
from resight.cli.importing.scan import rescan, scan
from resight.cli.importing.sheet import Sheet
from resight.cli.importing.source import Folders, ImportSource
from resight.cli.importing.summary import Summary
from resight.cli.output.terminal import bar, remark
from resight.client import Client, CollectionClient, ResightError, Upload
from resight.client.options import CollectionOptions
from resight.client.paths import id_prefixes
from resight.contract import collections
from resight.contract.collections import CollectionSettings
from resight.contract.images import Image, Metadata
from resight.contract.writes import Refusal

LARGE = 200  # From this many pictures on, an import is estimated first and yields to other adds.
UPDATES_IN_FLIGHT = 64
LOOKED_UP = 100  # changed paths whose records are asked for one by one, instead of listing all
POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Import:
    client: Client
    name: str
    settings: CollectionOptions = field(default_factory=lambda: CollectionOptions())
    sheet: Sheet | None = None
    sync: bool = False
    dry_run: bool = False
    force: bool = False
    may_be_empty: bool = False

    @property
    def _collection(self) -> CollectionClient:
        return self.client.collection(self.name)

    def run(self, paths: Sequence[Path], changed: Collection[Path] | None = None) -> Summary:
        """Imports files and folders or, of those, only what lies at the `changed` paths."""
        found = scan(paths) if changed is None else rescan(paths, changed)
        with closing(Digests()) as digests:
            summary = self._run(
                Folders(found, digests), ", ".join(path.resolve().name for path in paths), changed
            )
        if not self.dry_run:
            remember_roots(self.name, paths, found.sizes)
        return summary

    def run_on_bucket(self, address: str) -> Summary:
        from resight.cli.importing.bucket import UserBucket  # Its S3 client takes long to load.

        with closing(Digests()) as digests:
            return self._run(UserBucket(address, digests), address)

    def _run(self, source: ImportSource, title: str, changed: Collection[Path] | None = None) -> Summary:
        existing = next((each for each in self.client.collections() if each.name == self.name), None)
        settings, found = self._settings(existing), source.found
        if not (found.sizes or found.unreadable or self.sync or self.may_be_empty):
            raise ResightError(
                "not_found", "Found no pictures there. Name picture files, or folders with some."
            )
        work = self._plan(source, self._records(changed) if existing else [])
        paths = [send.path for send in work.send.values()]
        further = sum(further_pictures(source, path) for path in paths)
        estimate = Estimate([found.sizes[path] for path in paths], settings, further)
        if estimate.pictures >= LARGE or (self.dry_run and paths):
            self._require_room(estimate)
        summary = Summary(
            collection=self.name,
            dry_run=self.dry_run,
            moved=len(work.superseded),
            updated=len(work.update),
            unchanged=work.unchanged,
            removed=len(work.gone) if self.sync else 0,
            gone=0 if self.sync else len(work.gone),
            skipped=dict(found.skipped.most_common()),
        )
        summary.fail(found.unreadable)
        if self.dry_run:
            for send in work.send.values():
                summary.count(send)
            return summary
        if existing is None or existing.settings != settings:
            self._collection.create(**settings.model_dump(mode="json", exclude_none=True))
        try:
            moved = self._send(source, title, work, summary, bulk=estimate.pictures >= LARGE) if paths else []
            self._update(work.update)
            self._collection.delete(*moved, *work.superseded, *(work.gone if self.sync else []))
        except (KeyboardInterrupt, ResightError) as error:
            if isinstance(error, KeyboardInterrupt) or error.problem.may_pass:
                remark("Stopped early. Run the same command again to go on from here.")
            raise
        return summary

    def _settings(self, existing: collections.Collection | None) -> CollectionSettings:
        current = existing.settings if existing else CollectionSettings()
        changes = [
            f"--{name} {value}" for name, value in self.settings.items() if getattr(current, name) != value
        ]
        if changes and existing and existing.images + existing.pending:
            raise ResightError(
                "conflict",
                f"The collection {self.name} has pictures and other settings. Change them with "
                f"`resight reindex -c {self.name} {' '.join(changes)}`, or add to another with -c.",
            )
        return current.model_copy(update=self.settings)

    def _records(self, changed: Collection[Path] | None) -> list[Image]:
        if self._collection.info().pending:
            # What an interrupted run sent is not listed until it is done, and would be sent again.
            remark("Waiting for pictures that were sent earlier ...")
            while self._collection.info().pending:
                time.sleep(POLL_SECONDS)
        if changed is None or len(changed) > LOOKED_UP:
            return list(self._collection.images())
        prefixes = (prefix.removesuffix("/") for path in changed for prefix in id_prefixes(path))
        return [record for prefix in prefixes for record in self._collection.images(prefix=prefix)]

    def _plan(self, source: ImportSource, records: list[Image]) -> ImportPlan:
        given, checked = self.sheet.metadata(source.found) if self.sheet else {}, count(1)
        with bar("Checking", len(source.found.sizes)) as update:
            work = plan(source, records, given, lambda: update(next(checked)))
        if self.sync:
            source.require_reachable([path for id in work.gone if (path := source.path_of(id))])
        return work

    def _require_room(self, estimate: Estimate) -> None:
        status = self.client.status()
        for line in estimate.describe(status):
            remark(line)
        if not self.force:
            estimate.require_room(status)

    def _send(
        self, source: ImportSource, title: str, work: ImportPlan, summary: Summary, *, bulk: bool
    ) -> list[str]:
        """Returns the old ids of the files that have moved."""
        moved, done = [], 0
        with (
            self._collection.start_import(name=title, total=len(work.send)) as job,
            bar("Adding", len(work.send)) as update,
        ):

            def uploads() -> Iterator[Upload]:
                for id, send in work.send.items():
                    try:
                        yield Upload(source.picture(send.path), id, send.metadata)
                    except ResightError as error:
                        refusal = Refusal(id=id, **dict(error.problem))
                        job.report(failed=[refusal])
                        summary.fail([refusal])

            for result in job.add_in_batches(uploads(), bulk=bulk):
                for send in (work.send[id] for id in result.added):
                    summary.count(send)
                    moved += [send.moved_from] if send.moved_from else []
                summary.fail(result.failed)
                summary.note_partial(result.partial)
                update(done := done + len(result.added) + len(result.failed))
        return moved

    def _update(self, metadata: dict[str, Metadata]) -> None:
        changes = list(metadata.items())
        with bar("Updating", len(changes)) as update:
            for start in range(0, len(changes), UPDATES_IN_FLIGHT):
                some = changes[start : start + UPDATES_IN_FLIGHT]
                for submitted in [self._collection.submit_update(*change) for change in some]:
                    submitted.result()
                update(start + len(some))
