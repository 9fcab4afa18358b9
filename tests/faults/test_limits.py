import json
import os
import signal
import socket
import struct
import zlib

import pytest

from resight.client import Upload
from tests.faults.breaking import peak_bytes
from tests.service.looking import ids, path, refusal
from tests.synthetic import jpeg


@pytest.mark.parametrize(
    ("limit", "images", "fields"),
    [
        ("max_image_bytes", [bytes(3_000_001)], {}),
        ("max_request_bytes", [bytes(2_000_000)] * 3, {}),
        ("max_request_images", [b"x"] * 41, {}),
        ("max_id_bytes", [b"x"], {"id": "é" * 513}),
        ("max_metadata_bytes", [b"x"], {"metadata": json.dumps({"note": "x" * 65_536})}),
        ("nested", [b"x"], {"metadata": '{"a":' * 40 + "1" + "}" * 40}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit_is_refused_by_name(http, collection, limit, images, fields):
    reply = http.post(path(collection, "images"), data=fields, files=[("image", data) for data in images])
    assert refusal(reply) == (413, "too_large")
    assert limit in reply.json()["error"]["message"]
    assert (ids(collection), collection.info().pending) == ([], 0)


def test_a_huge_request_is_refused_before_its_body_is_sent(frail, collection):
    head = (
        f"POST {path(collection, 'images')} HTTP/1.1\r\nHost: resight\r\n"
        f"Authorization: Bearer {frail.key}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 50000000000\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", int(frail.environment["RESIGHT_PORT"])), 30) as gateway:
        gateway.sendall(head.encode())
        assert gateway.recv(12) == b"HTTP/1.1 413"


def test_a_small_file_that_declares_a_huge_picture_takes_no_memory(frail, collection):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0))
    bomb = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b"")
    before = peak_bytes(frail, "extraction")
    (failure,) = collection.add(Upload(bomb, "bomb")).failed
    assert failure.code == "too_large"
    assert peak_bytes(frail, "extraction") - before < 50_000_000


def test_a_full_backlog_asks_for_patience_and_then_takes_more(frail, http, collection):
    batch = [("image", jpeg(n)) for n in range(30)]
    os.killpg(frail.pid("extraction"), signal.SIGSTOP)
    try:
        first, second = (http.post(path(collection, "images"), files=batch) for _ in range(2))
    finally:
        os.killpg(frail.pid("extraction"), signal.SIGCONT)
    assert (first.status_code, refusal(second)) == (202, (429, "backlog_full"))
    assert second.headers["Retry-After"]
    assert http.get(first.headers["Location"], params={"wait": 60}).json()["state"] == "succeeded"
    assert http.post(path(collection, "images"), files=batch[:25]).status_code == 202
