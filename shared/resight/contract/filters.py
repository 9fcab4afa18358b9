"""Filters as JSON: `{"field": test, ...}` holds where every test does.

The keys `or` and `and` may instead hold a list of filters, of which one or all must hold.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Self, cast

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    Tag,
    model_validator,
)

Scalar = StrictBool | StrictInt | StrictFloat | StrictStr
Scalars = Annotated[list[Scalar], Field(fail_fast=True)]
Bound = StrictInt | StrictFloat | StrictStr
RANGES = ("gt", "gte", "lt", "lte")


class Condition(BaseModel):
    """Holds where one value of the field passes every given test, and `not` does not hold."""

    model_config = ConfigDict(extra="forbid", serialize_by_alias=True, allow_inf_nan=False)

    one_of: Scalars | None = Field(None, alias="in")
    gt: Bound | None = None
    gte: Bound | None = None
    lt: Bound | None = None
    lte: Bound | None = None
    contains: StrictStr | None = Field(None, min_length=1, description="Ignores case and accents.")
    exists: StrictBool | None = Field(None, description="Whether the field holds anything but nulls.")
    negated: Scalar | Scalars | Condition | None = Field(None, alias="not")

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if all(test is None for _, test in self):
            raise ValueError("a condition needs one of in, gt, gte, lt, lte, contains, exists and not")
        return self


# A bare value means "equal", and a bare list means "one of".
Test = Scalar | Scalars | Condition


def _shape(entry: Any) -> str:
    if isinstance(entry, list):
        return "filters" if entry and isinstance(entry[0], dict) else "values"
    return "condition" if isinstance(entry, dict | Condition) else "value"


Entry = Annotated[
    Annotated[Scalar, Tag("value")]
    | Annotated[Scalars, Tag("values")]
    | Annotated[Condition, Tag("condition")]
    | Annotated[list["Filter"], Field(fail_fast=True), Tag("filters")],
    Discriminator(_shape),
]
type Filter = dict[str, Entry]


def resolved(entry: Entry) -> Condition | list[Filter]:
    """An entry of a filter without its short forms: the condition on a field, or the branches of a choice."""
    if isinstance(entry, Condition):
        return entry
    if _shape(entry) == "filters":
        return cast(list[Filter], entry)
    return Condition.model_validate({"in": entry if isinstance(entry, list) else [entry]})


def named_fields(conditions: Filter) -> Iterator[str]:
    for field, entry in conditions.items():
        if isinstance(branches := resolved(entry), list):
            for branch in branches:
                yield from named_fields(branch)
        else:
            yield field
