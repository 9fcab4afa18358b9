"""Which thread does the work."""

import sys
from threading import Barrier, Event, get_ident

import pytest

from resight import threads
from resight.threads import THREADS, Ahead, each_alongside, in_halves, serially, side_by_side


@pytest.fixture(autouse=True)
def idle_cores(monkeypatch):
    monkeypatch.setattr(threads, "CORES", 10**6)


def doers(seconds):
    """Of two pieces of work. The first gives another thread so long to take up the second."""
    begun = Event()
    return set(
        side_by_side(lambda: (begun.wait(seconds), get_ident())[1], lambda: begun.set() or get_ident())
    )


def test_work_is_shared_except_within_serially():
    assert len(doers(30)) == 2
    with serially():
        assert doers(0.1) == {get_ident()}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells whether its cores are busy.")
def test_work_stays_on_this_thread_while_the_cores_are_busy(monkeypatch):
    monkeypatch.setattr(threads, "CORES", 0)
    assert doers(0.1) == {get_ident()}


def test_work_is_split_even_while_every_thread_is_taken():
    all_taken = Barrier(1 + THREADS)

    def split():
        all_taken.wait(30)
        return in_halves(lambda half: "abcde"[half], 5)

    others = [Ahead(split).start() for _ in range(THREADS)]
    assert {split(), *(other.result() for other in others)} == {("ab", "cde")}


def test_a_slow_item_leaves_all_others_to_the_second_thread():
    last_taken = Event()

    def work(number):
        if number == 0:
            last_taken.wait(30)
        elif number == 5:
            last_taken.set()
        return number, get_ident()

    numbers, (slow, *others) = zip(*each_alongside(work, range(6)), strict=True)
    assert numbers == tuple(range(6))
    assert slow not in others


def test_work_that_no_thread_took_up_is_done_once():
    release, done = Event(), []
    busy = [Ahead(lambda: release.wait(30)).start() for _ in range(THREADS)]
    ahead = Ahead(lambda: done.append(get_ident())).start()
    ahead.result()
    release.set()
    assert all(each.result() for each in busy)
    ahead.start().result()
    assert done == [get_ident()]
