"""Which thread does the work."""

from threading import get_ident

from resight.threads import alongside, serially, side_by_side


def test_work_stays_on_this_thread_only_within_serially():
    with serially():
        assert {alongside(get_ident).result(), *side_by_side(get_ident, get_ident)} == {get_ident()}
    assert alongside(get_ident).result() != get_ident()
