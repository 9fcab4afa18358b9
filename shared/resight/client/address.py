"""Finds the service and its key."""

import os
from urllib.parse import urlsplit

from resight.contract.errors import ResightError
from resight.home import DEFAULT_PORT, Home

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")


def locate(url: str | None, key: str | None, home: str | os.PathLike[str] | None) -> tuple[str, str | None]:
    """Arguments win over the environment, which wins over the instance that runs in the default home."""
    local = Home.find(home).environment()
    given = {} if home and local else os.environ
    local_url = local.get("RESIGHT_URL")
    default_url = f"http://127.0.0.1:{given.get('RESIGHT_PORT') or DEFAULT_PORT}"
    url = url or given.get("RESIGHT_URL") or (not given.get("RESIGHT_PORT") and local_url) or default_url
    place = _place(url)
    # The home's key goes to the home's own gateway, and nowhere else.
    local_key = local["RESIGHT_API_KEY"] if local_url and _place(local_url) == place else None
    return url.rstrip("/"), key or given.get("RESIGHT_API_KEY") or local_key


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in LOOPBACK_NAMES


def _place(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return "localhost" if is_local(url) else parts.hostname, parts.port
    except ValueError:
        pass
    raise ResightError("invalid_request", f"{url!r} is no address. Give one like http://127.0.0.1:8750.")
