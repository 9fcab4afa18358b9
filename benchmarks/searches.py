"""A search's median and 95th percentile, and the rate and CPU with 8 clients. Linux only.

    python -m benchmarks.searches FOLDER [--resight OTHER/bin/resight] [--rounds 3]

Give `--resight` more than once to compare installations. They take turns, as machines drift. Every round asks
other queries, and the 8 clients ask others again, so no cache has met them before.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.adds import cpu_seconds
from benchmarks.suites import Query, Suite, evenly
from tests.instance import RESIGHT, Instance

CLIENTS = 8


def measure(instance: Instance, suite: Suite, alone: list[Query], together: list[Query]) -> str:
    with instance.client() as client, ThreadPoolExecutor(CLIENTS) as clients:
        collection = client.collection()
        answers = suite.ask(collection, alone)
        before, start = cpu_seconds(instance), time.perf_counter()
        list(clients.map(lambda query: suite.ask(collection, [query]), together))
        rate, used = len(together) / (time.perf_counter() - start), cpu_seconds(instance) - before
    cpu = {process: round(1000 * seconds / len(together), 1) for process, seconds in used.most_common()}
    return (
        f"median {answers.milliseconds()} ms, 95th {answers.milliseconds(95)} ms; "
        f"{CLIENTS} clients {rate:.1f} searches/s, ms of CPU a search {cpu}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--suite", default="match")
    parser.add_argument("--resight", action="append", help="an installation's command; default: this one")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--queries", type=int, default=200, help="of each measure, in each round")
    parser.add_argument("--gallery", type=int, default=10**6, help="add only an even sample")
    options = parser.parse_args()
    suite = Suite.load(options.folder, options.suite)
    gallery = [suite.folder / path for path in evenly(suite.gallery, options.gallery)]
    hands = 2 * options.rounds
    queries = Random(0).sample(suite.queries, min(len(suite.queries), hands * options.queries))
    with TemporaryDirectory() as temporary, ExitStack() as running:
        instances = []
        for number, command in enumerate([[path] for path in options.resight or []] or [RESIGHT]):
            instances.append(Instance(Path(temporary, f"home-{number}"), command=command))
            running.callback(instances[-1].stop)
            instances[-1].start().run("add", *gallery, check=True, timeout=None)
        for hand in range(0, hands, 2):
            for instance in instances:
                figures = measure(instance, suite, queries[hand::hands], queries[hand + 1 :: hands])
                print(f"{instance.command[0]}:", figures, flush=True)


if __name__ == "__main__":
    main()
