"""What every call on one collection starts from."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from resight.client.jobs import Submitted
from resight.client.transport import Transport
from resight.contract.collections import Collection, CollectionName
from resight.contract.errors import ResightError
from resight.contract.status import Status

NAMES: TypeAdapter[str] = TypeAdapter(CollectionName)
PAGE = 1000


class Calls:
    def __init__(self, transport: Transport, name: str, status: Callable[[], Status]) -> None:
        try:  # Here, because a name such as `..` would change the URL, and never reach the service.
            self.name = NAMES.validate_python(name)
        except ValidationError as error:
            raise ResightError(
                "invalid_request",
                f"{name!r} cannot name a collection. Use 1 to 64 letters, digits, dots, dashes and "
                "underscores, and begin with a letter or a digit.",
            ) from error
        self._transport = transport
        self._status = status
        self._path = f"/v1/collections/{name}"

    def info(self) -> Collection:
        return self._transport.call(Collection, "GET", self._path)

    def _submit[Reply: BaseModel](
        self, result: type[Reply], method: str, call: str, **request: Any
    ) -> Submitted[Reply]:
        return Submitted.by(self._transport, result, method, f"{self._path}/{call}", **request)
