"""Connections to Redis and Redis Cluster, their Functions, and their outages."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from hiredis import pack_command
from redis import Connection, Redis, RedisCluster, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from resight.contract.errors import ResightError
from resight.vision.arrays import Bytes

Argument = bytes | str | int | float

OUTAGES = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.OutOfMemoryError,
    exceptions.ReadOnlyError,
    exceptions.ClusterError,
    exceptions.RedisClusterException,
    exceptions.AskError,
    exceptions.TryAgainError,
)
# redis-py has no class for these, or none when a Function meets them.
OUTAGE_CODES = ("MISCONF", "NOREPLICAS", "MASTERDOWN", "BUSY Redis")
WARM_SECONDS = 0.25  # A connection that was used this lately is not checked before its next use.


def _options(timeout: float = 10) -> dict[str, Any]:
    # No retries: a call that timed out may have run, and a restart must not pass unnoticed.
    return {
        "socket_timeout": timeout,
        "socket_connect_timeout": 2,
        "retry": Retry(NoBackoff(), 0),
        "protocol": 2,
        "max_connections": 10_000,
    }


class DirectRedis(Redis):
    """Sends a command straight down a warm connection.

    redis-py's own path polls the socket, and keeps books for retries and metrics that we do not use. That
    costs several times what a short command does.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._warm: list[tuple[Connection, float]] = []

    def execute_command(self, *command: Any, after: Sequence[Argument] = (), **options: Any) -> Any:
        """`after` is a command that blocks. Redis runs this one as soon as that returns."""
        commands: list[Any] = [tuple(after), (*command[0].split(), *command[1:])]
        with self._sent(b"".join(map(pack_command, filter(None, commands)))) as connection:
            if after:
                with suppress(exceptions.ResponseError):  # The second reply must be read all the same.
                    connection.read_response()
            return self.parse_response(connection, command[0], **options)  # type: ignore[no-untyped-call]

    def get_many(self, names: Bytes) -> list[bytes | None]:
        """MGET of (n, length) key names. Packing thousands one by one would take as long as Redis does."""
        count, length = names.shape
        before, after = (np.frombuffer(each * count, np.uint8) for each in (b"$%d\r\n" % length, b"\r\n"))
        arguments = np.hstack([before.reshape(count, -1), names, after.reshape(count, -1)])
        with self._sent(b"*%d\r\n$4\r\nMGET\r\n" % (count + 1) + arguments.tobytes()) as connection:
            return cast(list[bytes | None], connection.read_response())

    @contextmanager
    def _sent(self, packed: bytes) -> Iterator[Connection]:
        """The connection on which the replies will come."""
        connection = self._connection()
        try:
            connection.send_packed_command([packed], False)
            yield connection
        except exceptions.ConnectionError as error:
            if (node := connection._host_error()) not in str(error):  # redis-py does not say who hung up.
                error.args = (f"{str(error).rstrip('.')} at {node}",)
            raise
        finally:  # After a failure it is closed, and connects again by itself.
            self._warm.append((connection, time.monotonic()))

    def _connection(self) -> Connection:
        with suppress(IndexError):
            connection, used = self._warm.pop()
            if time.monotonic() - used < WARM_SECONDS and connection.pid == os.getpid():
                return connection
            self.connection_pool.release(connection)
        return self.connection_pool.get_connection()


def connect(url: str, timeout: float = 10) -> DirectRedis:
    return cast(DirectRedis, DirectRedis.from_url(url, **_options(timeout)))


@cache
def _direct(node: Redis) -> DirectRedis:
    """One for each node of a cluster, so that its connections stay warm."""
    return DirectRedis(connection_pool=node.connection_pool)


def outage(error: BaseException) -> ResightError | None:
    """The user's view of an error, if Redis being down, full or unable to save is its cause."""
    if isinstance(error, OUTAGES) or (
        isinstance(error, exceptions.ResponseError) and any(code in str(error) for code in OUTAGE_CODES)
    ):
        cause = str(error).rstrip(".")
        return ResightError("store_unavailable", f"Redis is unavailable: {cause}. Try again once it is well.")
    return None


class Nodes:
    """The Redis that holds the index, or the nodes of the cluster that does."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._seed = connect(url)
        self._cluster: RedisCluster | None = None
        self._surveyed = False

    def forget(self) -> None:
        """Look at the cluster again before the next call: it may have failed over."""
        self._surveyed = False

    def holding(self, key: str) -> DirectRedis:
        cluster = self._survey()
        if cluster is None:
            return self._seed
        node = cluster.nodes_manager.get_node_from_slot(cluster.keyslot(key))
        return _direct(cluster.get_redis_connection(node))

    def all(self) -> list[Redis]:
        cluster = self._survey()
        return (
            [cluster.get_redis_connection(node) for node in cluster.get_primaries()]
            if cluster
            else [self._seed]
        )

    def _survey(self) -> RedisCluster | None:
        if not self._surveyed:
            if self._cluster:
                self._cluster.nodes_manager.initialize()
            elif self._seed.info("cluster").get("cluster_enabled"):
                self._cluster = RedisCluster.from_url(self._url, **_options())
            self._surveyed = True
        return self._cluster


class Library:
    """Redis Functions, from one or more files. Their names carry a hash, so releases can share a server."""

    def __init__(self, *paths: Path) -> None:
        source = "".join(path.read_text(encoding="utf-8") for path in paths)
        self._name = f"resight_{paths[0].stem}_{hashlib.sha256(source.encode()).hexdigest()[:8]}"
        self._source = f"#!lua name={self._name}\nlocal LIBRARY = '{self._name}_' {source}"

    def call(
        self, redis: Redis, function: str, *arguments: Argument, keys: Sequence[str] = (), **options: Any
    ) -> Any:
        command = f"{self._name}_{function}", len(keys), *keys, *arguments
        try:
            return redis.execute_command("FCALL", *command, **options)
        except exceptions.ResponseError as error:
            if "Function not found" not in str(error):
                raise
        redis.function_load(self._source, replace=True)
        return redis.execute_command("FCALL", *command)
