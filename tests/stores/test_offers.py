"""Late work between two parties, on a real Redis."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from resight.jobs import queries
from resight.jobs.engine.offers import HELD_BYTES, Offers
from tests.instance import eventually


@pytest.fixture
def holder(redis):
    return Offers(redis)


@pytest.fixture
def asker(redis):
    return Offers(redis)


def test_only_the_work_that_is_asked_for_is_done_and_nothing_is_stored(holder, asker, redis):
    def work(name):
        done.append(name)
        return b"made for " + name

    done = []
    _, wanted = (holder.offer(lambda name=name: work(name), 1) for name in (b"nobody", b"the asker"))
    assert asker.ask(wanted).result(30) == b"made for the asker"
    assert (done, redis.dbsize()) == ([b"the asker"], 0)


def test_an_offer_that_is_lost_gives_nothing(holder, asker):
    crowded_out, hang = holder.offer(lambda: b"1", 1), Event()
    holder.offer(lambda: b"2", HELD_BYTES)
    failing = holder.offer(lambda: 1 / 0, 1)
    for ticket in (crowded_out, failing, "dead-1"):
        assert asker.ask(ticket).answer.result(30) == b""
    assert asker.ask(holder.offer(lambda: hang.wait() and b"late", 1)).result(0.01) is None
    hang.set()


def test_offers_go_on_after_a_lost_connection(holder, asker, redis):
    redis.client_kill_filter(_type="pubsub")
    assert eventually(lambda: asker.ask(holder.offer(lambda: b"1", 1)).result(0.5)) == b"1"


def test_a_late_array_is_made_once_for_all_who_read_it(holder, monkeypatch):
    def make():
        made.append(np.arange(3))
        return made[-1]

    made, descriptors = [], queries.QueryDescriptors()
    monkeypatch.setattr(queries, "offers", lambda: holder)
    descriptors |= queries.offered({"wanted": queries.Late(make, 1), "lost": queries.Late(lambda: 1 / 0, 1)})
    assert ("wanted" in descriptors, "other" in descriptors, made) == (True, False, [])
    with ThreadPoolExecutor(4) as threads:
        read = [array.tolist() for array in threads.map(descriptors.__getitem__, ["wanted"] * 4)]
    assert (read, len(made)) == ([[0, 1, 2]] * 4, 1)
    with pytest.raises(queries.LapsedError):
        descriptors["lost"]
