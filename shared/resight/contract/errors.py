"""Every refusal that Resight can give, with its HTTP status."""

from pydantic import BaseModel

STATUS = {
    "invalid_request": 422,
    "unreadable_image": 422,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "cancelled": 409,
    "too_large": 413,
    "backlog_full": 429,
    "rate_limited": 429,
    "damaged": 500,
    "internal": 500,
    "worker_lost": 500,
    "model_unavailable": 503,
    "not_ready": 503,
    "rebuilding": 503,
    "store_unavailable": 503,
}


class Problem(BaseModel):
    code: str
    message: str

    @property
    def may_pass(self) -> bool:
        """Whether the same request may succeed later. A code that is not listed is a broken connection's."""
        status = STATUS.get(self.code, 500)
        return status == 429 or status >= 500


class ErrorReply(BaseModel):
    error: Problem


class ResightError(Exception):
    """A failure that the user can act on: `message` names the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def problem(self) -> Problem:
        return Problem(code=self.code, message=self.message)
