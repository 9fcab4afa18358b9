"""Writes and searches from several clients while processes are killed and objects damaged, then an audit.

python -m tests.faults.chaos --faults 1000 --seed 1
"""

import argparse
import itertools
import math
import random
import shutil
import signal
import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import mkdtemp

from resight.store import keys
from tests.faults.breaking import VICTIMS, paused
from tests.faults.damage import spoil, spoil_image, spoil_steps, spoil_write
from tests.faults.postings import postings
from tests.faults.user import GONE, NAME, PATIENCE_SECONDS, User
from tests.instance import Instance, eventually
from tests.service.looking import uid
from tests.synthetic import jpeg

CLIENTS = 3
WRITES_A_CLIENT = 3  # in each turn. Load that followed the clock would slow every restart.
OF_IMAGES = ("record", "original", "descriptors")
DAMAGES = (*OF_IMAGES, "collection", "step", "journal entry", "outcome")


def turns(chance, victims, damage):
    """One round: a turn for each victim. Each kind of damage comes before the kill in `damage` of them."""
    dealt = [[victim] for victim in chance.sample(victims, len(victims))]
    for kind in DAMAGES:
        for turn in chance.sample(dealt, damage):
            turn.append(kind)
    return dealt


def damage_images(stack, casualty, collection_uid, kinds):
    """They stay damaged through later faults, until their ids are written again."""
    chance = casualty.random
    struck = dict(zip(chance.sample(casualty.ids, len(kinds)), kinds, strict=True))
    if chance.random() < 0.3:
        casualty.settle(casualty.delete, list(struck))
    casualty.settle(casualty.add, list(struck))
    for image_id, kind in struck.items():
        spoil_image(stack, collection_uid, image_id, kind, chance)
    casualty.damaged |= struck


def damage_writes(stack, writer, kinds):
    """A write with a damaged step must succeed. One with a damaged journal entry may be lost."""
    chance = writer.random
    if "outcome" in kinds:
        job = writer.settle(writer.add, chance.sample(writer.ids, 1))
        spoil_write(stack, writer.doubt(job), "outcome", chance)
    if "step" in kinds:
        spoil_steps(stack, writer.insist(writer.add, chance.sample(writer.ids, 1)))
    if "journal entry" in kinds:
        (image_id,) = ids = chance.sample(writer.ids, 1)
        before = writer.possible[image_id]
        with paused(stack, "extraction"):
            spoil_write(stack, writer.doubt(writer.insist(writer.add, ids)), "write", chance)
        writer.possible[image_id] |= before


def await_work(probe):
    probe.settle(probe.add, probe.ids[:1])
    eventually(lambda: probe.check_search(probe.ids[0], *probe.possible[probe.ids[0]]), PATIENCE_SECONDS)


def audit_damage(collection, casualty):
    """`check` must name each damaged original, and blame no other image."""
    named = {refusal.id for refusal in collection.check().damaged}
    originals, records = (
        {image_id for image_id, what in casualty.damaged.items() if what == kind}
        for kind in ("original", "record")
    )
    # A record that is lost while Redis is empty takes its id with it.
    nameless = {name for name in named if any(keys.digest(image_id) in name for image_id in records)}
    assert originals <= named <= originals | records | nameless, (named, casualty.damaged)
    if originals | records:
        casualty.settle(casualty.delete, sorted(originals | records))
    assert collection.check().damaged == []


def audit(stack, users, casualty):
    with stack.client() as client:
        collection = client.collection(NAME)
        for user in users:
            for job_id in user.accepted:
                eventually(partial(user.succeeds, job_id), PATIENCE_SECONDS)
            for job_id in user.doubtful:
                eventually(partial(user.has_ended, job_id), PATIENCE_SECONDS)
        eventually(lambda: not client.jobs(active=True) and not collection.info().pending, PATIENCE_SECONDS)
        audit_damage(collection, casualty)
        standing = {image.id: image.metadata["seed"] for image in collection.images()}
        for user in users:
            for image_id in user.ids:
                seed = standing.get(image_id, GONE)
                assert seed in user.possible[image_id], (image_id, seed, user.possible[image_id])
                if seed is not GONE:
                    assert collection.original(image_id) == jpeg(seed)
                    assert user.check_search(image_id, seed)
        survived = postings(stack, NAME)
        collection.reindex()
        assert survived == postings(stack, NAME), "the index differs from one built afresh"


def run(stack, seed, count, victims, damage, say=lambda line: None, seconds=math.inf):
    """Causes at least `count` faults. Returns counts, and the seconds from each kill until work went on."""
    chance, faults, recoveries = random.Random(seed), Counter(), defaultdict(list)
    *users, probe, writer, casualty = everyone = [User(number, seed, stack) for number in range(CLIENTS + 3)]
    with stack.client() as client:
        client.collection(NAME).create(model="none")
        collection_uid = uid(stack, client.collection(NAME))
    rounds = (turns(chance, victims, damage) for _ in itertools.count())
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS) as pool:
        for victim, *kinds in itertools.chain.from_iterable(rounds):
            if of_images := [kind for kind in kinds if kind in OF_IMAGES]:
                damage_images(stack, casualty, collection_uid, of_images)
            if "collection" in kinds:
                spoil(stack, keys.collection(NAME), chance)
            damage_writes(stack, writer, kinds)
            working = [pool.submit(user.work, WRITES_A_CLIENT) for user in users]
            time.sleep(chance.uniform(0, 0.4))
            start = time.monotonic()
            VICTIMS[victim](stack, chance)
            await_work(probe)
            recoveries[victim].append(time.monotonic() - start)
            for work in working:
                work.result()
            faults.update(["kills", *kinds])
            say(f"{faults.total():4} {victim:24} {recoveries[victim][-1]:5.1f} s  after {', '.join(kinds)}")
            if faults.total() >= count or time.monotonic() > deadline:
                break
    audit(stack, everyone, casualty)
    return faults, sum((user.counts for user in everyone), Counter()), recoveries


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument(
        "--damage",
        type=int,
        default=3,
        choices=range(len(VICTIMS) + 1),
        help="times that each damage occurs in a round of kills",
    )
    parser.add_argument("--minutes", type=float, default=math.inf, help="go on to the audit after this long")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the instance is stopped
    home = mkdtemp(prefix="resight-chaos-")
    print(f"Data and logs are in {home}, and stay there if anything goes wrong.")
    stack = Instance(home, "--no-model", "--extraction", "1", "--ranking", "1")
    say, seconds = partial(print, flush=True), 60 * options.minutes
    try:
        faults, counts, recoveries = run(
            stack.start(), options.seed, options.faults, list(VICTIMS), options.damage, say, seconds
        )
    finally:
        stack.stop()
    shutil.rmtree(home)
    print(f"Over {faults.total()} faults, nothing was lost, revived, doubled or left hanging.")
    print(dict(faults), dict(counts), sep="\n")
    for fault, seconds in sorted(recoveries.items()):
        usual, worst = statistics.median(seconds), max(seconds)
        print(f"{fault:24} {len(seconds):3} times, working again in {usual:.1f} s, at worst {worst:.1f} s")


if __name__ == "__main__":
    main()
