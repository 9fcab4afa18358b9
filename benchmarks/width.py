"""Every feature's time, through each interface, on small and large inputs.

    python -m benchmarks.width FOLDER [--bulk 10000] [--large photo.jpg photo.heic]

It uses the `match` suite's gallery and queries, and repeats the gallery under new ids for a bulk import.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.suites import Suite, evenly, fresh_instance
from resight.client import Client, CollectionClient, Upload
from tests.faults.breaking import WORKERS, children
from tests.instance import Instance

QUERIES = 100
CLIENTS = 32


def timed(what: str, action: Callable[[], object], repeats: int = 1) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    print(f"{what:52} {statistics.median(seconds) * 1000:9.0f} ms", flush=True)


def interfaces(instance: Instance, collection: CollectionClient, pictures: list[Path]) -> None:
    with instance.http() as http:
        for path in pictures:
            label, files = f"{path.suffix} of {path.stat().st_size // 1000} KB", {"image": path.read_bytes()}
            timed(f"add {label}, client", partial(collection.add, path), 3)
            url = f"/v1/collections/{collection.name}/searches?wait=60"
            timed(f"search {label}, HTTP", partial(http.post, url, files=files), 5)
            timed(f"search {label}, client", partial(collection.search, path), 5)
            timed(f"search {label}, command", partial(instance.run, "search", path, check=True), 3)


def features(collection: CollectionClient, suite: Suite) -> None:
    query, stored = suite.folder / suite.queries[0].image, next(collection.images()).id
    timed("search with a filter", partial(collection.search, query, filter={"shelf": {"not": 1}}), 5)
    timed("search by id", partial(collection.search, image_id=stored), 5)
    timed("similar, first page", partial(collection.search, query, mode="similar"), 5)
    timed("similar, hits 1,000 to 1,020", partial(collection.search, query, mode="similar", offset=1000), 5)
    timed("compare", partial(collection.compare, query, other_id=stored), 5)
    timed("list every image", lambda: list(collection.images()), 3)
    timed("change metadata", partial(collection.update, stored, {"shelf": 1}), 5)
    timed("delete one image", partial(collection.delete, stored))
    timed("find duplicates", collection.find_duplicates)
    timed("rebuild the index", collection.reindex)


def resident_mb(instance: Instance) -> dict[str, int]:
    """Of the first process of each service."""
    pages = {name: Path(f"/proc/{children(instance.pid(name))[0]}/statm").read_text() for name in WORKERS}
    return {name: int(counts.split()[1]) * 4096 // 10**6 for name, counts in pages.items()}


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
    parser.add_argument("--bulk", type=int, default=10_000, help="images in the import")
    parser.add_argument("--large", type=Path, nargs="*", default=[], help="camera files to add and search by")
    options = parser.parse_args()
    suite = Suite.load(options.folder, "match")
    query, photos = suite.folder / suite.queries[0].image, (suite.folder / suite.gallery[0]).parent

    with fresh_instance() as (instance, client):
        collection = client.collection("default")
        add = partial(instance.run, "add", photos, check=True)
        timed(f"add a folder of {len(list(photos.iterdir()))}, command", add)
        timed("add it again, unchanged", add)
        instance.stop()
        timed("start again", instance.start)
        timed("first search after the start", partial(collection.search, query))
        timed("second search", partial(collection.search, query))
        interfaces(instance, collection, [query, *options.large])
        features(collection, suite)
        print("resident MB before the load:", resident_mb(instance))
        under_load(client, collection, suite, options.bulk)
        print("resident MB after it:", resident_mb(instance))


if __name__ == "__main__":
    main()
