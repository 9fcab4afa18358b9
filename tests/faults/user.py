"""A client of the chaos run, which keeps its own record of what the service must hold."""

import itertools
import json
import random
import time
from collections import Counter, defaultdict
from contextlib import suppress

import httpx

from tests.instance import eventually
from tests.synthetic import jpeg

NAME = "chaos"
COLLECTION = f"/v1/collections/{NAME}"
IDS_A_CLIENT = 12
PATIENCE_SECONDS = 180
OUTAGE_PAUSE_SECONDS = 0.3
GONE = None


class User:
    """Owns some ids, and knows which pictures each may hold: an unanswered write may have been accepted."""

    def __init__(self, number, seed, stack):
        self.random = random.Random(f"{seed} {number}")
        self.ids = [f"{number}/{n}" for n in range(IDS_A_CLIENT)]
        self.seeds = itertools.count(number * 1_000_000)
        self.possible = defaultdict(lambda: {GONE})
        self.accepted = []
        self.doubtful = []  # jobs whose journal entry or outcome was damaged
        self.damaged = {}  # id -> the object that was damaged, since its last write
        self.counts = Counter()
        self.http = stack.http()

    def work(self, writes):
        for _ in range(writes):
            ids = self.random.sample(self.ids, self.random.choice([1, 1, 3]))
            before = {image_id: self.possible[image_id] for image_id in ids}
            job = self.add(ids) if self.random.random() < 0.7 else self.delete(ids)
            if job and self.random.random() < 0.4 and self.succeeds(job):
                for seed in (before[ids[0]] | self.possible[ids[0]]) - {GONE}:
                    self.check_search(ids[0], seed)

    def insist(self, write, ids):
        """Repeats a write until it is answered."""
        return eventually(lambda: write(ids), PATIENCE_SECONDS)

    def settle(self, write, ids):
        job = self.insist(write, ids)
        eventually(lambda: self.succeeds(job), PATIENCE_SECONDS)
        return job

    def doubt(self, job_id):
        self.accepted.remove(job_id)
        self.doubtful.append(job_id)
        return job_id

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

    def has_ended(self, job_id):
        """A doubtful job may fail as damaged, or be forgotten. It may not hang."""
        reply = self.http.get(f"/v1/jobs/{job_id}", params={"wait": 5})
        job = reply.json()
        if reply.status_code == 503 or job.get("state") in ("queued", "running"):
            return False
        assert job.get("state") == "succeeded" or job["error"]["code"] in ("damaged", "not_found"), job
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
            if reply.is_success:
                return reply.json()
        time.sleep(OUTAGE_PAUSE_SECONDS)
        return None
