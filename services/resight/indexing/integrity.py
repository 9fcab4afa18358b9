"""The objects that a stored file needs, and how to tell that each is whole."""

import hashlib
import time
from typing import IO, Literal, NamedTuple

from cachetools import LRUCache

from resight.store import keys
from resight.store.damage import SuppressDamage
from resight.store.descriptors import load_descriptors
from resight.store.documents import IndexPlan, Record
from resight.store.pictures import load_picture_list
from resight.store.ranged import BLOCK_BYTES
from resight.store.stores import stores

JPEG_END = b"\xff\xd9"

_unfinished: LRUCache[str, tuple[hashlib._Hash, int]] = LRUCache(
    1024
)  # each with the bytes that it has taken


class Needed(NamedTuple):
    kind: Literal["original", "preview", "descriptors"]
    keys: list[str]  # any one of which will do
    sha256: str = ""

    @property
    def fault(self) -> str:
        if self.kind == "original":
            return "Its original is missing, or no longer has its SHA-256."
        return f"Its {self.kind} is missing or cut short."

    def is_whole(self, job_id: str, deadline: float) -> bool | None:
        """None if the deadline came in the middle of a long original: ask again."""
        bucket = stores().bucket
        if self.kind == "descriptors":
            return any(load_descriptors(bucket, key) is not None for key in self.keys)
        for key in self.keys:
            with SuppressDamage():
                if self.kind == "preview":
                    found = bucket.get(key)
                    return found is not None and found.data.endswith(JPEG_END)
                if file := bucket.open(key):
                    with file:
                        digest = continued_sha256(file, f"{job_id} {key}", deadline)
                    return None if digest is None else digest == self.sha256
        return False


def continued_sha256(file: IO[bytes], name: str, deadline: float) -> str | None:
    """None if the deadline comes first. The next call with this name goes on from there.

    A hash's state cannot be stored, so it stays in this process. Another process starts from the beginning.
    """
    digest, position = _unfinished.pop(name, (hashlib.sha256(), 0))
    file.seek(position)
    while chunk := file.read(BLOCK_BYTES):
        digest.update(chunk)
        if len(chunk) == BLOCK_BYTES and time.monotonic() > deadline:
            _unfinished[name] = digest, file.tell()
            return None
    return digest.hexdigest()


def needed_objects(uid: str, plan: IndexPlan, record: Record) -> list[Needed]:
    """Those from which descriptors are made come first."""
    assert record.image
    folder = keys.Objects(uid).file(record.digest, record.upload_id)
    kept = Needed(record.kept, [folder + record.kept], record.image.sha256)
    if not record.has_list:
        return [kept, Needed("descriptors", [folder + stem for stem in plan.stems])]
    previews = _listed("preview", folder + "preview") if record.preview else []
    return [kept, *previews, *_listed("descriptors", folder + plan.stems[-1])]


def _listed(kind: Literal["preview", "descriptors"], stem: str) -> list[Needed]:
    listed = load_picture_list(stores().bucket, stem)
    if listed is None:
        return [Needed(kind, [])]  # Nothing will do.
    return [Needed(kind, [keys.picture(stem, picture.serial)]) for picture in listed.pictures]
