"""Signed calls through libcurl, which takes a third of the CPU that urllib3 and the SDK's signer do."""

import ssl
import sys
from typing import NamedTuple

import pycurl
from minio.credentials.credentials import Credentials

CONNECT_SECONDS, READ_SECONDS = 2, 30
CHUNK_BYTES = 1 << 19
CONCURRENT_CALLS = 32


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]  # by names in lower case
    data: bytes
    was_resent: bool  # libcurl sends a request again if a kept connection closes without an answer


class Connections:
    """Each handle keeps one connection alive. Every failure to get an answer is a `pycurl.error`."""

    def __init__(self, region: str) -> None:
        trusted = ssl.get_default_verify_paths()  # The wheel does not know where this system keeps them.
        options = {
            pycurl.AWS_SIGV4: f"aws:amz:{region}:s3",
            pycurl.CAINFO: trusted.cafile,
            pycurl.CAPATH: trusted.capath,
            pycurl.PROXY: "",  # The SDK uses none either.
            pycurl.NOSIGNAL: True,
            pycurl.CONNECTTIMEOUT: CONNECT_SECONDS,
            pycurl.LOW_SPEED_LIMIT: 1,
            pycurl.LOW_SPEED_TIME: READ_SECONDS,
            pycurl.BUFFERSIZE: CHUNK_BYTES,
            pycurl.UPLOAD_BUFFERSIZE: CHUNK_BYTES,
        }
        self._options = {option: value for option, value in options.items() if value is not None}
        self._idle: list[pycurl.Curl] = []

    def request(
        self, method: str, url: str, keys: Credentials, headers: dict[str, str], body: bytes | None
    ) -> Reply:
        lines: list[bytes] = []
        pieces: list[bytes] = []
        sends = 0

        def count_send(*_addresses: object) -> int:
            nonlocal sends
            sends += 1
            return int(pycurl.PREREQFUNC_OK)

        headers = headers | {
            "x-amz-content-sha256": "UNSIGNED-PAYLOAD",  # This saves hashing the body.
            "x-amz-security-token": keys.session_token or "",  # An empty header is left out.
            "content-type": "",
            "expect": "",
        }
        curl = self._take()
        curl.setopt(pycurl.URL, url)
        curl.setopt(pycurl.CUSTOMREQUEST, method)
        curl.setopt(pycurl.USERNAME, keys.access_key.encode())
        curl.setopt(pycurl.PASSWORD, keys.secret_key.encode())
        curl.setopt(pycurl.HTTPHEADER, [f"{name}:{value}" for name, value in headers.items()])
        curl.setopt(pycurl.HEADERFUNCTION, lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, pieces.append)
        curl.setopt(pycurl.PREREQFUNCTION, count_send)
        if body is not None:
            curl.setopt(pycurl.POSTFIELDS, body)
        _perform(curl)
        status = curl.getinfo(pycurl.RESPONSE_CODE)
        curl.reset()
        # MinIO drops the connection after it refuses a put, and does not say that it will.
        if status < 400 or body is None:
            self._idle.append(curl)
        fields = (line.decode("latin-1").partition(":") for line in lines)
        found = {name.lower(): value.strip() for name, _, value in fields}
        return Reply(status, found, b"".join(pieces), sends > 1)

    def _take(self) -> pycurl.Curl:
        try:
            curl = self._idle.pop()
        except IndexError:
            curl = pycurl.Curl()
        for option, value in self._options.items():
            curl.setopt(option, value)
        return curl


def _perform(curl: pycurl.Curl) -> None:
    """Under gevent, the call waits on a real thread, so that the gateway goes on serving."""
    if (monkey := sys.modules.get("gevent.monkey")) and monkey.is_module_patched("socket"):
        from gevent import get_hub, util

        threads = get_hub().threadpool
        threads.maxsize = CONCURRENT_CALLS
        # An error that is raised in the pool would be printed there too.
        if error := threads.apply(util.wrap_errors(pycurl.error, curl.perform)):
            raise error
    else:
        curl.perform()
