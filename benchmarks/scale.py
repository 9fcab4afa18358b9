"""Memory, recall and time in a collection that grows to a million images.

    python -m benchmarks.scale FOLDER --home HOME [--sizes 100000 1000000] [--recall] [--plot FILE]

The collection takes the `match` suite, the photos of some other suites, and then synthetic distractors made
from those. Searches are timed in turn with the same searches of the bare suite, and then that is rebuilt.
A HOME that has grown already is used again, which also times a restart.
"""

import argparse
import json
import os
import time
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.growth import Growth, await_rewrite, unlogged
from benchmarks.stages import Grown, Stage
from benchmarks.suites import Answers, Query, Suite, evenly
from resight.client import Client
from resight.ranking.match.shortlist import GLANCE, THOROUGH, Candidate, by_code_words, by_visual_words
from resight.ranking.nearest import nearest
from resight.store.stores import stores
from resight.vision.arrays import Descriptors
from resight.vision.verify.subject import Subject
from resight.warm_up import use_one_thread
from tests.instance import Instance

BARE, GROWN = "bare", "grown"
UNRELATED = ("scenes", "doodles", "poses", "words")
SHORTLIST, BY_EMBEDDING = 20, 5  # candidates, and those of them that the embedding may name
OTHER_MODES = {"scenes": "embedding", "doodles": "fused"}  # a suite, and the default method of its mode
OTHER_QUERIES = 20

type Figures = dict[str, float]


def grow(client: Client, suites: dict[str, Suite], sizes: Sequence[int], marks: Path) -> Grown:
    if not marks.exists():
        suites["match"].add_to(client.collection(GROWN))
        Grown(GROWN).mark(marks)
        for name in UNRELATED:
            suites[name].add_to(client.collection(GROWN))
    photos = [path for name in UNRELATED for path in suites[name].gallery]
    gallery = Grown(GROWN, photos)
    if sizes := [size for size in sizes if size > gallery.images]:
        (shard,) = gallery.mirror.index.shards
        growth = Growth(shard, gallery.settings, gallery.distractors)
        with unlogged(shard.redis):
            for size in sizes:
                growth.to(size)
                Grown(GROWN).mark(marks)
    return Grown(GROWN, photos)


def recall(stage: Stage, queries: Sequence[tuple[Query, Descriptors]]) -> Figures:
    """The share of queries with a right answer among each source's first candidates."""

    def first(candidates: Iterable[Candidate], count: int) -> list[int]:
        return [candidate.slot for candidate in islice(candidates, count)]

    found = []
    for query, descriptors in queries:
        view, right = Subject(descriptors).view, set(stage.slots(query.relevant))
        voted = first(by_visual_words(view, stage, THOROUGH), SHORTLIST)
        alike = nearest(stage, descriptors["embedding"], BY_EMBEDDING)[0].tolist()
        sources = {
            "shortlist": voted[: SHORTLIST - BY_EMBEDDING] + alike,
            "index alone": voted,
            "glance": first(by_visual_words(view, stage, GLANCE), 1),
            "glance without code words": first(by_visual_words(view, stage, GLANCE._replace(rounds=0)), 1),
            "code words alone": first(by_code_words(view, stage), 1),
        }
        found.append([not right.isdisjoint(slots) for slots in sources.values()])
    return dict(zip(sources, np.mean(found, axis=0).round(3).tolist(), strict=True))


def measure_stages(gallery: Grown, suite: Suite, marks: Path) -> list[Figures]:
    queries = [(q, gallery.described(suite.folder / str(q.image))) for q in suite.queries if q.relevant]
    points = []
    for mark in sorted(marks.iterdir(), key=lambda mark: int(mark.stem)):
        stage = Stage(GROWN, mark)
        memory = {"images": stage.images, "redis_bytes": stage.redis_bytes, "resident": stage.resident}
        points.append(memory | recall(stage, queries))
        show(**points[-1])
    return points


def time_searches(client: Client, gallery: Grown, suite: Suite, count: int, method: str) -> None:
    """The two collections take turns at going first."""
    queries = evenly(suite.queries, count)
    for query in queries:
        gallery.rehearse(suite.folder / str(query.image), method)
    await_rewrite(stores().redis)  # Each start has the log rewritten, which keeps a core busy.
    answers = {name: Answers(queries, [], []) for name in (BARE, GROWN)}
    for turn, query in enumerate(queries):
        for name in (BARE, GROWN)[:: 1 if turn % 2 else -1]:
            answers[name].extend(suite.ask(client.collection(name), [query]))
    for name, own in answers.items():
        times = {"median_ms": own.milliseconds(), "95th_ms": own.milliseconds(95)}
        show(mode=suite.mode, collection=name, **times, **(own.quality() if suite.mode == "match" else {}))


def plot(points: list[Figures], path: Path) -> None:
    from matplotlib import pyplot

    images = np.array([point["images"] for point in points])
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, (memory, recalls) = pyplot.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    memory.semilogx(images, [point["redis_bytes"] for point in points] / images / 1000, marker="o")
    memory.set(title="Redis memory, KB an image", xlabel="Images", ylim=(0, None))
    for name in "shortlist", "index alone", "glance":
        recalls.semilogx(images, [point[name] for point in points], marker="o", label=name)
    recalls.set(title="Recall", xlabel="Images", ylim=(0.7, 1))
    recalls.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})


def show(**figures: object) -> None:
    print(json.dumps(figures), flush=True)


def run(client: Client, options: argparse.Namespace, start: float) -> None:
    suites = {name: Suite.load(options.folder, name) for name in ("match", *UNRELATED)}
    match, marks = suites["match"], options.home / "stages"
    if marks.exists():
        ready = time.perf_counter() - start
        match.ask(client.collection(GROWN), match.queries[:1])
        show(ready_s=round(ready, 1), first_answer_s=round(time.perf_counter() - start, 1))
    gallery = grow(client, suites, options.sizes, marks)
    if options.recall or options.plot:
        points = measure_stages(gallery, match, marks)
        if options.plot:
            plot(points, options.plot)
    if {each.name: each.images for each in client.collections()}.get(BARE) != len(match.gallery):
        match.add_to(client.collection(BARE))
    time_searches(client, gallery, match, options.queries, "verified")
    for name, method in OTHER_MODES.items():
        time_searches(client, gallery, suites[name], OTHER_QUERIES, method)
    start = time.perf_counter()
    client.collection(BARE).reindex()
    show(rebuilt_a_second=round(len(match.gallery) / (time.perf_counter() - start)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--home", type=Path, required=True, help="where the instance's data is kept")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 500_000, 1_000_000])
    parser.add_argument("--queries", type=int, default=10**6, help="time only an even sample")
    parser.add_argument("--recall", action="store_true", help="report memory and recall at each size")
    parser.add_argument("--plot", type=Path, help="and draw them")
    options = parser.parse_args()
    use_one_thread()
    start, instance = time.perf_counter(), Instance(options.home)
    try:
        with instance.start().client() as client:
            os.environ.update(instance.environment)
            run(client, options, start)
    finally:
        instance.stop()


if __name__ == "__main__":
    main()
