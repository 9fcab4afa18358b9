"""One field of all of a collection's images, dictionary-encoded: each distinct value is tested once."""

import operator
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from pydantic import JsonValue

from resight.contract.fields import fold
from resight.contract.filters import RANGES, Condition, resolved
from resight.vision.arrays import Bools, Ints

# A value's kind keeps `true` apart from 1, and makes any two values sortable.
BOOLEAN, NUMBER, TEXT, OBJECT = range(4)
Value = tuple[int, Any]
COMPARISONS = dict(zip(RANGES, (operator.gt, operator.ge, operator.lt, operator.le), strict=True))
SORTED_LETTERS = 256  # A cursor carries the text that it stopped at, and must fit in a URL.
EMPTY_BYTES = 100_000  # More than it takes, so that few columns of misspelt fields are kept.
VALUE_BYTES = 250  # What Python takes for one distinct value, apart from its text.


def tagged(item: JsonValue) -> Value:
    if isinstance(item, str):
        return TEXT, item
    if isinstance(item, bool):
        return BOOLEAN, item
    return (NUMBER, item) if isinstance(item, int | float) else (OBJECT, 0)


def sort_key(value: Value) -> Value:
    kind, item = value
    return (kind, fold(item[:SORTED_LETTERS])) if kind == TEXT else value


class Column:
    """With `periods`, values are ISO dates, and a shorter date in a test stands for its whole period."""

    def __init__(self, *, periods: bool = False) -> None:
        self._periods = periods
        self.values: list[Value] = []  # By code. Some may no longer be in use.
        self.slots: Ints = np.zeros(0, np.int32)  # (entries,) a slot has an entry for each of its values.
        self.codes: Ints = np.zeros(0, np.int32)  # (entries,)
        self._code_of: dict[Value, int] = {}
        self._letters = 0
        self._folded: list[str] = []
        self._orders: dict[bool, tuple[list[int], Ints]] = {}

    @property
    def nbytes(self) -> int:
        return EMPTY_BYTES + len(self.values) * VALUE_BYTES + 2 * self._letters + 2 * self.slots.nbytes

    @property
    def is_wasteful(self) -> bool:
        """Most of its values belong to images that have since changed or gone."""
        return len(self.values) > 2 * len(self.codes) + 1000

    def encode(self, item: JsonValue) -> int:
        value = tagged(item)
        if (code := self._code_of.get(value)) is None:
            code = self._code_of[value] = len(self.values)
            self.values.append(value)
            self._letters += len(item) if isinstance(item, str) else 0
        return code

    def replace(self, changed: Ints, slots: Sequence[int], codes: Sequence[int]) -> None:
        """Drop the entries of the changed slots, and take the new ones."""
        kept = ~np.isin(self.slots, changed)
        self.slots = np.concatenate([self.slots[kept], np.array(slots, np.int32)])
        self.codes = np.concatenate([self.codes[kept], np.array(codes, np.int32)])

    def scalars(self, size: int) -> tuple[Ints, Ints]:
        """The slots and codes of the entries that are no objects, in slots below `size`."""
        kept = (self.slots < size) & (self.codes != self._code_of.get((OBJECT, 0), -1))
        return self.slots[kept], self.codes[kept]

    def passing(self, condition: Condition, size: int) -> Bools:
        """(size,) the slots where a condition holds."""
        passed = np.ones(size, np.bool_)
        if tests := self._value_tests(condition):
            passed &= self.holding(np.logical_and.reduce(tests), size)
        if condition.exists is not None:
            passed &= self.filled(size) == condition.exists
        if condition.negated is not None:
            passed &= ~self.passing(cast(Condition, resolved(condition.negated)), size)
        return passed

    def holding(self, wanted: Bools, size: int) -> Bools:
        """(size,) the slots that hold one of the wanted (values,)."""
        slots = self.slots[wanted[self.codes]]
        held = np.zeros(size, np.bool_)
        held[slots[slots < size]] = True
        return held

    def filled(self, size: int) -> Bools:
        """(size,) the slots that hold anything."""
        return self.holding(np.ones(len(self.values), np.bool_), size)

    def texts(self, test: Callable[[str], bool]) -> Bools:
        """(values,) the texts that pass a test."""
        return np.array([kind == TEXT and test(item) for kind, item in self.values], np.bool_)

    def equal(self, items: Sequence[JsonValue]) -> Bools:
        """(values,) those that equal one of the items."""
        texts = {item for item in items if isinstance(item, str)}
        if self._periods:
            lengths = set(map(len, texts))
            return self.texts(lambda date: any(date[:length] in texts for length in lengths))
        # macOS decomposes the accents in file names, and keyboards do not.
        forms = [unicodedata.normalize(form, text) for text in texts for form in ("NFC", "NFD")]
        codes = [self._code_of.get(tagged(item)) for item in [*items, *forms]]
        equal = np.zeros(len(self.values), np.bool_)
        equal[[code for code in codes if code is not None]] = True
        return equal

    def ranks(self, *, folded: bool) -> Ints:
        """(values,) each value's rank: by `sort_key` if `folded`, so that some tie, and else exactly."""
        order, ranks = self._orders.get(folded, ([], np.zeros(0, np.int32)))
        if len(order) < len(self.values):
            keys = list(map(sort_key, self.values)) if folded else self.values
            order += range(len(order), len(keys))
            order.sort(key=keys.__getitem__)  # Nearly linear, since the old part is in order.
            ranks = np.zeros(len(order), np.int32)
            ordered = [keys[code] for code in order]
            ranks[order[1:]] = np.cumsum(list(map(operator.ne, ordered, ordered[1:], strict=False)))
            self._orders[folded] = order, ranks
        return ranks

    def _value_tests(self, condition: Condition) -> list[Bools]:
        tests = [
            self._compared(compare, bound)
            for name, compare in COMPARISONS.items()
            if (bound := getattr(condition, name)) is not None
        ]
        if condition.one_of is not None:
            tests.append(self.equal(condition.one_of))
        if condition.contains is not None:
            tests.append(self._containing(fold(condition.contains)))
        return tests

    def _compared(self, compare: Callable[[Any, Any], bool], bound: JsonValue) -> Bools:
        if self._periods and isinstance(bound, str):
            return self.texts(lambda date: compare(date[: len(bound)], bound))
        wanted = tagged(bound)[0]
        return np.array([kind == wanted and compare(item, bound) for kind, item in self.values], np.bool_)

    def _containing(self, part: str) -> Bools:
        new = self.values[len(self._folded) :]
        self._folded += [fold(item) if kind == TEXT else "" for kind, item in new]
        return np.array([bool(text) and part in text for text in self._folded], np.bool_)
