"""This process's connections to the stores."""

import time
from functools import cache, lru_cache, partial

from cachetools import LRUCache

from resight.config import Settings, settings
from resight.contract.errors import ResightError
from resight.store import keys
from resight.store.bucket import Bucket
from resight.store.collections import Collections
from resight.store.documents import IndexPlan
from resight.store.index import Index
from resight.store.mirror import Mirror
from resight.store.records import Records
from resight.store.redis import Nodes, connect, outage
from resight.store.shard import State

MIRRORED_INDEXES = 8


class Stores:
    def __init__(self, settings: Settings) -> None:
        self.bucket = Bucket(settings)
        self.redis = connect(settings.redis_url.get_secret_value())
        self.collections = Collections(self.bucket, self.redis)
        self.nodes = Nodes((settings.index_url or settings.redis_url).get_secret_value())
        self._indexes = lru_cache(4096)(partial(Index, self.nodes))
        self._mirrors: LRUCache[str, tuple[list[str], Mirror]] = LRUCache(MIRRORED_INDEXES)

    def records(self, uid: str) -> Records:
        return Records(self.bucket, uid)

    def index(self, uid: str, plan: IndexPlan) -> Index:
        return self._indexes(uid, plan)

    def mirror(self, index: Index, states: list[State]) -> Mirror:
        lives = [state.life for state in states]
        if index.name not in self._mirrors or self._mirrors[index.name][0] != lives:
            self._mirrors[index.name] = lives, Mirror(index, states)
        mirror = self._mirrors[index.name][1]
        mirror.follow(states)
        return mirror

    def explain(self, error: Exception) -> ResightError | None:
        """An error as users should see it, or None if it is a fault of ours."""
        if isinstance(error, ResightError):
            return error
        self.nodes.forget()
        return outage(error)

    def keep(self, *indexes: Index) -> None:
        """Mark indexes as in use. One that goes unmarked for a while is dropped."""
        if tags := [shard.keys.tag for index in indexes for shard in index.shards]:
            self.redis.zadd(keys.SHARDS_IN_USE, dict.fromkeys(tags, time.time()))

    def unused_shards(self, since: float) -> list[str]:
        return [
            tag.decode() for tag in self.redis.execute_command("ZRANGEBYSCORE", keys.SHARDS_IN_USE, 0, since)
        ]


@cache
def stores() -> Stores:
    """Made on first use, so each forked worker has its own."""
    return Stores(settings())
