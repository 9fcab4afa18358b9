"""Ports to listen on."""

import random
import socket

from resight.contract.errors import ResightError

LOOPBACK = "127.0.0.1"

# Below the range that outgoing connections draw from, so that none takes the port of a restarting store.
QUIET_PORTS = range(20_000, 32_000)


def free_port() -> int:
    for port in random.SystemRandom().sample(QUIET_PORTS, 100):
        try:
            _try_to_listen(LOOPBACK, port)
        except OSError:
            continue
        return port
    raise ResightError("conflict", f"Found no free port on {LOOPBACK}. Check that loopback is up.")


def require_free(host: str, port: int) -> None:
    try:
        _try_to_listen(host, port)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise ResightError(
            "conflict",
            f"Cannot listen on port {port} of {host}: {cause}. "
            "Stop the program that uses it, or choose another with --port or RESIGHT_PORT.",
        ) from error


def _try_to_listen(host: str, port: int) -> None:
    socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
