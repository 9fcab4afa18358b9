"""The late part of a step's output, which is made only if a later step asks for it.

The earlier step leaves the work with its process and passes a ticket on. The request and the answer go by
publish and subscribe, so Redis stores neither, and a holder that has died is noticed at once.
"""

import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from threading import Lock, Thread
from time import sleep
from typing import NamedTuple
from weakref import WeakValueDictionary

import structlog
from cachetools import TTLCache
from redis import Redis, RedisError

from resight.store import keys
from resight.store.stores import stores

HELD_SECONDS, HELD_BYTES = 10, 64_000_000  # Past either, a process forgets its oldest offers.
ANSWER_SECONDS = 2  # after which the holder is taken to hang
TICK_SECONDS = 0.5
REQUEST, ANSWER = b"?", b"="

log = structlog.get_logger()


class Offer(NamedTuple):
    work: Callable[[], bytes]
    size: int


class Request:
    def __init__(self) -> None:
        self.answer: Future[bytes] = Future()

    def result(self, timeout: float = ANSWER_SECONDS) -> bytes | None:
        """None if the offer was forgotten or its holder is lost. Then take the earlier step again."""
        try:
            return self.answer.result(timeout) or None
        except TimeoutError:
            return None


class Offers:
    def __init__(self, redis: Redis) -> None:
        self._redis, self._address = redis, secrets.token_hex(8)
        self._held: TTLCache[str, Offer] = TTLCache(
            HELD_BYTES, HELD_SECONDS, getsizeof=lambda held: held.size
        )
        self._requests: WeakValueDictionary[str, Request] = WeakValueDictionary()
        self._lock, self._threads = Lock(), ThreadPoolExecutor()
        self._inbox = redis.pubsub()
        self._inbox.subscribe(keys.INBOX.format(address=self._address))
        self._inbox.get_message(timeout=ANSWER_SECONDS)  # Redis's confirmation
        Thread(target=self._listen, daemon=True).start()

    def offer(self, work: Callable[[], bytes], size: int) -> str:
        """A ticket for what `work` returns. It keeps `size` bytes alive, and runs on a thread if asked."""
        ticket = f"{self._address}-{secrets.token_hex(4)}"
        with self._lock:
            self._held[ticket] = Offer(work, min(size, HELD_BYTES))
        return ticket

    def ask(self, ticket: str) -> Request:
        """Starts the work in the process that holds it, and returns at once. A ticket is good once."""
        request = self._requests[ticket] = Request()
        if not self._send(ticket.partition("-")[0], REQUEST, ticket, self._address.encode()):
            request.answer.set_result(b"")
        return request

    def _send(self, address: str, kind: bytes, ticket: str, body: bytes) -> bool:
        message = b" ".join((kind, ticket.encode(), body))
        return bool(self._redis.publish(keys.INBOX.format(address=address), message))

    def _listen(self) -> None:
        while True:
            try:
                if message := self._inbox.get_message(ignore_subscribe_messages=True, timeout=TICK_SECONDS):
                    kind, ticket, body = message["data"].split(b" ", 2)
                    self._receive(kind, ticket.decode(), body)
            except RedisError:  # The next call connects and subscribes again.
                sleep(TICK_SECONDS)
            with self._lock:
                self._held.expire()

    def _receive(self, kind: bytes, ticket: str, body: bytes) -> None:
        if kind == REQUEST:
            with self._lock:
                offer = self._held.pop(ticket, None)
            self._threads.submit(self._answer, body.decode(), ticket, offer)
        elif (request := self._requests.pop(ticket, None)) and not request.answer.done():
            request.answer.set_result(body)

    def _answer(self, address: str, ticket: str, offer: Offer | None) -> None:
        try:
            made = offer.work() if offer else b""
        except Exception:
            log.exception("late work failed")  # The earlier step will meet the same fault, and report it.
            made = b""
        with suppress(RedisError):
            self._send(address, ANSWER, ticket, made)


@cache
def offers() -> Offers:
    return Offers(stores().redis)
