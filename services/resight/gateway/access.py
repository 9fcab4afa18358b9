"""Who may do what. Browsers hold a bearer token too, never a cookie, so no other origin can act for them."""

import hmac
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from flask import g, request

from resight.config import settings
from resight.contract.errors import ResightError
from resight.contract.jobs import Job, QueryKind
from resight.contract.keys import Caller, Key
from resight.gateway import origins, sessions
from resight.gateway.keyring import KEY_PREFIX, keyring, seconds_to_wait, sha256

# `sign-in` takes any key, or the token of a sign-in link.
Access = Literal["open", "sign-in", "read", "write", "admin"]
ROLES = ("read", "write", "admin")  # Each may do all that those before it may.
API_KEY = Caller(id="api", name="the API key", role="admin")
READ_KEY = Caller(id="read", name="the read-only key", role="read")


class RateLimitedError(ResightError):
    def __init__(self, key: Key, seconds: int) -> None:
        super().__init__(
            "rate_limited",
            f"This key has a rate_limit of {key.rate_limit:,} requests a minute. Try again in {seconds} s.",
        )
        self.seconds = seconds


class Credential(NamedTuple):
    caller: Caller
    key_hash: str
    key: Key | None = None  # The two keys of the settings have no limits, and so no entry.
    session_id: str | None = None


def require(access: Access) -> None:
    if access == "open":
        return
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    bearer = bearer.strip() if scheme.lower() == "bearer" else ""
    found = _as_key(bearer) or _as_session(bearer) or (_as_link(bearer) if access == "sign-in" else None)
    if found is None:
        raise ResightError("unauthorized", _why_unknown(bearer, access))
    origins.require(found.key.origins if found.key else [])
    if found.key and (seconds := seconds_to_wait(found.key)):
        raise RateLimitedError(found.key, seconds)
    g.credential = found
    if access == "admin" and found.caller.role != "admin":
        raise ResightError("forbidden", "Only the API key can manage keys and make sign-in links.")
    if access == "write" and found.caller.role == "read":
        raise ResightError("forbidden", "This key can only search and look. Use one that can write.")


def require_collections(names: Iterable[str]) -> None:
    """The answer is the same whether or not the collection exists."""
    for name in names:
        if not caller().reaches(name):
            allowed = ", ".join(caller().collections or [])
            raise ResightError(
                "forbidden", f"This key is not for the collection {name!r}. It is for {allowed}."
            )


def sees(job: Job) -> bool:
    """A job on no collection, or on several, is hidden from every limited key but the one that asked."""
    if job.collection is None:
        return caller().collections is None or job.owner == caller().id
    return caller().reaches(job.collection)


def require_job(job: Job) -> Job:
    if not sees(job):
        raise no_job()
    if caller().role == "read" and job.kind not in get_args(QueryKind):
        raise ResightError("forbidden", "A key that can only read sees only searches and comparisons.")
    return job


def no_job() -> ResightError:
    return ResightError("not_found", "There is no such job. Jobs are kept for a day.")


def credential() -> Credential:
    found: Credential = g.credential
    return found


def caller() -> Caller:
    """Who sent this request."""
    return credential().caller


def _as_key(bearer: str) -> Credential | None:
    digest = sha256(bearer)
    for found in _configured():
        if hmac.compare_digest(digest, found.key_hash):
            return found
    stored = keyring().current().by_hash.get(digest) if bearer.startswith(KEY_PREFIX) else None
    return _named(stored.key, digest) if stored else None


def _as_session(bearer: str) -> Credential | None:
    if (session := sessions.parse(bearer)) is None:
        return None
    found = next((each for each in _configured() if each.caller.id == session.key_id), None)
    if found is None and (stored := keyring().current().by_id.get(session.key_id)):
        found = _named(stored.key, stored.sha256)
    if found is None or not sessions.is_valid(session, found.key_hash):
        return None
    return found._replace(caller=found.caller.model_copy(update={"session": True}), session_id=session.id)


def _as_link(bearer: str) -> Credential | None:
    session_id = sessions.redeem_link(bearer)
    if session_id is None or keyring().current().has_ended(session_id):
        return None
    return _configured()[0]._replace(session_id=session_id)


def _configured() -> list[Credential]:
    given = ((API_KEY, settings().api_key), (READ_KEY, settings().read_key))
    return [Credential(who, sha256(secret.get_secret_value())) for who, secret in given if secret]


def _named(key: Key, key_hash: str) -> Credential:
    return Credential(
        Caller(id=key.id, name=key.name, role=key.role, collections=key.collections), key_hash, key
    )


def _why_unknown(bearer: str, access: Access) -> str:
    if not bearer:
        return "Send an API key as `Authorization: Bearer KEY`."
    if sessions.parse(bearer):
        return "This session has ended. Sign in again."
    if access == "sign-in":
        return "This key is not valid, or this link has been used or has expired."
    return "This key is not valid. It may have been revoked, or be another instance's."
