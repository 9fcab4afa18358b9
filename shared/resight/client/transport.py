"""HTTP, with retries where they are safe, and every failure as a `ResightError`."""

import ssl
import time
from functools import lru_cache
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from resight.client.address import is_local
from resight.contract.errors import ErrorReply, ResightError

ANSWER_SECONDS = 300
SLOW_STORE = 2_000_000  # Bytes a second.
QUERY_BYTES = 8000  # With the path, all that gunicorn takes in a request line.
PAUSE_SECONDS = 0.5
# Shorter than any server keeps an idle connection, so that a write is not sent down a closing one.
KEEP_ALIVE_SECONDS = 1
JOINED_BYTES = 1_000_000  # An upload up to this size is sent in one write, rather than a few for each field.

_parsed = lru_cache(64)(httpx.URL)


class Transport:
    def __init__(self, url: str, key: str | None, retry_seconds: float) -> None:
        self.url = url
        self._retry_seconds = retry_seconds
        self._reached = False
        self._http = httpx.Client(
            headers={b"Authorization": f"Bearer {key.strip()}".encode()} if key else None,
            limits=httpx.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS),
            trust_env=not is_local(url),  # A proxy cannot reach this machine's loopback.
            # Loading certificates takes longer than a search, so plain HTTP gets a context that trusts none.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.startswith("http:") else True,
        )

    def close(self) -> None:
        self._http.close()

    def call[Reply: BaseModel](self, reply: type[Reply], method: str, path: str, **request: Any) -> Reply:
        response = self.send(method, path, **request)
        try:
            return reply.model_validate_json(response.content)
        except ValidationError as error:
            raise self._stranger(response) from error

    def send(
        self,
        method: str,
        path: str,
        *,
        harmless: bool = False,
        stream: bool = False,
        size: int = 0,
        **request: Any,
    ) -> httpx.Response:
        """A write whose answer is lost is not repeated, unless `harmless`: it could undo a later write.

        An upload is answered only once it is stored, so one with a large `size` is given longer.
        """
        deadline = time.monotonic() + self._retry_seconds
        while True:
            try:
                response = self._http.send(self._request(method, path, size, **request), stream=stream)
                self._reached = True
                if response.is_success:
                    return response
                response.read()
            except httpx.TransportError as error:
                unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                safe = unsent or harmless or method == "GET"
                failure = self.unreachable(error, safe)
                # A service that never answered is more likely stopped than restarting.
                pause = PAUSE_SECONDS if safe and self._reached else None
            else:
                failure, pause = self._refusal(response), _retry_after(response)
            if pause is None or time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause)

    def unreachable(self, error: httpx.TransportError, safe: bool) -> ResightError:
        remedy = (
            "Start it with `resight up`, or set RESIGHT_URL to where it runs."
            if safe
            else "The change may or may not have been accepted: check, or send it again."
        )
        return ResightError("unreachable", f"No answer from Resight at {self.url} ({error}). {remedy}")

    def _request(
        self, method: str, path: str, size: int, params: Any = None, headers: Any = (), **body: Any
    ) -> httpx.Request:
        """Built here, since httpx's client would parse and merge the URL several times over."""
        query = str(httpx.QueryParams(params))
        if len(query) > QUERY_BYTES:
            raise ResightError(
                "too_large",
                f"The id or filter takes {len(query):,} bytes of the URL, and the limit is {QUERY_BYTES:,}. "
                "Ask for less at a time.",
            )
        timeout = httpx.Timeout(ANSWER_SECONDS + size / SLOW_STORE, connect=10)
        request = httpx.Request(
            method,
            _parsed(f"{self.url}{path}?{query}" if query else self.url + path),
            headers=[*self._http.headers.raw, *dict(headers).items()],
            extensions={"timeout": timeout.as_dict()},
            **body,
        )
        if "files" in body and 0 < size <= JOINED_BYTES:
            request.read()
        return request

    def _refusal(self, response: httpx.Response) -> ResightError:
        try:
            problem = ErrorReply.model_validate_json(response.content).error
        except ValidationError:
            return self._stranger(response)
        if problem.code == "unauthorized" and "Authorization" not in self._http.headers:
            return ResightError(
                problem.code,
                f"Found no API key for {self.url}. Set RESIGHT_API_KEY, "
                "or RESIGHT_HOME to the home that `resight up` was given.",
            )
        return ResightError(problem.code, problem.message)

    def _stranger(self, response: httpx.Response) -> ResightError:
        return ResightError(
            "unreachable",
            f"The answer from {self.url} ({response.status_code} {response.reason_phrase}) is not "
            "Resight's. Check RESIGHT_URL, and any proxy on the way.",
        )


def _retry_after(response: httpx.Response) -> float | None:
    if response.status_code not in (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.SERVICE_UNAVAILABLE):
        return None
    seconds = response.headers.get("Retry-After", "")
    return max(float(seconds) if seconds.isdecimal() else 0, PAUSE_SECONDS)
