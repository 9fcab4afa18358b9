"""Collections' documents. The object store holds each one and a spare; Redis holds a short-lived copy.

A deleted document leaves a tombstone for a while. MinIO ignores `If-Match` on a missing key, so without
one, a change that raced with the delete would bring the collection back.
"""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import structlog
from pydantic import BaseModel, TypeAdapter, ValidationError
from redis import Redis

from resight.contract.collections import CollectionSettings
from resight.contract.errors import ResightError
from resight.store import keys
from resight.store.bucket import Bucket, attempts
from resight.store.documents import IndexPlan, StoredCollection
from resight.store.redis import Argument, Library
from resight.store.s3 import StoreError

LIBRARY = Library(Path(__file__).with_suffix(".lua"))
LOCK_SECONDS = 10  # how long a writer that dies keeps others waiting
LOCK_POLL_SECONDS = 0.01

log = structlog.get_logger()


class Tombstone(BaseModel):
    deleted: str  # the collection's uid, if it could be read


Content = StoredCollection | Tombstone
CONTENT: TypeAdapter[Content] = TypeAdapter(Content)


class Stored(NamedTuple):
    content: Content | None
    etag: str | None


def new_collection(name: str, settings: CollectionSettings) -> StoredCollection:
    return StoredCollection(name=name, uid=secrets.token_hex(8), plan=IndexPlan(settings=settings))


class Collections:
    def __init__(self, bucket: Bucket, redis: Redis) -> None:
        self._bucket, self._redis = bucket, redis
        self._surveyed: dict[str, Stored] = {}

    def find(self, name: str) -> StoredCollection | None:
        ticket = f"ticket-{secrets.token_hex(8)}"
        if copy := self._call("read", name, ticket):
            return _parsed(copy)
        found = self._read(name).content
        if not isinstance(found, StoredCollection):
            return None
        self._call("leave", name, ticket, found.encode())
        return found

    def get(self, name: str, uid: str | None = None) -> StoredCollection:
        """With `uid`, a later collection of the same name does not count."""
        return _required(self.find(name), name, uid)

    def all(self) -> list[StoredCollection]:
        """Every collection whose document can be read. Unless one has changed, it takes one call."""
        return [found for found in self._survey().values() if isinstance(found, StoredCollection)]

    def is_abandoned(self, uid: str) -> bool:
        """Whether no collection owns this data. While a document is unreadable, that takes a tombstone."""
        found = list(self._survey(spares=True).values())
        if Tombstone(deleted=uid) in found:
            return True
        return not any(
            each is None or (isinstance(each, StoredCollection) and each.uid == uid) for each in found
        )

    def create(self, collection: StoredCollection) -> bool:
        """False if the name is taken."""
        with self._locked(collection.name):
            found, etag = self._read(collection.name)
            return not isinstance(found, StoredCollection) and self._swap(collection.name, collection, etag)

    def change(
        self, name: str, uid: str, edit: Callable[[StoredCollection], StoredCollection]
    ) -> StoredCollection:
        with self._locked(name):
            for _ in attempts(f"the collection {name!r}"):
                found, etag = self._read(name)
                edited = edit(_required(found, name, uid))
                if edited == found or self._swap(name, edited, etag):
                    break
        return edited

    def delete(self, name: str) -> None:
        """It works on a damaged document too."""
        with self._locked(name):
            try:
                found = self._read(name).content
            except ResightError as error:
                if error.code != "damaged":
                    raise
                found = None
            if isinstance(found, Tombstone):
                return
            self._bucket.delete([keys.spare(name)])
            tombstone = Tombstone(deleted=found.uid if found else "")
            try:
                self._bucket.put(keys.collection(name), tombstone.model_dump_json().encode())
            except StoreError:  # a full disk takes no put, and this delete may be what frees it
                self._bucket.delete([keys.collection(name)])

    def trim(self, before: datetime) -> None:
        """Remove the tombstones that were written before then."""
        deleted = {name for name, found in self._survey().items() if isinstance(found, Tombstone)}
        for listed in list(self._bucket.walk(keys.COLLECTIONS)):
            if (name := _name(listed.key)) in deleted and listed.modified < before:
                with self._locked(name):
                    if self._read(name).etag == listed.etag:
                        self._bucket.delete([keys.spare(name)])  # first, or it would be restored
                        self._bucket.delete([listed.key])

    def _survey(self, *, spares: bool = False) -> dict[str, Content | None]:
        """Every name's document, or None if it is unreadable. `spares` finds those that were lost, too."""
        etags = dict.fromkeys(map(_name, self._bucket.children(keys.SPARES)), "") if spares else {}
        etags |= {_name(listed.key): listed.etag for listed in self._bucket.walk(keys.COLLECTIONS)}
        surveyed = {}
        for name, etag in etags.items():
            if (known := self._surveyed.get(name)) and known.etag == etag:
                surveyed[name] = known
                continue
            try:
                if (stored := self._read(name)).content:
                    surveyed[name] = stored
            except ResightError as error:
                if error.code == "store_unavailable":
                    raise
                log.error("collection left out", collection=name, cause=error.message)
                surveyed[name] = Stored(None, etag)
        self._surveyed = surveyed
        return {name: stored.content for name, stored in surveyed.items()}

    def _read(self, name: str) -> Stored:
        """The document in the object store. One that is damaged or lost is restored from its spare."""
        key = keys.collection(name)
        found, damaged = self._fetch(key)
        if found.content:
            return found
        if spare := self._fetch(keys.spare(name))[0].content:
            data = spare.model_dump_json().encode()
            if damaged and found.etag is None:
                self._bucket.put(key, data)  # the store cannot read it, so no condition can name it
            elif not self._bucket.swap(key, data, found.etag):
                return self._fetch(key)[0]  # it has just been made, or restored
            log.warning("document restored from its spare", collection=name)
            return self._fetch(key)[0]
        if damaged:
            raise ResightError(
                "damaged",
                f"The document of the collection {name!r} ({key}) is damaged. "
                "Restore that object from a backup, or delete the collection.",
            )
        return found

    def _fetch(self, key: str) -> tuple[Stored, bool]:
        """What an object holds, and whether it is damaged."""
        try:
            fetched = self._bucket.get(key)
        except ResightError as error:
            if error.code != "damaged":
                raise
            return Stored(None, None), True
        if fetched is None:
            return Stored(None, None), False
        with suppress(ValidationError):
            return Stored(CONTENT.validate_json(fetched.data), fetched.etag), False
        return Stored(None, fetched.etag), True

    def _swap(self, name: str, collection: StoredCollection, etag: str | None) -> bool:
        if swapped := self._bucket.swap(keys.collection(name), collection.encode(), etag):
            self._bucket.put(keys.spare(name), collection.encode())
        return bool(swapped)

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """Keeps copies out of Redis. Writers still use conditional puts, since Redis may lose the lock."""
        writer = secrets.token_hex(8)
        while not self._call("lock", name, writer, LOCK_SECONDS):
            time.sleep(LOCK_POLL_SECONDS)
        try:
            yield
        finally:
            self._call("unlock", name, writer)

    def _call(self, function: str, name: str, *arguments: Argument) -> Any:
        names = [key.format(name=name) for key in (keys.CACHED_COLLECTION, keys.COLLECTION_LOCK)]
        return LIBRARY.call(self._redis, function, *arguments, keys=names)


@lru_cache(64)  # Every request reads one.
def _parsed(copy: bytes) -> StoredCollection:
    return StoredCollection.model_validate_json(copy)


def _name(key: str) -> str:
    return keys.basename(key).removesuffix(".json")


def _required(found: Content | None, name: str, uid: str | None) -> StoredCollection:
    if isinstance(found, StoredCollection) and uid in (None, found.uid):
        return found
    if uid:
        raise ResightError("not_found", f"The collection {name!r} was deleted.")
    raise ResightError("not_found", f"There is no collection {name!r}. Add an image to make it.")
