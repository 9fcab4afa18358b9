"""Every feature's time, through each interface, on small and large inputs.

    python -m benchmarks.width FOLDER [--large photo.heic] [--only PDF]

It uses the `match` suite's photos and queries, and makes the other files. Words need their model, which is
fetched on first use. The page needs Chromium.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from operator import methodcaller
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.adds import copies
from benchmarks.suites import Suite, evenly, fresh_instance
from benchmarks.width import interfaces
from benchmarks.width.inputs import make_files
from benchmarks.width.interfaces import ADDED, SEARCHED, Interface
from resight.client import Client, CollectionClient, Upload
from tests.drawings import drawn
from tests.faults.breaking import WORKERS, peak_bytes
from tests.instance import Instance
from tests.page.browser import launch

QUERIES = 100
CLIENTS = 32
REPEATS, ENOUGH_SECONDS = 5, 0.5  # A task is repeated until either is reached.
FACTS = "file:width >= 100 and file:format = jpeg"

type Task = Callable[[Interface], None]


def median_ms(measure: Callable[[], float], repeats: int = REPEATS) -> str:
    """`measure` does the work, and returns the time at which it started."""
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds) < ENOUGH_SECONDS:
        started = measure()
        seconds.append(time.perf_counter() - started)
    return f"{statistics.median(seconds) * 1000:,.0f} ms"


def timed(what: str, action: Callable[[], object], repeats: int = 1) -> None:
    def measure() -> float:
        started = time.perf_counter()
        action()
        return started

    print(f"{what:52} {median_ms(measure, repeats):>12}", flush=True)


def tasks(files: dict[str, Path], queries: list[Path], folder: Path) -> Iterator[tuple[str, Task]]:
    for number, (label, file) in enumerate(files.items()):
        fresh = copies(file, 4 * REPEATS, folder / f"copies-{number}").iterdir()  # or an add is passed over
        yield f"Add {label}", lambda interface, fresh=fresh: interface.add(next(fresh))
        yield f"Search by {label}", methodcaller("search", file)
    Image.fromarray(drawn("house")).save(drawing := folder / "drawing.png")
    yield "Search with a filter on facts", methodcaller("search", queries[0], filter=FACTS)
    yield "`similar`", methodcaller("search", queries[0], mode="similar")
    yield "`sketch`", methodcaller("search", drawing, mode="sketch")
    yield "Search by words", methodcaller("search", text="a red bus in a street")
    yield f"A batch of {len(queries)}", methodcaller("search", *queries)
    yield "List with a filter on facts", methodcaller("list_images", FACTS)
    yield "Make a key", methodcaller("make_key")
    yield "Find duplicates", methodcaller("find_duplicates")
    yield "Check", methodcaller("check")


def cell(task: Task, interface: Interface) -> str:
    def measure() -> float:
        interface.started = time.perf_counter()
        task(interface)
        return interface.started

    try:
        return median_ms(measure)
    except NotImplementedError:
        return ""


def through_each_interface(instance: Instance, chosen: list[tuple[str, Task]]) -> None:
    with sync_playwright() as playwright:
        ways = {
            "HTTP": interfaces.Http(instance),
            "Client": interfaces.Client(instance),
            "Command": interfaces.Command(instance),
            "Page": interfaces.Page(instance, launch(playwright)),
        }
        print("| |", " | ".join(ways), "|\n" + "|---" * (1 + len(ways)) + "|")
        for label, task in chosen:
            print(f"| {label} |", " | ".join(cell(task, way) for way in ways.values()), "|", flush=True)


def through_the_client(instance: Instance, client: Client, query: Path) -> None:
    collection = client.collection(SEARCHED)
    stored = next(collection.images()).id
    with instance.client(client.create_key("shop", collections=[SEARCHED], rate_limit=10_000).key) as shop:
        timed("search with a named key", partial(shop.collection(SEARCHED).search, query), 5)
    timed("search by id", partial(collection.search, image_id=stored), 5)
    timed("similar, hits 1,000 to 1,020", partial(collection.search, query, mode="similar", offset=1000), 5)
    timed("compare", partial(collection.compare, query, other_id=stored), 5)
    timed("list every image", lambda: list(collection.images()), 3)
    timed("change metadata", partial(collection.update, stored, {"shelf": 1}), 5)
    timed("delete one image", partial(collection.delete, stored))
    timed("rebuild the index", collection.reindex)


def peak_mb(instance: Instance) -> dict[str, int]:
    return {service: peak_bytes(instance, service) // 10**6 for service in WORKERS}


def under_load(client: Client, collection: CollectionClient, suite: Suite, bulk: int) -> None:
    queries = evenly(suite.queries, QUERIES)
    idle = suite.ask(collection, queries)
    print(f"idle search: median {idle.milliseconds()} ms, 95th {idle.milliseconds(95)} ms")
    with ThreadPoolExecutor(CLIENTS) as pool:
        start = time.perf_counter()
        list(pool.map(lambda query: collection.search(suite.folder / query.image), queries * 2))
        print(f"{CLIENTS} clients: {2 * len(queries) / (time.perf_counter() - start):.1f} searches/s")

        importing, paths = client.collection("importing"), islice(cycle(suite.gallery), bulk)
        uploads = (Upload(suite.folder / path, str(n)) for n, path in enumerate(paths))
        added, start = pool.submit(importing.add, uploads, bulk=True), time.perf_counter()
        time.sleep(2)
        busy = suite.ask(collection, queries)
        rate = len(added.result().added) / (time.perf_counter() - start)
    print(f"during an import: median {busy.milliseconds()} ms, 95th {busy.milliseconds(95)} ms")
    print(f"that import: {rate:.1f} images/s")
    timed(
        f"delete {importing.info().images} images by filter",
        partial(importing.delete, filter={"a": {"not": 1}}),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=1000, help="in the collection that is searched")
    parser.add_argument("--bulk", type=int, default=400, help="images in the import")
    parser.add_argument("--large", type=Path, nargs="*", default=[], help="camera files to add and search by")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="time only the table's rows that have one")
    options = parser.parse_args()
    suite = Suite.load(options.folder, "match")
    gallery = [suite.folder / path for path in suite.gallery]
    queries = [suite.folder / query.image for query in evenly(suite.queries, 16)]
    unseen = [suite.folder / query.image for query in suite.queries if not query.relevant]

    with fresh_instance() as (instance, client), TemporaryDirectory() as temporary:
        files = {"a small JPEG": queries[0]} | make_files(unseen, Path(temporary))
        files |= {file.name: file for file in options.large}
        collection = client.collection(SEARCHED)
        add = partial(instance.run, "add", *gallery[: options.photos], check=True, timeout=None)
        timed(f"add {len(gallery[: options.photos])} photos, command", add)
        timed("add them again, unchanged", add)
        collection.add(list(files.values())[1:])
        client.collection(ADDED).create()
        instance.stop()
        timed("start again", instance.start)
        timed("first search after the start", partial(collection.search, queries[0]))
        timed("second search", partial(collection.search, queries[0]))
        rows = tasks(files, queries, Path(temporary))
        chosen = [row for row in rows if not options.only or any(word in row[0] for word in options.only)]
        through_each_interface(instance, chosen)
        if not options.only:
            through_the_client(instance, client, queries[0])
            print("peak MB before the load:", peak_mb(instance))
            under_load(client, collection, suite, options.bulk)
            print("peak MB after it:", peak_mb(instance))


if __name__ == "__main__":
    main()
