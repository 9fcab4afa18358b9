"""Kept-alive HTTP connections to one server.

An add makes five calls to the object store. Through urllib3 and `http.client`, which parse in Python, each
costs four times the CPU that it does here.
"""

import socket
import ssl
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import cast
from urllib.parse import urlsplit

from httptools import HttpParserError, HTTPProtocol, HttpResponseParser
from urllib3.util import wait_for_read

CONNECT_SECONDS, READ_SECONDS = 2, 30
CHUNK_BYTES = 1 << 18
KEPT_CONNECTIONS = 32


class IncompleteReadError(ConnectionError):
    """The answer began, and broke off."""


class Connections:
    """Every failure to get an answer is an `OSError`."""

    def __init__(self, origin: str) -> None:
        self._url = urlsplit(origin)
        self._tls = ssl.create_default_context() if self._url.scheme == "https" else None
        self._idle: deque[socket.socket] = deque()

    def request(self, method: str, path: str, headers: Mapping[str, str], body: bytes = b"") -> Reply:
        """Returns once the reply's headers have come."""
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"{method} {path} HTTP/1.1\r\n{lines}content-length: {len(body)}\r\n\r\n".encode()
        connection = self._take()
        try:
            # A server may refuse before it has read all.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.sendall(head + body[:CHUNK_BYTES])
                if len(body) > CHUNK_BYTES:
                    connection.sendall(memoryview(body)[CHUNK_BYTES:])
            return Reply(connection, self)
        except BaseException:
            connection.close()
            raise

    def keep(self, connection: socket.socket) -> None:
        self._idle.append(connection)
        if len(self._idle) > KEPT_CONNECTIONS:
            self._idle.popleft().close()

    def __del__(self) -> None:
        for connection in self._idle:
            connection.close()

    def _take(self) -> socket.socket:
        with suppress(IndexError):
            while wait_for_read(connection := self._idle.pop(), 0):  # The server has closed it.
                connection.close()
            return connection
        address = self._url.hostname, self._url.port or (443 if self._tls else 80)
        connection = socket.create_connection(address, CONNECT_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        connection.settimeout(READ_SECONDS)
        return self._tls.wrap_socket(connection, server_hostname=address[0]) if self._tls else connection


class Reply:
    """Its body is read once, as `data` or as `chunks`. Its headers' names are in lower case."""

    def __init__(self, connection: socket.socket, pool: Connections) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self._connection, self._pool = connection, pool
        self._parser = HttpResponseParser(cast(HTTPProtocol, self))  # Each callback is optional.
        self._pieces: list[bytes] = []
        self._is_complete = self._is_reusable = False
        while not self.status:
            self._receive()

    @cached_property
    def data(self) -> bytes:
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        try:
            while self._pieces or not self._is_complete:
                pieces, self._pieces = self._pieces, []
                yield from pieces
                if not self._is_complete:
                    self._receive()
        finally:
            del self._parser  # It refers back to this reply, whose body would wait for the garbage collector.
            if self._is_reusable:
                self._pool.keep(self._connection)
            else:
                self._connection.close()

    def _receive(self) -> None:
        if received := self._connection.recv(CHUNK_BYTES):
            try:
                self._parser.feed_data(received)
            except HttpParserError:
                raise ConnectionError("The answer is not HTTP.") from None
        elif not self.status:
            raise ConnectionResetError
        elif self.headers.keys() & {"content-length", "transfer-encoding"}:
            raise IncompleteReadError
        else:
            self._is_complete = True  # A body with no stated length ends with its connection.

    # The parser calls the rest.

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.decode().lower()] = value.decode("latin-1")

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()

    def on_body(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def on_message_complete(self) -> None:
        self._is_complete = True
        # MinIO drops the connection after it refuses a put, and does not say that it will.
        self._is_reusable = self._parser.should_keep_alive() and (self.status < 400 or self.status == 404)
