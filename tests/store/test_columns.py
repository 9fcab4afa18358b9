import operator

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from resight.contract.filters import Filter
from resight.store.columns import Columns

BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
fields = st.sampled_from("ab")
bounds = st.sampled_from([0, 1, 1.0, 1.5, "1", "x"])
scalars = bounds | st.booleans()
values = scalars | st.lists(scalars, max_size=2) | st.none() | st.just({"nested": 1})
tests = st.recursive(
    scalars | st.lists(scalars, max_size=2),
    lambda inner: st.fixed_dictionaries(
        {}, optional={"not": inner, "in": st.lists(scalars, max_size=2)} | dict.fromkeys(BOUNDS, bounds)
    ).filter(bool),
    max_leaves=3,
)


def alike(one, other):
    return all(isinstance(one, kind) == isinstance(other, kind) for kind in (bool, str))


def passes(value, test):
    """The documented meaning, one image at a time."""
    if not isinstance(test, dict):
        test = {"in": test if isinstance(test, list) else [test]}
    items = [i for i in (value if isinstance(value, list) else [value]) if isinstance(i, int | float | str)]
    if "in" in test:
        items = [item for item in items if any(alike(item, x) and item == x for x in test["in"])]
    for name in test.keys() & BOUNDS:
        items = [item for item in items if alike(item, test[name]) and BOUNDS[name](item, test[name])]
    return (bool(items) or test.keys() == {"not"}) and not ("not" in test and passes(value, test["not"]))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 4), st.dictionaries(fields, values))), st.dictionaries(fields, tests)
)
def test_a_filter_selects_what_it_says_after_any_changes(changes, conditions):
    columns = Columns()
    for slot, metadata in changes:
        columns.set(slot, metadata)
    adapter = TypeAdapter(Filter)
    sent = adapter.validate_json(adapter.dump_json(adapter.validate_python(conditions)))
    latest = [dict(changes).get(slot, {}) for slot in range(5)]
    expected = [all(passes(held.get(field), test) for field, test in conditions.items()) for held in latest]
    assert columns.select(sent, 5).tolist() == expected
