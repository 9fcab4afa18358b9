"""Writes and searches from several clients while parts of the service are killed, then an audit.

python -m tests.faults.chaos --kills 200 --seed 1
"""

import argparse
import itertools
import json
import random
import shutil
import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from tempfile import mkdtemp
from threading import Event

import httpx

from tests.faults.breaking import VICTIMS
from tests.faults.postings import postings
from tests.instance import Instance, eventually
from tests.synthetic import jpeg

COLLECTION = "/v1/collections/chaos"
CLIENTS = 3
IDS_A_CLIENT = 12
PATIENCE_SECONDS = 180
GONE = None


class User:
    """Owns some ids, and knows which pictures may stand under each: an unanswered write may be taken."""

    def __init__(self, number, seed, stack):
        self.random = random.Random(f"{seed} {number}")
        self.ids = [f"{number}/{n}" for n in range(IDS_A_CLIENT)]
        self.seeds = itertools.count(number * 1_000_000)
        self.possible = defaultdict(lambda: {GONE})
        self.accepted = []
        self.counts = Counter()
        self.http = stack.http()

    def work(self, stop):
        while not stop.wait(self.random.uniform(0, 0.4)):
            ids = self.random.sample(self.ids, self.random.choice([1, 1, 3]))
            before = {image_id: self.possible[image_id] for image_id in ids}
            job = self.add(ids) if self.random.random() < 0.7 else self.delete(ids)
            if job and self.random.random() < 0.4 and self.succeeds(job):
                for seed in (before[ids[0]] | self.possible[ids[0]]) - {GONE}:
                    self.check_search(ids[0], seed)

    def add(self, ids):
        pictures = {image_id: next(self.seeds) for image_id in ids}
        data = {"id": ids, "metadata": [json.dumps({"seed": seed}) for seed in pictures.values()]}
        return self.write(
            pictures, "POST", data=data, files=[("image", jpeg(seed)) for seed in pictures.values()]
        )

    def delete(self, ids):
        return self.write(dict.fromkeys(ids, GONE), "DELETE", params={"id": ids})

    def write(self, outcome, method, **request):
        job = self.call(method, f"{COLLECTION}/images", **request)
        for image_id, seed in outcome.items():
            self.possible[image_id] = {seed} if job else self.possible[image_id] | {seed}
        self.counts["accepted writes" if job else "unanswered writes"] += 1
        if job:
            self.accepted.append(job["id"])
        return job and job["id"]

    def succeeds(self, job_id):
        """False while it cannot be known. An accepted write may neither fail nor be forgotten."""
        job = self.call("GET", f"/v1/jobs/{job_id}", params={"wait": 5})
        if not job or job["state"] in ("queued", "running"):
            return False
        assert job["state"] == "succeeded" and not job["result"].get("failed"), job
        return True

    def check_search(self, image_id, seed):
        """False if the search got no answer. An answer must be right."""
        job = self.call("POST", f"{COLLECTION}/searches", params={"wait": 10}, files={"image": jpeg(seed)})
        if not job or job["state"] != "succeeded":
            return False
        hits = {hit["id"]: hit["metadata"]["seed"] for hit in job["result"]["hits"]}
        assert hits.get(image_id) == (seed if seed in self.possible[image_id] else None), (
            image_id,
            seed,
            job,
        )
        self.counts["checked searches"] += 1
        return True

    def call(self, method, url, **request):
        with suppress(httpx.TransportError):
            reply = self.http.request(method, url, **request)
            assert reply.is_success or reply.status_code == 503, reply.text
            return reply.json() if reply.is_success else None


def works(probe):
    job = probe.add(probe.ids[:1])
    return job and probe.succeeds(job) and probe.check_search(probe.ids[0], *probe.possible[probe.ids[0]])


def audit(stack, users):
    with stack.client() as client:
        collection = client.collection("chaos")
        for user in users:
            for job_id in user.accepted:
                eventually(lambda: user.succeeds(job_id), PATIENCE_SECONDS)  # noqa: B023
        eventually(lambda: not client.jobs(active=True) and not collection.info().pending, PATIENCE_SECONDS)
        standing = {image.id: image.metadata["seed"] for image in collection.images()}
        for user in users:
            for image_id in user.ids:
                seed = standing.get(image_id, GONE)
                assert seed in user.possible[image_id], (image_id, seed, user.possible[image_id])
                if seed is not GONE:
                    assert collection.original(image_id) == jpeg(seed)
                    assert user.check_search(image_id, seed)
        survived = postings(stack, "chaos")
        collection.reindex()
        assert survived == postings(stack, "chaos"), "the index differs from one built afresh"


def run(stack, seed, kills, victims=tuple(VICTIMS), say=lambda line: None):
    """Kills each of `victims` in turn, shuffled. Returns counts, and the seconds until work went on again."""
    chance, stop, recoveries = random.Random(seed), Event(), defaultdict(list)
    *users, probe = everyone = [User(number, seed, stack) for number in range(CLIENTS + 1)]
    probe.http.put(COLLECTION, json={"model": "none"}).raise_for_status()
    order = itertools.chain.from_iterable(chance.sample(victims, len(victims)) for _ in itertools.count())
    with ThreadPoolExecutor(CLIENTS) as pool:
        working = [pool.submit(user.work, stop) for user in users]
        try:
            for number, victim in enumerate(itertools.islice(order, kills), 1):
                time.sleep(chance.uniform(0.2, 1.5))
                start = time.monotonic()
                VICTIMS[victim](stack, chance)
                eventually(lambda: works(probe), PATIENCE_SECONDS)
                recoveries[victim].append(time.monotonic() - start)
                say(f"{number:4} {victim:24} {recoveries[victim][-1]:5.1f} s")
                if any(work.done() for work in working):
                    break
        finally:
            stop.set()
    for work in working:
        work.result()
    audit(stack, everyone)
    return sum((user.counts for user in everyone), Counter()), recoveries


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    home = mkdtemp(prefix="resight-chaos-")
    print(f"Data and logs are in {home}, and stay there if anything goes wrong.")
    stack = Instance(home, "--no-model", "--extraction", "1")
    try:
        counts, recoveries = run(stack.start(), options.seed, options.kills, say=partial(print, flush=True))
    finally:
        stack.stop()
    shutil.rmtree(home)
    print("Nothing was lost, revived, doubled or left hanging:", dict(counts))
    for victim, seconds in sorted(recoveries.items()):
        usual, worst = statistics.median(seconds), max(seconds)
        print(f"{victim:24} {len(seconds):3} kills, working again in {usual:.1f} s, at worst {worst:.1f} s")


if __name__ == "__main__":
    main()
