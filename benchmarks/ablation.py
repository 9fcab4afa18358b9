"""What each part of the index adds: `python -m benchmarks.ablation FOLDER CACHE`.

It ranks the `match` suite in process by the index alone, and verifies nothing. CACHE keeps the descriptors.
"""

import argparse
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from benchmarks.suites import Answers, Suite
from benchmarks.verdict.gallery import MemoryGallery, described
from resight.contract.collections import CollectionSettings
from resight.ranking.interface import Gallery, Query, Ranked
from resight.ranking.match.baselines import bag_of_words, cross_index
from resight.ranking.match.shortlist import GLANCE, THOROUGH, Candidate, by_code_words, by_visual_words
from resight.vision.arrays import Descriptors
from resight.vision.verify.subject import Subject
from resight.warm_up import use_one_thread

type Order = Callable[[Descriptors, Gallery], Iterable[Candidate | Ranked]]


def thorough(query: Descriptors, gallery: Gallery) -> Iterable[Candidate]:
    return by_visual_words(Subject(query).view, gallery, THOROUGH)


ORDERS: dict[str, Order] = {
    "bag-of-words": lambda query, gallery: bag_of_words(Query(query), gallery).hits,
    "cross-index": lambda query, gallery: cross_index(Query(query), gallery).hits,
    "code words alone": lambda query, gallery: by_code_words(Subject(query).view, gallery),
    "glance": lambda query, gallery: by_visual_words(Subject(query).view, gallery, GLANCE),
    "thorough": thorough,
}
SETTINGS = {"code_bits": 64}, {"code_bits": 256}, {"alpha": 0.05}, {"whiten": False}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cache", type=Path)
    options = parser.parse_args()
    use_one_thread()
    options.cache.mkdir(exist_ok=True)
    suite = Suite.load(options.folder, "match")
    queries = [query for query in suite.queries if query.relevant]
    stored = [described(suite.folder / path, options.cache, query=False) for path in suite.gallery]
    asked = [described(suite.folder / str(query.image), options.cache, query=True) for query in queries]

    def report(title: object, order: Order, gallery: Gallery) -> None:
        rankings = [
            [suite.gallery[hit.slot] for hit in islice(order(descriptors, gallery), query.k)]
            for query, descriptors in zip(queries, asked, strict=True)
        ]
        print(title, Answers(queries, rankings, []).quality(), flush=True)

    gallery = MemoryGallery(stored, CollectionSettings())
    for name, order in ORDERS.items():
        report(name, order, gallery)
    for changed in SETTINGS:
        report(changed, thorough, MemoryGallery(stored, CollectionSettings.model_validate(changed)))


if __name__ == "__main__":
    main()
