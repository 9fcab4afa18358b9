"""Signed requests to one bucket, with the retries that S3 asks for and every failure as a `ResightError`."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import responses
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit
from xml.etree import ElementTree

import pycurl
import urllib3
from minio import Minio
from minio.credentials.providers import EnvAWSProvider, IamAwsProvider, Provider, StaticProvider
from minio.error import MinioException, S3Error

from resight.config import Settings
from resight.contract.errors import ResightError
from resight.store.connections import CONNECT_SECONDS, READ_SECONDS, Connections, Reply

TIMEOUT = urllib3.Timeout(connect=CONNECT_SECONDS, read=READ_SECONDS)
# S3 asks clients to repeat a request that it answers with 5xx. We give up after 1.5 s of pauses.
PASSING = (429, 500, 502, 503, 504)
MAX_RETRIES = 5
BACKOFF_SECONDS = 0.05
UNANSWERED = 0  # the status of a try that got no answer
RETRIES = urllib3.Retry(
    total=MAX_RETRIES,
    connect=1,
    read=1,
    other=0,
    redirect=False,
    allowed_methods=None,
    status_forcelist=PASSING,
    backoff_factor=BACKOFF_SECONDS,
    backoff_jitter=BACKOFF_SECONDS,
    raise_on_status=False,
    respect_retry_after_header=False,
)
# How MinIO fails on an object whose data or metadata is corrupt on disk. At a later block, it breaks off.
CORRUPTION_SIGNS = ("SlowDownRead", "cause(")


class StoreError(ResightError):
    def __init__(self, cause: str, *, maybe_corrupt: bool = False) -> None:
        super().__init__(
            "store_unavailable", f"The object store {cause.rstrip('.')}. Try again once it is well."
        )
        self.maybe_corrupt = maybe_corrupt


class Endpoint(NamedTuple):
    prefix: str  # of every object's URL
    region: str


class S3:
    """The SDK lists, deletes and sends large files. `request` is for the calls that every image makes."""

    def __init__(self, settings: Settings) -> None:
        url = urlsplit(settings.s3_url)
        self.bucket = settings.s3_bucket
        self._credentials = _credentials(settings)
        self._sdk = Minio(
            url.netloc,
            credentials=self._credentials,
            secure=url.scheme == "https",
            region=settings.s3_region,  # if None, the URL names it or the store is asked
            http_client=urllib3.PoolManager(maxsize=32, timeout=TIMEOUT, retries=RETRIES),
        )
        self._exists = False

    @contextmanager
    def sdk(self) -> Iterator[Minio]:
        """Makes the bucket on first use. The original errors are dropped, since they quote tokens."""
        try:
            if not self._exists:
                self._make_bucket()
            yield self._sdk
        except S3Error as error:
            raise self._refusal(error.code or "", error.message or "") from None
        except pycurl.error as error:
            code, cause = error.args
            broke_off = code == pycurl.E_PARTIAL_FILE
            raise StoreError(f"does not answer ({cause})", maybe_corrupt=broke_off) from None
        except (urllib3.exceptions.HTTPError, MinioException) as error:
            cause = type(getattr(error, "reason", None) or error).__name__
            raise StoreError(f"does not answer ({cause})") from None
        except ValueError:
            raise StoreError("cannot be used, since no credentials could be had for it") from None

    def request(
        self,
        method: str,
        key: str,
        body: bytes | None = None,
        headers: dict[str, str] | None = None,
        *,
        tolerate: tuple[int, ...] = (),
        tries: list[int] | None = None,
    ) -> Reply:
        """The statuses of the tries that were repeated are added to `tries`."""
        tries = [] if tries is None else tries
        with self.sdk():
            while True:
                try:
                    reply = self._send(method, key, body, headers or {})
                    status = reply.status
                    if reply.was_resent:
                        tries.append(UNANSWERED)
                except pycurl.error:
                    if UNANSWERED in tries or len(tries) >= MAX_RETRIES:
                        raise
                    status = UNANSWERED
                if status not in (UNANSWERED, *PASSING) or len(tries) >= MAX_RETRIES:
                    break
                time.sleep(BACKOFF_SECONDS * (2 ** len(tries) - random.random()))
                tries.append(status)
        if 200 <= status < 300:
            return reply
        code, message = _failure(status, reply.data)
        if status in tolerate and code != "NoSuchBucket":
            return reply
        raise self._refusal(code, message)

    @cached_property
    def endpoint(self) -> Endpoint:
        """The SDK knows how each provider names a bucket's host and region. A signed URL shows both."""
        url = urlsplit(self._sdk.get_presigned_url("GET", self.bucket, "key"))
        region = parse_qs(url.query)["X-Amz-Credential"][0].split("/")[-3]
        return Endpoint(url._replace(query="").geturl().removesuffix("key"), region)

    @cached_property
    def _connections(self) -> Connections:
        return Connections(self.endpoint.region)

    def _send(self, method: str, key: str, body: bytes | None, headers: dict[str, str]) -> Reply:
        url = self.endpoint.prefix + quote(key)
        return self._connections.request(method, url, self._credentials.retrieve(), headers, body)

    def _make_bucket(self) -> None:
        try:
            self._exists = self._sdk.bucket_exists(self.bucket)
        except S3Error as error:
            if error.code != "NoSuchBucket":  # the question for its region meets this first
                raise
        if not self._exists:
            with suppress(S3Error):  # another process was first, or the next call will say what is wrong
                self._sdk.make_bucket(self.bucket)

    def _refusal(self, code: str, message: str) -> StoreError:
        self._exists &= code != "NoSuchBucket"
        maybe_corrupt = any(sign in code + message for sign in CORRUPTION_SIGNS)
        return StoreError(f"answered {code}: {message}", maybe_corrupt=maybe_corrupt)


def _credentials(settings: Settings) -> Provider:
    if settings.s3_access_key and settings.s3_secret_key:
        token = settings.s3_session_token.get_secret_value() if settings.s3_session_token else None
        return StaticProvider(
            settings.s3_access_key.get_secret_value(), settings.s3_secret_key.get_secret_value(), token
        )
    if settings.s3_role:
        return IamAwsProvider(http_client=urllib3.PoolManager(timeout=TIMEOUT, retries=RETRIES))
    return EnvAWSProvider()


def _failure(status: int, body: bytes) -> tuple[str, str]:
    with suppress(ElementTree.ParseError):
        error = ElementTree.fromstring(body)
        return error.findtext("Code", ""), error.findtext("Message", "")
    return str(status), responses.get(status, "")
