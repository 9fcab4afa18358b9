"""Routes whose annotations validate the request, check it against the key, and describe it to OpenAPI.

A view's `query`, `form` and `body` parameters are parsed from those parts of the request. Every field that
is typed as a `CollectionName` must be one of the key's collections, so no view has to check that itself.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from flask import Blueprint, Response, request
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetPydanticSchema,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails, core_schema, from_json, to_json
from werkzeug.datastructures import CombinedMultiDict, FileStorage, MultiDict

from resight.config import settings
from resight.contract.collections import CollectionName
from resight.contract.errors import ResightError
from resight.contract.files import LOCATION_FACTS
from resight.contract.jobs import Job
from resight.gateway.access import Access, caller, require, require_collections

NAME_RULE = get_args(CollectionName)[1]  # Marks the fields that name a collection.
BODY_BYTES = 2_000_000


def _file(value: object) -> FileStorage:
    if not isinstance(value, FileStorage):
        raise ValueError("send it as a file upload, with a file name")
    return value


def parse_json(text: str | bytes) -> Any:
    if not isinstance(text, str | bytes):
        raise ValueError("send it as a text field that holds JSON")
    return from_json(text, allow_inf_nan=False)


File = Annotated[
    FileStorage,
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(_file)),
    WithJsonSchema({"type": "string", "format": "binary"}),
]
AS_JSON = BeforeValidator(parse_json, json_schema_input_type=str)


class Fields(BaseModel):
    """A query string or a form. A misspelt field is refused, since ignoring it would change the answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Path(BaseModel):
    """The variables that a route's rule may have."""

    name: CollectionName = "default"
    job_id: str = ""
    key_id: str = ""


@dataclass(frozen=True)
class Route:
    method: str
    rule: str
    access: Access
    view: Callable[..., Any]
    inputs: dict[str, type[BaseModel]]
    output: type[Any]
    media: str | None  # The type of a body that is not JSON: the request's for a PUT, and else the reply's.


ROUTES: list[Route] = []
api = Blueprint("api", __name__)


def route[View: Callable[..., Any]](
    method: str, rule: str, access: Access, media: str | None = None
) -> Callable[[View], View]:
    def register(view: View) -> View:
        hints = get_type_hints(view)
        inputs: dict[str, Any] = {
            place: hints[place] for place in ("query", "form", "body") if place in hints
        }
        found = Route(method, rule, access, view, inputs, hints["return"], media)
        ROUTES.append(found)
        api.add_url_rule(rule, view.__name__, lambda **path: _answer(found, path), methods=[method])
        return view

    return register


def as_json(model: BaseModel, status: int = 200) -> Response:
    return Response(model.model_dump_json(), status, mimetype="application/json")


def _answer(found: Route, path: dict[str, str]) -> Response:
    require(found.access)  # before any of the body is read
    require_collections([path["name"]] if "name" in path else [])
    if "form" in found.inputs:
        request.max_content_length = settings().max_request_bytes
    elif "body" in found.inputs:  # JSON's escapes take up to six times the room.
        request.max_content_length = max(BODY_BYTES, 8 * settings().max_metadata_bytes)
    with _refusing_faults():
        Path.model_validate(path)
        parsed = {place: model.model_validate(_read(place, model)) for place, model in found.inputs.items()}
    require_collections(name for fields in parsed.values() for name in _collections_in(fields))
    answer = found.view(**path, **parsed)
    if isinstance(answer, Response):
        return answer
    reply = as_json(answer)
    if found.access != "open" and not caller().sees_places and b'"facts":{' in reply.data:
        reply.data = to_json(_without_places(answer.model_dump(mode="json")))
    if isinstance(answer, Job) and not answer.ended:
        reply.status_code = 202
        reply.headers["Location"] = f"/v1/jobs/{answer.id}"
    return reply


def _collections_in(fields: BaseModel) -> Iterator[str]:
    for name in _collection_fields(type(fields)):
        if (value := getattr(fields, name)) is not None:
            yield from [value] if isinstance(value, str) else value


@cache
def _collection_fields(model: type[BaseModel]) -> list[str]:
    def is_marked(hint: object) -> bool:
        return hint is NAME_RULE or any(map(is_marked, get_args(hint)))

    hints = get_type_hints(model, include_extras=True)
    return [name for name in model.model_fields if is_marked(hints[name])]


def _without_places(value: Any, name: str = "") -> Any:
    """A reply without the place in any file's facts. Metadata is the user's own, and stays whole."""
    if isinstance(value, list):
        return [_without_places(item) for item in value]
    if not isinstance(value, dict) or name == "metadata":
        return value
    hidden = LOCATION_FACTS if name == "facts" else ()
    return {key: _without_places(item, key) for key, item in value.items() if key not in hidden}


def _read(place: str, model: type[BaseModel]) -> Any:
    if place == "body":
        return parse_json(request.get_data() or b"{}")
    sources: list[MultiDict[str, Any]] = [request.args] if place == "query" else [request.form, request.files]
    fields = {}
    for name, values in CombinedMultiDict(sources).lists():
        repeatable = name in model.model_fields and get_origin(model.model_fields[name].annotation) is list
        if len(values) > 1 and not repeatable:
            raise ValueError(f"`{name}` was given more than once")
        fields[name] = values if repeatable else values[0]
    return fields


@contextmanager
def _refusing_faults() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        # A union reports each of its branches. Keep one fault a field, and prefer our own messages.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] in ("value_error", "extra_forbidden"))
        causes = {fault["loc"][:1]: _cause(fault) for fault in faults}
        raise ResightError("invalid_request", _sentence("; ".join(causes.values()))) from None
    except ValueError as error:
        raise ResightError("invalid_request", f"The request cannot be read: {error}.") from None


def _cause(fault: ErrorDetails) -> str:
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        cause = f"`{fault['loc'][-1]}` is not known here"
    elif (
        fault["type"] == "string_pattern_mismatch"
        and fault["ctx"]["pattern"] == NAME_RULE.metadata[0].pattern
    ):
        cause = "a collection's name is 1 to 64 letters (A to Z), digits, dots, dashes and underscores, "
        cause += "and begins with a letter or a digit"
    return f"{fault['loc'][0]}: {cause}" if fault["loc"] else cause


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
