"""Connections to the store, against a server that says exactly what a test tells it to."""

import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager, suppress
from threading import Thread

import pycurl
import pytest
from minio.credentials import Credentials

from resight.store.connections import Connections

WHOLE = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwhole"


@contextmanager
def serving(*conversations, tls=None):
    """Each conversation is the answers on one connection, which is then closed."""

    def serve():
        for answers in conversations:
            with suppress(OSError), listener.accept()[0] as connection:
                for answer in answers:
                    connection.recv(4096)
                    connection.sendall(answer)

    plain = socket.create_server(("127.0.0.1", 0))
    with tls.wrap_socket(plain, server_side=True) if tls else plain as listener:
        Thread(target=serve, daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"


def put(pool, url):
    return pool.request("PUT", url, Credentials("name", "secret"), {}, b"1")


def test_a_connection_is_used_again_but_not_after_a_refused_put():
    refusal = b"HTTP/1.1 412 Precondition Failed\r\nContent-Length: 0\r\n\r\n"
    with serving([WHOLE, refusal, b"unused"], [WHOLE]) as url:
        pool = Connections("region")
        assert [put(pool, url).data for _ in range(3)] == [b"whole", b"", b"whole"]


def test_a_request_that_was_sent_twice_says_so():
    with serving([WHOLE, b""], [WHOLE]) as url:
        pool = Connections("region")
        assert [put(pool, url).was_resent for _ in range(2)] == [False, True]


def test_under_gevent_a_call_lets_other_greenlets_run():
    """The server is a greenlet, so a call that blocked would never be answered."""
    program = """
from gevent import monkey; monkey.patch_all()
from tests.stores.test_connections import *
with serving([WHOLE], [WHOLE[:-1]]) as url:
    assert put(Connections("region"), url).data == b"whole"
    pytest.raises(pycurl.error, put, Connections("region"), url)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_certificate_is_checked(self_signed, monkeypatch):
    certificate, key = self_signed
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    with serving([WHOLE], tls=tls) as url, pytest.raises(pycurl.error, match="certificate"):
        put(Connections("region"), url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with serving([WHOLE, WHOLE], tls=tls) as url:
        pool = Connections("region")
        assert [put(pool, url).data for _ in range(2)] == [b"whole"] * 2
