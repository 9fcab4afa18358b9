"""Multipart bodies, without a server."""

import hashlib

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from resight.config import Settings
from resight.contract.errors import ResightError
from resight.gateway import limits, uploads


@pytest.fixture(autouse=True, scope="module")
def small_limits():
    chosen = Settings(redis_url="unused", s3_url="unused", s3_role=True, max_request_images=3)
    with pytest.MonkeyPatch.context() as patch:
        for module in (limits, uploads):
            patch.setattr(module, "settings", lambda: chosen)
        patch.setattr(uploads, "CHUNK_BYTES", 7)
        yield


def received(cut=None, **request):
    sent = httpx.Request("POST", "http://unused", **request)
    return uploads.UploadRequest.from_values(
        method="POST", data=sent.read()[:cut], content_type=sent.headers["Content-Type"]
    )


@given(
    texts=st.lists(st.text(), max_size=3),
    files=st.lists(st.tuples(st.text('aé /\\";', min_size=1), st.binary()), min_size=1, max_size=3),
)
def test_fields_and_files_arrive_as_they_were_sent(texts, files):
    with received(data={"id": texts}, files=[("image", file) for file in files]) as request:
        assert request.form.getlist("id") == texts
        assert [
            (file.filename, uploads.sha256(file), file.read()) for file in request.files.getlist("image")
        ] == [(name, hashlib.sha256(data).hexdigest(), data) for name, data in files]


def test_a_body_that_breaks_off_is_refused():
    with pytest.raises(ValueError, match="end of multipart"):
        received(cut=-20, data={"limit": "1"}, files={"id": (None, "x" * 100)}).form.get("limit")


@pytest.mark.parametrize("as_multipart", [False, True])
def test_text_is_refused_once_it_passes_its_limit(monkeypatch, as_multipart):
    monkeypatch.setattr(uploads, "FIELD_BYTES", 0)
    monkeypatch.setattr(uploads, "CHUNK_BYTES", 10_000)
    with pytest.raises(ResightError, match="text fields"):
        received(data={"id": ["x" * 500_000] * 4}, files=as_multipart and {"a": (None, "")}).form.get("id")
