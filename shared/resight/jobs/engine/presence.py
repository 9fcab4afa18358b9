"""Which worker processes are alive and ready.

`python -m resight.jobs.engine.presence SERVICE` is a container's health check.
It passes if the service has a ready process on this host.
"""

import os
import socket
import sys

from resight.store import keys
from resight.store.stores import stores

SILENT_SECONDS = 4


def process_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()} {pid or os.getpid()}"


def announce(service: str) -> None:
    key, now = keys.WORKERS.format(service=service), _clock()
    stores().redis.zremrangebyscore(key, 0, now - SILENT_SECONDS)
    stores().redis.zadd(key, {process_name(): now})


def workers(service: str) -> list[str]:
    """The host of each process."""
    key, since = keys.WORKERS.format(service=service), _clock() - SILENT_SECONDS
    return [
        name.decode().split()[0]
        for name in stores().redis.execute_command("ZRANGEBYSCORE", key, since, "+inf")
    ]


def _clock() -> float:
    """Redis's, which every machine shares."""
    seconds, microseconds = stores().redis.time()
    return seconds + microseconds / 1e6


if __name__ == "__main__":
    sys.exit(socket.gethostname() not in workers(sys.argv[1]))
