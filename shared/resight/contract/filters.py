"""Metadata filters: `{"field": condition, ...}` holds where every condition does."""

from collections.abc import Iterator
from typing import Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    model_validator,
)

MAX_FILTERED_TEXT = 1024

Scalar = StrictBool | StrictInt | StrictFloat | StrictStr
Bound = StrictInt | StrictFloat | StrictStr


class Condition(BaseModel):
    """Holds where one value of the field passes every given test, and `not` does not hold."""

    model_config = ConfigDict(extra="forbid", serialize_by_alias=True, allow_inf_nan=False)

    one_of: list[Scalar] | None = Field(None, alias="in")
    gt: Bound | None = None
    gte: Bound | None = None
    lt: Bound | None = None
    lte: Bound | None = None
    negated: "Scalar | list[Scalar] | Condition | None" = Field(None, alias="not")

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if all(test is None for _, test in self):
            raise ValueError("a condition needs one of in, gt, gte, lt, lte and not")
        return self


# A bare value means "equal", and a bare list means "one of".
Test = Scalar | list[Scalar] | Condition
Filter = dict[str, Test]


def filterable(value: JsonValue) -> Iterator[bool | int | float | str]:
    """The values that a metadata field offers to filters: short scalars, alone or in a list."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, bool | int | float) or (isinstance(item, str) and len(item) <= MAX_FILTERED_TEXT):
            yield item
