"""Which thread does the work."""

from threading import Barrier, Event, get_ident

from resight.threads import THREADS, Ahead, alongside, in_halves, serially, side_by_side


def test_work_stays_on_this_thread_only_within_serially():
    with serially():
        assert {alongside(get_ident).result(), *side_by_side(get_ident, get_ident)} == {get_ident()}
    assert alongside(get_ident).result() != get_ident()


def test_work_is_split_even_while_every_thread_is_taken():
    all_taken = Barrier(THREADS)

    def split():
        all_taken.wait(30)
        return in_halves(lambda half: "abcde"[half], 5)

    pending = [alongside(split) for _ in range(THREADS)]
    assert [each.result(30) for each in pending] == [("ab", "cde")] * THREADS


def test_work_that_was_started_ahead_is_done_once_even_if_no_thread_comes_free():
    release, doers = Event(), []
    busy = [alongside(release.wait, 30) for _ in range(THREADS)]
    ahead = Ahead(lambda: doers.append(get_ident())).start()
    ahead.result()
    release.set()
    assert all(each.result(30) for each in busy)
    ahead.start().result()
    assert doers == [get_ident()]
