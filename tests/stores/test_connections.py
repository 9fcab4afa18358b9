"""Our HTTP connections, against a server that says exactly what a test tells it to."""

import socket
import ssl
from contextlib import contextmanager, suppress
from threading import Thread

import pytest

from resight.store.connections import Connections, IncompleteReadError

OK = b"HTTP/1.1 200 OK\r\n"
WHOLE = OK + b"Content-Length: 5\r\n\r\nwhole"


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


@pytest.mark.parametrize(
    "answer",
    [WHOLE, OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nwh\r\n3\r\nole\r\n0\r\n\r\n", OK + b"\r\nwhole"],
)
def test_a_body_is_read_however_its_end_is_marked(answer):
    with serving([answer]) as origin:
        assert Connections(origin).request("GET", "/", {}).data == b"whole"


@pytest.mark.parametrize(
    ("answer", "error"),
    [(WHOLE[:-1], IncompleteReadError), (OK, ConnectionResetError), (b"+PONG\r\n", ConnectionError)],
)
def test_a_broken_answer_is_an_error(answer, error):
    with serving([answer]) as origin, pytest.raises(error):
        assert Connections(origin).request("GET", "/", {}).data


def test_a_connection_is_used_again_but_not_after_a_refused_put():
    refusal = b"HTTP/1.1 412 Precondition Failed\r\nContent-Length: 0\r\n\r\n"
    with serving([WHOLE, refusal, b"unused"], [WHOLE]) as origin:
        pool = Connections(origin)
        assert [pool.request("PUT", "/", {}, b"1").data for _ in range(3)] == [b"whole", b"", b"whole"]


def test_a_certificate_is_checked(self_signed, monkeypatch):
    certificate, key = self_signed
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    with serving([WHOLE], tls=tls) as origin, pytest.raises(ssl.SSLCertVerificationError):
        Connections(origin).request("GET", "/", {})
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with serving([WHOLE, WHOLE], tls=tls) as origin:
        pool = Connections(origin)
        assert [pool.request("GET", "/", {}).data for _ in range(2)] == [b"whole"] * 2
