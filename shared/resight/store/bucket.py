"""An S3 bucket: plain calls, and the conditional puts that order writes."""

import io
import random
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain
from typing import IO, BinaryIO, NamedTuple, cast

from minio.deleteobjects import DeleteObject
from minio.error import S3Error
from minio.helpers import MAX_MULTIPART_COUNT

from resight.config import Settings
from resight.contract.errors import ResightError
from resight.store import keys
from resight.store.connections import Reply
from resight.store.ranged import RangedFile
from resight.store.s3 import S3, StoreError

# An object up to this size is put, or opened, with one request. Larger ones go in parts.
PART_BYTES = 16 << 20
CHUNK_BYTES = 4 << 20  # of a download
SWAP_ATTEMPTS = 100
# The standard quotes an ETag in `If-Match`. Ceph and its relatives accept only a bare one.
ETAG_STYLES = ('"{}"', "{}")


class Fetched(NamedTuple):
    data: bytes
    etag: str


class Streamed(NamedTuple):
    chunks: Iterator[bytes]
    size: int


class Listed(NamedTuple):
    key: str
    etag: str
    size: int
    modified: datetime


class UnsuitableStoreError(ResightError):
    def __init__(self, fault: str) -> None:
        super().__init__(
            "store_unavailable",
            f"The object store {fault}, so writes could be lost. "
            "Use one that honours conditional puts, such as Amazon S3, MinIO or SeaweedFS.",
        )


def attempts(what: str) -> Iterator[int]:
    """The turns of a compare-and-swap loop, with growing pauses. It raises when they run out."""
    for attempt in range(SWAP_ATTEMPTS):
        yield attempt
        time.sleep(random.uniform(0, min(0.002 * attempt, 0.1)))
    raise StoreError(f"refused {SWAP_ATTEMPTS} conditional puts of {what}")


class Bucket:
    """A read of an object that the store holds but cannot read back raises `damaged`."""

    def __init__(self, settings: Settings) -> None:
        self._s3 = S3(settings)
        self._etag_style: str | None = None  # known once the store has passed `prove`
        self._versioned: bool | None = None

    def prove(self) -> str:
        """Refuses a store that ignores conditional puts. Returns the style of ETag that it takes."""
        key = keys.query(f"probe-{secrets.token_hex(8)}")
        etag = _etag(self._put(key, b"first"))
        try:
            if self._put(key, b"second", {"If-None-Match": "*"}).status == 200:
                raise UnsuitableStoreError("ignores If-None-Match")
            for style in ETAG_STYLES:
                if self._put(key, b"third", {"If-Match": style.format("0" * 32)}).status == 200:
                    raise UnsuitableStoreError("ignores If-Match")
                if self._put(key, b"fourth", {"If-Match": style.format(etag)}).status == 200:
                    self._etag_style = style
                    return style
            raise UnsuitableStoreError("refuses a put with a true If-Match")
        finally:
            self.delete([key])

    def put(self, key: str, data: bytes) -> None:
        self._put(key, data)
        self._drop_old_versions(key)

    def upload(self, key: str, stream: IO[bytes], size: int) -> None:
        """Put a new object, from the stream's next `size` bytes."""
        if size <= PART_BYTES:
            self._put(key, stream.read(size))
            return
        part = max(PART_BYTES, -(-size // MAX_MULTIPART_COUNT))
        with self._s3.sdk() as sdk:
            sdk.put_object(
                self._s3.bucket, key, cast(BinaryIO, stream), size, part_size=part, num_parallel_uploads=1
            )

    def swap(self, key: str, data: bytes, etag: str | None) -> str | None:
        """Put, only if the object still has `etag` (None: is still absent). The new etag, or None if not."""
        style = self._etag_style or self.prove()
        condition, tries = {"If-Match": style.format(etag)} if etag else {"If-None-Match": "*"}, list[int]()
        reply = self._put(key, data, condition, tries)
        if reply.status == 200:
            if etag:
                self._drop_old_versions(key)
            return _etag(reply)
        if tries:
            # The object in the way may be our own, from a try whose answer was lost.
            if (found := self.get(key)) and found.data == data:
                return found.etag
            if any(status not in (429, 503) for status in tries):
                raise StoreError("did not say whether it took a write")
        return None

    def get(self, key: str) -> Fetched | None:
        reply = self._get(key)
        return Fetched(reply.data, _etag(reply)) if reply else None

    def open(self, key: str) -> IO[bytes] | None:
        """A seekable file, to be used in a `with` block. A large object is fetched as it is read."""
        if (found := self._head(key, PART_BYTES)) is None:
            return None
        head, size = found
        return io.BytesIO(head) if size == len(head) else RangedFile(partial(self._range, key), size, head)

    def download(self, key: str) -> Streamed | None:
        """For an object that is never overwritten: each chunk is a request of its own."""
        if (found := self._head(key, CHUNK_BYTES)) is None:
            return None
        head, size = found
        rest = (self._range(key, start, start + CHUNK_BYTES) for start in range(len(head), size, CHUNK_BYTES))
        return Streamed(chain([head], rest), size)

    def walk(self, prefix: str, after: str | None = None) -> Iterator[Listed]:
        """Every object under a prefix, in order of key."""
        with self._s3.sdk() as sdk:
            for item in sdk.list_objects(self._s3.bucket, prefix, recursive=True, start_after=after):
                modified = cast(datetime, item.last_modified)
                yield Listed(str(item.object_name), str(item.etag), item.size or 0, modified)

    def children(self, prefix: str) -> list[str]:
        """The objects and folders directly under a prefix."""
        with self._s3.sdk() as sdk:
            return [str(item.object_name) for item in sdk.list_objects(self._s3.bucket, prefix)]

    def delete(self, keys: Iterable[str]) -> None:
        """In a versioned bucket, every version goes."""
        if self._is_versioned():
            self._remove([version for key in keys for version in self._versions(key, latest=True)])
        else:
            self._remove([DeleteObject(key) for key in keys])

    def _put(
        self, key: str, data: bytes, condition: dict[str, str] | None = None, tries: list[int] | None = None
    ) -> Reply:
        refusals = (404, 409, 412) if condition else ()
        reply = self._s3.request("PUT", key, data, condition, tolerate=refusals, tries=tries)
        if reply.headers.get("x-amz-version-id", "null") != "null":
            self._versioned = True
        return reply

    def _get(self, key: str, headers: dict[str, str] | None = None) -> Reply | None:
        request = partial(self._s3.request, "GET", key, None, headers, tolerate=(404, 416))
        try:
            reply = request()
        except StoreError as error:
            if not error.maybe_corrupt:
                raise
            # A store in trouble answers alike. The object is to blame only if the store is well.
            self.prove()
            try:
                reply = request()
            except StoreError as again:
                if not again.maybe_corrupt:
                    raise
                raise ResightError("damaged", f"The object store cannot read {key}.") from None
        return None if reply.status == 404 else reply

    def _head(self, key: str, most: int) -> tuple[bytes, int] | None:
        """An object's first bytes, and its size."""
        reply = self._get(key, {"Range": f"bytes=0-{most - 1}"})
        if reply is None:
            return None
        head = b"" if reply.status == 416 else reply.data  # an empty object has no range
        size = int(reply.headers["content-range"].rpartition("/")[2]) if reply.status == 206 else len(head)
        return head, size

    def _range(self, key: str, start: int, end: int) -> bytes:
        if reply := self._get(key, {"Range": f"bytes={start}-{end - 1}"}):
            return reply.data
        raise ResightError("not_found", "The file was deleted or replaced while it was being read.")

    def _is_versioned(self) -> bool:
        """The store is asked once. If it may not tell, or versioning begins later, a put will."""
        if self._versioned is None:
            with self._s3.sdk() as sdk:
                try:
                    self._versioned = bool(sdk.get_bucket_versioning(self._s3.bucket).status)
                except S3Error as error:
                    if error.code not in ("AccessDenied", "NotImplemented"):
                        raise
                    self._versioned = False
        return self._versioned

    def _drop_old_versions(self, key: str) -> None:
        """What an overwritten object held, such as a deleted image's metadata, must not linger."""
        with suppress(StoreError):  # the put stands, and the key's next put or delete takes them
            if self._is_versioned():
                self._remove(self._versions(key, latest=False))

    def _versions(self, key: str, *, latest: bool) -> list[DeleteObject]:
        """The latest comes last, so that deleting in this order never uncovers an older one."""
        with self._s3.sdk() as sdk:
            listed = sdk.list_objects(self._s3.bucket, key, recursive=True, include_version=True)
            found = [
                (item.is_latest == "true", item.version_id) for item in listed if item.object_name == key
            ]
        return [DeleteObject(key, version) for is_latest, version in sorted(found) if latest or not is_latest]

    def _remove(self, objects: list[DeleteObject]) -> None:
        with self._s3.sdk() as sdk:
            for error in sdk.remove_objects(self._s3.bucket, objects):
                raise StoreError(f"refused a delete ({error.code})")


def _etag(reply: Reply) -> str:
    return reply.headers["etag"].strip('"')
