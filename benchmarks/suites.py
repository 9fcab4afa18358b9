"""Suites of pictures with known answers, and Resight's score and speed on them through HTTP.

    python -m benchmarks.suites FOLDER SUITE... [--method hog] [--set model=none]

A suite is FOLDER/SUITE.json: a `mode`, a `gallery` of paths, and `queries` that each have a `group`, an
`image` or a `text`, the `relevant` gallery paths and `k`. A query scores the share of its first k hits that
are relevant, or, if nothing is relevant, 1 for no hit at all.
"""

import argparse
import json
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from resight.client import Client, CollectionClient, Upload
from resight.contract.methods import METHODS
from tests.instance import Instance


class Query(NamedTuple):
    group: str
    relevant: list[str]
    k: int
    image: str | None = None
    text: str | None = None


@dataclass(frozen=True)
class Suite:
    folder: Path
    mode: str
    gallery: list[str]
    queries: list[Query]

    @classmethod
    def load(cls, folder: Path, name: str) -> Suite:
        listing = json.loads((folder / f"{name}.json").read_text())
        return cls(
            folder, listing["mode"], listing["gallery"], [Query(**query) for query in listing["queries"]]
        )

    def add_to(self, collection: CollectionClient) -> float:
        """Images a second, from the first byte sent until the last image is searchable."""
        start = time.perf_counter()
        result = collection.add(Upload(self.folder / path, path) for path in self.gallery)
        assert not result.failed, result.failed[0]
        return len(self.gallery) / (time.perf_counter() - start)

    def ask(self, collection: CollectionClient, queries: Sequence[Query], **options: Any) -> Answers:
        rankings, seconds = [], []
        mode = METHODS[method].mode if (method := options.get("method")) else self.mode
        for query in queries:
            start = time.perf_counter()
            hits = collection.search(
                query.image and self.folder / query.image, text=query.text, mode=mode, **options
            ).hits
            seconds.append(time.perf_counter() - start)
            # A variant claims to be something else. It counts only against a query that should get no hit.
            counts_variants = query.group.startswith(("strangers", "lookalikes"))
            rankings.append(
                [hit.id for hit in hits if counts_variants or getattr(hit, "kind", "") != "variant"]
            )
        return Answers(queries, rankings, seconds)


class Answers(NamedTuple):
    queries: Sequence[Query]
    rankings: list[list[str]]
    seconds: list[float]

    def extend(self, later: Answers) -> None:
        """With the answers to the next few of its queries."""
        self.rankings.extend(later.rankings)
        self.seconds.extend(later.seconds)

    def quality(self) -> dict[str, float]:
        """By family of group."""
        scores = defaultdict(list)
        for query, hits in zip(self.queries, self.rankings, strict=True):
            right = len(set(query.relevant) & set(hits[: query.k])) / query.k if query.relevant else not hits
            scores[query.group.split("/")[0]].append(right)
        return {family: round(statistics.fmean(values), 3) for family, values in sorted(scores.items())}

    def milliseconds(self, percentile: int = 50) -> float:
        return percentile_ms(self.seconds, percentile)


def percentile_ms(seconds: Sequence[float], percentile: int) -> float:
    return round(statistics.quantiles(seconds, n=100, method="inclusive")[percentile - 1] * 1000, 1)


def evenly[T](items: Sequence[T], count: int) -> list[T]:
    """At most `count` of the items, at even steps."""
    count = min(count, len(items))
    return [items[n * len(items) // count] for n in range(count)]


@contextmanager
def fresh_instance(*options: str) -> Iterator[tuple[Instance, Client]]:
    """`resight up` in a home of its own."""
    with TemporaryDirectory() as home:
        instance = Instance(home, *options)
        try:
            with instance.start().client() as client:
                yield instance, client
        finally:
            instance.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--method", action="append", help="repeatable; default: the mode's own")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a collection setting"
    )
    parser.add_argument("--queries", type=int, default=10**6, help="ask only an even sample")
    parser.add_argument("--extraction", default=str(os.cpu_count()), help="processes of that service")
    options = parser.parse_args()
    with fresh_instance("--extraction", options.extraction) as (_, client):
        for name in options.suites:
            suite, collection = Suite.load(options.folder, name), client.collection(name)
            collection.create(**dict(setting.split("=", 1) for setting in options.set))
            print(f"{name}: {suite.add_to(collection):.1f} images/s", flush=True)
            for method in options.method or [None]:
                answers = suite.ask(collection, evenly(suite.queries, options.queries), method=method)
                print(
                    f"  {method or 'default'}: {answers.quality()}, median {answers.milliseconds()} ms",
                    flush=True,
                )
            collection.drop()


if __name__ == "__main__":
    main()
