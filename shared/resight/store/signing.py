"""AWS Signature Version 4, for calls on one object. The body is not signed, which saves hashing it."""

import hashlib
import hmac
import time
from functools import lru_cache

from minio.credentials import Credentials

ALGORITHM = "AWS4-HMAC-SHA256"
UNSIGNED = "UNSIGNED-PAYLOAD"


def signed_headers(method: str, host: str, path: str, region: str, keys: Credentials) -> dict[str, str]:
    """`path` is quoted already, and has no query."""
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    headers = {"host": host, "x-amz-content-sha256": UNSIGNED, "x-amz-date": now}
    if keys.session_token:
        headers["x-amz-security-token"] = keys.session_token
    names, scope = ";".join(headers), f"{now[:8]}/{region}/s3/aws4_request"
    lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
    request = hashlib.sha256(f"{method}\n{path}\n\n{lines}\n{names}\n{UNSIGNED}".encode()).hexdigest()
    text = f"{ALGORITHM}\n{now}\n{scope}\n{request}".encode()
    signature = hmac.digest(_signing_key(keys.secret_key, scope), text, "sha256").hex()
    fields = f"Credential={keys.access_key}/{scope}, SignedHeaders={names}, Signature={signature}"
    return headers | {"authorization": f"{ALGORITHM} {fields}"}


@lru_cache(4)
def _signing_key(secret: str, scope: str) -> bytes:
    key = f"AWS4{secret}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    return key
