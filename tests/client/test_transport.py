"""What the client repeats, against a server that drops connections on cue."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from resight.client import ResightError
from resight.client.transport import Transport


@pytest.fixture
def flaky():
    """A transport whose server hangs up on its second request, and the requests that it saw."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            seen.append(self.command)
            if len(seen) != 2:
                self.send_response(200)
                self.end_headers()

        do_GET = do_POST = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        transport = Transport(f"http://127.0.0.1:{server.server_port}", "key", retry_seconds=60)
        transport.send("GET", "/")
        yield transport, seen
        server.shutdown()


@pytest.mark.parametrize(("method", "harmless"), [("GET", False), ("POST", True)])
def test_a_question_is_asked_again(flaky, method, harmless):
    transport, seen = flaky
    assert transport.send(method, "/", harmless=harmless).is_success
    assert seen == ["GET", method, method]


def test_a_write_with_a_lost_answer_is_not(flaky):
    transport, seen = flaky
    with pytest.raises(ResightError, match="may or may not have been accepted"):
        transport.send("POST", "/")
    assert seen == ["GET", "POST"]
