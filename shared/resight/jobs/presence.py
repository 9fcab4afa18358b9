"""Which worker processes are alive and ready."""

from resight.contract.status import Service
from resight.store import keys
from resight.store.stores import stores

SILENT_SECONDS = 4


def _clock() -> float:
    """Redis's, which every machine shares."""
    seconds, microseconds = stores().redis.time()
    return float(seconds + microseconds / 1e6)


def announce(service: Service, worker: str) -> None:
    key, now = keys.WORKERS.format(service=service), _clock()
    stores().redis.zremrangebyscore(key, 0, now - SILENT_SECONDS)
    stores().redis.zadd(key, {worker: now})


def workers(service: Service) -> int:
    return int(stores().redis.zcount(keys.WORKERS.format(service=service), _clock() - SILENT_SECONDS, "+inf"))
