"""An export's images, verified and stored under a new collection's uid."""

import re
import time
from collections.abc import Iterator
from itertools import groupby
from typing import IO, cast

from pydantic import BaseModel, ValidationError

from resight import archive
from resight.archive import ArchiveMember, ArchiveReader, DamagedArchiveError
from resight.contract.writes import Refusal
from resight.gateway import limits
from resight.store import keys
from resight.store.collections import new_collection
from resight.store.documents import Record, StoredCollection
from resight.store.stores import stores

UPLOAD_ID = re.compile(r"[0-9a-f]{16}")
UNKNOWN = "(unknown)"  # in place of an id that was lost with its record
MARK_SECONDS = 1  # between two renewals of the mark that keeps the sweep away


class Restore:
    def __init__(self, name: str, stream: IO[bytes], *, skip_damaged: bool) -> None:
        self._reader = ArchiveReader(stream, skip_bad_headers=skip_damaged)
        self._members, self._skip_damaged = self._reader.members(), skip_damaged
        archived = _parsed(StoredCollection, next(self._members, None), archive.COLLECTION)
        self.collection = new_collection(name, archived.settings).but(plan=archived.plan)
        self.left_out: list[Refusal] = []
        self._records, self._marked = stores().records(self.collection.uid), 0.0
        self._images = 0
        self._cut: DamagedArchiveError | None = None

    def store_images(self) -> None:
        for folder, members in groupby(self._remaining(), lambda member: member.folder):
            self._image(folder, members)
        if self._cut:
            self._refuse(UNKNOWN, self._cut)
        if summary := self._reader.summary:
            if (lost := summary.images - self._images - len(self.left_out)) > 0:
                self._refuse(UNKNOWN, DamagedArchiveError(f"{lost} of its images are missing"))
            self.left_out += summary.left_out

    def _remaining(self) -> Iterator[ArchiveMember]:
        """An archive that breaks off between members is no fault of the image before."""
        try:
            yield from self._members
        except DamagedArchiveError as error:
            self._cut = error

    def _image(self, folder: str, members: Iterator[ArchiveMember]) -> None:
        """Keys are made from the record, never from the archive's paths. The record is stored last."""
        record = None
        try:
            record = _record(next(members))
            if record.kept not in [self._file(record, member) for member in members]:
                raise DamagedArchiveError(f"{folder} lacks its {record.kept}")
        except DamagedArchiveError as error:
            if not (record and record.image):
                self._refuse(UNKNOWN, error)
                return
            self._refuse(record.image.id, error)
            self._records.delete_files(record.digest, record.upload_id)
            return
        # The new journal starts at 1, and all its writes must win over this record.
        stored = record.but(version=(0, 0), replaced="")
        stores().bucket.put(self._records.objects.record(record.digest), stored.encode())
        self._images += 1

    def _file(self, record: Record, member: ArchiveMember) -> str:
        assert record.image
        if not keys.FILE_NAME.fullmatch(member.name):
            raise DamagedArchiveError(f"it holds {member.path!r}")
        objects = self._records.objects
        if time.monotonic() - self._marked > MARK_SECONDS:
            stores().bucket.put(objects.importing, b"")
            self._marked = time.monotonic()
        key = objects.file(record.digest, record.upload_id, member.name)
        stores().bucket.upload(key, cast(IO[bytes], member), member.size)
        member.verify(record.image.sha256 if member.name == "original" else None)
        return member.name

    def _refuse(self, image_id: str, error: DamagedArchiveError) -> None:
        if not self._skip_damaged:
            raise error if image_id == UNKNOWN else DamagedArchiveError(f"for {image_id!r}, {error.cause}")
        self.left_out.append(Refusal(id=image_id, code="damaged", message=f"Skipped: {error.cause}."))


def _record(member: ArchiveMember) -> Record:
    record = _parsed(Record, member, archive.RECORD)
    if record.image is None or not UPLOAD_ID.fullmatch(record.upload_id):
        raise DamagedArchiveError(f"{member.path} names no file")
    limits.check_metadata(record.image.metadata)
    return record


def _parsed[Parsed: BaseModel](kind: type[Parsed], member: ArchiveMember | None, name: str) -> Parsed:
    if member is None or member.name != name:
        raise DamagedArchiveError(f"no {name} comes before {member.path}" if member else "it is empty")
    try:
        return kind.model_validate_json(member.document())
    except ValidationError:
        raise DamagedArchiveError(f"{member.path} cannot be read") from None
