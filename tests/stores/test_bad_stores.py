"""Stores that misbehave, played by a proxy before MinIO, and objects that are damaged on its disk."""

import io
import json
import os
import subprocess
from contextlib import suppress

import pytest
from minio.credentials import AssumeRoleProvider
from pydantic import SecretStr, ValidationError

from resight.config import Settings
from resight.contract.errors import ResightError
from resight.store.bucket import PART_BYTES, Bucket, UnsuitableStoreError, attempts
from resight.store.s3 import S3
from tests.instance import RESIGHT, outside_environment
from tests.stores.proxy import error


def ignoring(proxy, header):
    """The header is signed, so the put is passed on under a new signature."""

    def answer(request):
        if header in request.headers:
            with S3(proxy.settings).sdk() as sdk:
                url = sdk.get_presigned_url("PUT", *request.path.split("/", 2)[1:])
            request.path = url.removeprefix(proxy.settings.s3_url)
            for name in (header, "Authorization", "X-Amz-Date", "x-amz-content-sha256"):
                del request.headers[name]
        return proxy.forward(request)

    proxy.answer = answer


@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_a_store_that_ignores_a_condition_takes_no_conditional_put(proxy, header):
    ignoring(proxy, header)
    bucket = Bucket(proxy.settings)
    with pytest.raises(UnsuitableStoreError, match=header):
        bucket.swap("key", b"1", None)
    assert list(bucket.walk("")) == []


def test_the_gateway_refuses_to_start_on_such_a_store(proxy, local):
    ignoring(proxy, "If-Match")
    environment = outside_environment() | local.environment | {"RESIGHT_S3_URL": proxy.settings.s3_url}
    ended = subprocess.run([*RESIGHT, "serve"], env=environment, capture_output=True, text=True, timeout=120)
    assert ended.returncode
    assert "Cannot start gateway. The object store ignores If-Match" in ended.stderr


def test_a_store_that_takes_only_bare_etags_works(proxy):
    def answer(request):
        quoted = '"' in request.headers.get("If-Match", "")
        return error(412, "PreconditionFailed") if quoted else proxy.forward(request)

    proxy.answer = answer
    bucket = Bucket(proxy.settings)
    assert bucket.swap("key", b"2", bucket.swap("key", b"1", None))


def test_a_loop_of_swaps_ends(monkeypatch):
    monkeypatch.setattr("resight.store.bucket.SWAP_ATTEMPTS", 3)
    with pytest.raises(ResightError, match="3 conditional puts of the record"):
        list(attempts("the record"))


def test_passing_errors_are_retried(proxy):
    proxy.answer = lambda request: (
        proxy.forward(request) if len(proxy.requests) % 2 else error(503, "SlowDown")
    )
    bucket = Bucket(proxy.settings)
    etag = bucket.swap("key", b"1", None)
    assert (bucket.get("key"), bucket.children("k")) == ((b"1", etag), ["key"])


def test_a_put_whose_answer_was_lost_is_not_taken_for_a_rival(proxy):
    bucket = Bucket(proxy.settings)
    bucket.prove()

    def lose_answer(request):
        proxy.answer = proxy.forward
        proxy.forward(request)
        return error(500, "InternalError")

    proxy.answer = lose_answer
    assert bucket.swap("key", b"ours", None) == bucket.get("key").etag
    proxy.answer = lose_answer
    with pytest.raises(ResightError, match="did not say"):
        bucket.swap("key", b"perhaps overwritten since", None)


def test_opening_a_small_object_takes_one_request(proxy):
    bucket = Bucket(proxy.settings)
    bucket.put("key", bytes(3_000_000))
    bucket.get("key")
    proxy.requests.clear()
    with bucket.open("key") as file:
        assert len(file.read()) == 3_000_000
    assert len(proxy.requests) == 1


def test_an_outage_that_a_decoder_swallows_is_still_an_outage(proxy):
    bucket = Bucket(proxy.settings)
    bucket.upload("film", io.BytesIO(bytes(PART_BYTES + 1)), PART_BYTES + 1)
    with pytest.raises(ResightError, match="AccessDenied"), bucket.open("film") as file:
        proxy.answer = lambda _: error(403, "AccessDenied")
        with suppress(ResightError):
            file.read()


@pytest.mark.parametrize("pattern", ["xl.meta", "*/part.1"])
def test_an_object_that_is_damaged_on_disk_is_named_and_can_be_replaced(minio, local, pattern):
    bucket = Bucket(minio)
    bucket.put("key", bytes(2_000_000))
    (file,) = (local.home.folder("minio") / minio.s3_bucket / "key").glob(pattern)
    os.truncate(file, file.stat().st_size // 2)
    with pytest.raises(ResightError, match="cannot read key") as refusal:
        bucket.get("key")
    assert refusal.value.code == "damaged"
    bucket.put("key", b"new")
    assert bucket.get("key").data == b"new"


def test_a_store_that_can_read_nothing_is_not_blamed_on_the_object(proxy):
    bucket = Bucket(proxy.settings)
    bucket.put("key", b"1")
    proxy.answer = lambda request: error(503, "SlowDownRead" if request.method == "GET" else "SlowDownWrite")
    with pytest.raises(ResightError) as refusal:
        bucket.get("key")
    assert refusal.value.code == "store_unavailable"


def test_the_url_names_the_region(minio):
    s3 = S3(
        minio.model_copy(
            update={"s3_url": "https://s3.eu-west-2.amazonaws.com", "s3_bucket": "resight-photos"}
        )
    )
    # Finding it sends nothing.
    assert s3.endpoint == ("https://resight-photos.s3.eu-west-2.amazonaws.com/", "eu-west-2")


@pytest.fixture
def no_aws(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "RESIGHT_S3_"))]:
        monkeypatch.delenv(name)


def test_without_keys_no_role_is_looked_for(no_aws):
    with pytest.raises(ValidationError, match="RESIGHT_S3_ROLE"):
        Settings(redis_url="unused", s3_url="http://127.0.0.1:1")


def test_session_tokens_and_roles_are_accepted(minio, proxy, no_aws, monkeypatch):
    temporary = AssumeRoleProvider(
        sts_endpoint=minio.s3_url,
        access_key=minio.s3_access_key.get_secret_value(),
        secret_key=minio.s3_secret_key.get_secret_value(),
    ).retrieve()
    given = {
        "s3_access_key": SecretStr(temporary.access_key),
        "s3_secret_key": SecretStr(temporary.secret_key),
        "s3_session_token": SecretStr(temporary.session_token),
    }
    Bucket(minio.model_copy(update=given)).put("key", b"1")

    # The proxy plays a container's credentials service. With this variable set, the SDK asks no other.
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{proxy.settings.s3_url}/role")
    role = {
        "AccessKeyId": temporary.access_key,
        "SecretAccessKey": temporary.secret_key,
        "Token": temporary.session_token,
        "Expiration": "2099-01-01T00:00:00Z",
    }
    proxy.answer = lambda _: (200, {}, json.dumps(role).encode())
    assert Bucket(minio.model_copy(update=dict.fromkeys(given) | {"s3_role": True})).get("key").data == b"1"
    assert [request.path for request in proxy.requests] == ["/role"]
