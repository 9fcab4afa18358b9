"""Reads multipart requests in bounded memory: files go to disk, and each limit is refused as it is passed."""

import hashlib
import os
import time
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from flask import Request
from multipart import MultipartSegment, PushMultipartParser
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import FormDataParser
from werkzeug.http import parse_options_header

from resight.config import settings
from resight.contract.errors import ResightError
from resight.contract.files import HEAD_BYTES, size_limit
from resight.gateway import limits

SPOOLED_BYTES = 500_000  # A larger file goes to the temporary folder.
FIELD_BYTES = 32_000_000  # Of all that is no file, beyond each image's id and metadata.
FURTHER_PARTS = 10_000  # beyond each image's file, id and metadata
CHUNK_BYTES = 1 << 18
HEADER_BYTES = 64_000  # of a part. Its file name may be a long id.


class UploadRequest(Request):
    def make_form_data_parser(self) -> FormDataParser:
        return _FormParser()


def size(file: FileStorage) -> int:
    found = file.stream.seek(0, os.SEEK_END)
    file.stream.seek(0)
    return found


def sha256(file: FileStorage) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(file.stream):
        digest.update(chunk)
    file.stream.seek(0)
    return digest.hexdigest()


class _FormParser(FormDataParser):
    """Werkzeug's own multipart parser compiles patterns for each request, and searches the body by them."""

    def parse(
        self,
        stream: IO[bytes],
        mimetype: str,
        content_length: int | None,
        options: dict[str, str] | None = None,
    ) -> Any:
        if mimetype == "multipart/form-data":
            return stream, *_read_parts(stream, (options or {}).get("boundary", ""))
        text = _Text()
        for chunk in _chunks(stream):
            text.write(chunk)
        return super().parse(BytesIO(text.take()), mimetype, content_length, options)


def _read_parts(stream: IO[bytes], boundary: str) -> tuple[MultiDict[str, str], MultiDict[str, FileStorage]]:
    fields: list[tuple[str, str]] = []
    files: list[tuple[str, FileStorage]] = []
    text, most_parts = _Text(), FURTHER_PARTS + 3 * settings().max_request_images
    with PushMultipartParser(boundary, max_header_size=HEADER_BYTES) as parser:
        for event in chain.from_iterable(map(parser.parse, _chunks(stream))):
            if isinstance(event, MultipartSegment):
                if len(fields) + len(files) == most_parts:
                    raise RequestEntityTooLarge
                disposition = event["Content-Disposition"]
                text.count(len(disposition))
                names = parse_options_header(disposition)[1]  # It knows `filename*` and keeps folders.
                name, filename, charset = names.get("name", ""), names.get("filename"), event.charset
                spool = None if filename is None else _Spool(filename)
                if spool and len(files) >= 2:  # A comparison has two, whatever the limit on an add.
                    limits.within("max_request_images", len(files) + 1, "The images in one request")
            elif event is not None:
                (spool or text).write(event)
            elif spool:
                spool.seek(0)
                files.append((name, FileStorage(spool, filename, name)))
            else:
                is_latin = (charset or "").lower() == "iso-8859-1"
                fields.append((name, text.take().decode("latin-1" if is_latin else "utf-8", "replace")))
    return MultiDict(fields), MultiDict(files)


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES):
        yield chunk
        if len(chunk) == CHUNK_BYTES:
            time.sleep(
                0
            )  # gevent switches only when a call would block, and a fast disk or sender never does


class _Text:
    """Gathers one field at a time, and counts them all, since they stay in memory."""

    def __init__(self) -> None:
        allowed = settings()
        self._most = FIELD_BYTES + allowed.max_request_images * (
            allowed.max_id_bytes + allowed.max_metadata_bytes
        )
        self._size = 0
        self._pieces: list[bytes] = []

    def count(self, size: int) -> None:
        self._size += size
        if self._size > self._most:
            raise ResightError(
                "too_large", f"The text fields of a request may have {self._most:,} bytes in all."
            )

    def write(self, data: bytes) -> None:
        self.count(len(data))
        self._pieces.append(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


class _Spool(SpooledTemporaryFile[bytes]):
    def __init__(self, filename: str) -> None:
        super().__init__(SPOOLED_BYTES)
        self.size = 0
        self._filename = filename
        self._head = b""

    def write(self, data: Any) -> int:
        self._head += data[: HEAD_BYTES - len(self._head)]
        self.size += len(data)
        limits.within(size_limit(self._head), self.size, f"The bytes of {self._filename!r}")
        return super().write(data)
