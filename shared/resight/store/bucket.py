"""An S3 bucket: plain calls, and the conditional puts that order writes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import IO, NamedTuple, cast
from urllib.parse import urlsplit
from xml.etree import ElementTree

import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error

from resight.config import Settings
from resight.contract.errors import ResightError

CHUNK_BYTES = 1 << 20
TIMEOUT = urllib3.Timeout(connect=2, read=30)


class Fetched(NamedTuple):
    data: bytes
    etag: str


class Download(NamedTuple):
    chunks: Iterator[bytes]
    size: int


class Listed(NamedTuple):
    key: str
    etag: str
    size: int
    modified: datetime


class Bucket:
    def __init__(self, settings: Settings) -> None:
        url = urlsplit(settings.s3_url)
        self._name = settings.s3_bucket
        self._http = urllib3.PoolManager(maxsize=32, timeout=TIMEOUT, retries=False, blocksize=CHUNK_BYTES)
        self._client = Minio(
            url.netloc,
            access_key=settings.s3_access_key.get_secret_value(),
            secret_key=settings.s3_secret_key.get_secret_value(),
            secure=url.scheme == "https",
            region=settings.s3_region,
            http_client=self._http,
        )
        self._exists = False

    def put(self, key: str, data: bytes) -> None:
        self._request("PUT", key, data)

    def upload(self, key: str, stream: IO[bytes], size: int) -> None:
        # A small body goes out in one packet with its headers.
        body = stream.read(size) if size <= CHUNK_BYTES else stream
        self._request("PUT", key, body, {"Content-Length": str(size)})

    def swap(self, key: str, data: bytes, etag: str | None) -> str | None:
        """Put, only if the object still has `etag` (None: is still absent). The new etag, or None if not."""
        condition = {"If-Match": f'"{etag}"'} if etag else {"If-None-Match": "*"}
        reply = self._request("PUT", key, data, condition, tolerate=(404, 409, 412))
        return _etag(reply) if reply.status == 200 else None

    def get(self, key: str) -> Fetched | None:
        reply = self._request("GET", key, tolerate=(404,))
        return Fetched(reply.data, _etag(reply)) if reply.status == 200 else None

    def download(self, key: str) -> Download | None:
        reply = self._request("GET", key, tolerate=(404,), preload=False)
        if reply.status != 200:
            return None
        return Download(reply.stream(CHUNK_BYTES), int(reply.headers["Content-Length"]))

    def walk(self, prefix: str, after: str | None = None) -> Iterator[Listed]:
        """Every object under a prefix, in order of key."""
        with self._reached():
            for item in self._client.list_objects(self._name, prefix, recursive=True, start_after=after):
                modified = cast(datetime, item.last_modified)
                yield Listed(str(item.object_name), str(item.etag), item.size or 0, modified)

    def children(self, prefix: str) -> list[str]:
        """The objects and folders directly under a prefix."""
        with self._reached():
            return [str(item.object_name) for item in self._client.list_objects(self._name, prefix)]

    def delete(self, keys: Iterable[str]) -> None:
        with self._reached():
            for error in self._client.remove_objects(self._name, map(DeleteObject, keys)):
                raise _unavailable(f"refused a delete ({error.code})")

    def _request(
        self,
        method: str,
        key: str,
        body: bytes | IO[bytes] | None = None,
        headers: dict[str, str] | None = None,
        *,
        tolerate: tuple[int, ...] = (),
        preload: bool = True,
    ) -> urllib3.BaseHTTPResponse:
        # The SDK only signs: its own put takes no conditions, and it hashes every body first.
        url = self._client.get_presigned_url(method, self._name, key, timedelta(hours=1))
        with self._reached():
            reply = self._http.urlopen(method, url, body=body, headers=headers, preload_content=preload)
            if reply.status == 200:
                return reply
            code, message = _failure(reply)
        if reply.status in tolerate and code != "NoSuchBucket":
            return reply
        raise _unavailable(f"answered {code}: {message}")

    @contextmanager
    def _reached(self) -> Iterator[None]:
        """Makes the bucket on first use. The original errors are dropped: they quote signed addresses."""
        try:
            if not self._exists and not self._client.bucket_exists(self._name):
                with suppress(S3Error):  # another process was first, or else the call will say what is wrong
                    self._client.make_bucket(self._name)
            self._exists = True
            yield
        except S3Error as error:
            self._exists = False
            raise _unavailable(f"answered {error.code}: {error.message}") from None
        except (urllib3.exceptions.HTTPError, MinioException) as error:
            raise _unavailable(f"does not answer ({type(error).__name__})") from None


def _etag(reply: urllib3.BaseHTTPResponse) -> str:
    return reply.headers["ETag"].strip('"')


def _failure(reply: urllib3.BaseHTTPResponse) -> tuple[str, str]:
    with suppress(ElementTree.ParseError):
        error = ElementTree.fromstring(reply.data)
        return error.findtext("Code", ""), error.findtext("Message", "")
    return str(reply.status), reply.reason or ""


def _unavailable(cause: str) -> ResightError:
    return ResightError(
        "store_unavailable", f"The object store {cause.rstrip('.')}. Try again once it is well."
    )
