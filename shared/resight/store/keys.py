"""The name of every object and of every index key. Users' ids enter them only as digests."""

import hashlib
import re
from dataclasses import dataclass
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

COLLECTIONS = "collections/"
DATA = "data/"
QUERIES = "queries/"
SPARES = "spares/"
API_KEYS = "access/keys/"
ENDED_SESSIONS = "access/ended-sessions/"

# The objects of one upload. A suffix marks one picture of several, or their list.
FILE_NAME = re.compile(r"original|(preview|descriptors-[a-z0-9-]{1,60})(\.([0-9]{1,10}|pictures))?")


def digest(image_id: str) -> str:
    return hashlib.sha256(image_id.encode()).hexdigest()[:32]


def collection(name: str) -> str:
    return f"{COLLECTIONS}{name}.json"


def spare(name: str) -> str:
    """A second copy of a collection's document."""
    return f"{SPARES}{name}.json"


def query(job_id: str, name: str = "") -> str:
    return f"{QUERIES}{job_id}.{name}"


def query_job(key: str) -> str:
    return key.removeprefix(QUERIES).split(".")[0]


class Objects:
    """The objects of one collection. A collection that is made again has a new `uid`."""

    def __init__(self, uid: str) -> None:
        self.root = f"{DATA}{uid}/"
        self.writes = f"{self.root}writes/"
        self.outcomes = f"{self.root}outcomes/"
        self.records = f"{self.root}records/"
        self.files = f"{self.root}files/"
        self.duplicates = f"{self.root}duplicates"
        self.importing = f"{self.root}importing"
        self.imports = f"{self.root}imports/"

    def import_(self, token: str) -> str:
        return f"{self.imports}{token}/import"

    def refusals(self, token: str, batch: str = "") -> str:
        return f"{self.imports}{token}/refusals/{batch}"

    def write(self, number: int) -> str:
        return f"{self.writes}{number:012d}"

    def outcome(self, number: int) -> str:
        return f"{self.outcomes}{number:012d}"

    # Two digits of fan-out, because MinIO reads a whole directory to list any part of it.
    def record(self, digest: str) -> str:
        return f"{self.records}{digest[:2]}/{digest}"

    def file(self, digest: str, upload_id: str, name: str = "") -> str:
        return f"{self.files}{digest[:2]}/{digest}.{upload_id}/{name}"

    @staticmethod
    def parse_file(key: str) -> tuple[str, str, str]:
        """The digest, upload id and name in a file's key."""
        *_, folder, name = key.split("/")
        digest, upload_id = folder.split(".")
        return digest, upload_id, name


def picture(stem: str, serial: int | None) -> str:
    """The descriptors or preview of one picture. A photo's have no serial."""
    return stem if serial is None else f"{stem}.{serial}"


def picture_list(stem: str) -> str:
    return f"{stem}.pictures"


def stem(name: str) -> str:
    return name.partition(".")[0]


def basename(key: str) -> str:
    return key.rstrip("/").rpartition("/")[2]


def shard_tag(index: str, number: int, shards: int) -> str:
    """A hash tag in the shard's own share of the cluster's slots, so that shards spread evenly over nodes."""
    tags = (f"{{{index}{salt:x}}}" for salt in count())
    return next(tag for tag in tags if key_slot(tag.encode()) * shards // REDIS_CLUSTER_HASH_SLOTS == number)


@dataclass(frozen=True)
class ShardKeys:
    """The keys of one shard. `shard.lua` describes them."""

    tag: str

    @property
    def fixed(self) -> list[str]:
        """The keys that every call declares. The last never exists.

        While a cluster moves the shard, that makes Redis refuse a call before it starts, and not halfway.
        """
        names = "state heads records ids changes live widths stagings staged damaged absent"
        return [self[name] for name in names.split()]

    def __getitem__(self, name: str) -> str:
        return f"{self.tag}{name}"

    def lists(self, table: str) -> str:
        """Followed by a list's number in 3 bytes. Short, because there are up to a million of them."""
        return f"{self.tag}{table[0].upper()}"

    def sizes(self, table: str) -> str:
        return f"{self.tag}sizes:{table}"

    def rows(self, name: str) -> str:
        """Followed by a chunk's number."""
        return f"{self.tag}rows:{name}:"


# In the queues' Redis. Those of jobs and steps are spelled in `board.lua`, which alone touches them.
SHARDS_IN_USE = "resight:shards"
WORKERS = "resight:workers:{service}"
JOURNAL = "resight:last-write:{uid}"
ACTIVE_COLLECTIONS = "resight:active-collections"
SWEEP_CURSOR = "resight:sweep-cursor:{uid}"
TURN = "resight:turn:{chore}"
SIGN_IN = "resight:sign-in:{digest}"
SCRATCH = "resight:scratch"
INBOX = "resight:inbox:{address}"  # a channel, on which one process hears of offers
CACHED_COLLECTION = "resight:collection:{name}"
COLLECTION_LOCK = "resight:collection-lock:{name}"
IMPORTS = "resight:imports"
ACCESS_EPOCH = "resight:access-epoch"
RATE = "resight:rate:{key}"
DUPLICATES = "resight:duplicates:{uid}:{part}"
DOWNLOAD = "resight:download:{model}"
EMBEDDING = "resight:embedding:{model}:{digest}"


def of_collection(uid: str) -> list[str]:
    """The keys in the queues' Redis that go with a collection."""
    duplicates = [DUPLICATES.format(uid=uid, part=part) for part in ("judged", "judging")]
    return [JOURNAL.format(uid=uid), SWEEP_CURSOR.format(uid=uid), *duplicates]
