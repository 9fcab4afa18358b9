"""Resight beside COLMAP on one `match` suite, in one run, with the same cores and the same queries.

make bench SUITES=FOLDER
"""

import argparse
from pathlib import Path

from benchmarks.colmap import DEFAULT, FASTEST, Colmap
from benchmarks.suites import Answers, Suite, evenly, fresh_instance

PEERS = {
    "COLMAP at its fastest": (FASTEST, 0),
    "COLMAP, 100 verified": (FASTEST, 100),
    "COLMAP's defaults": (DEFAULT, 0),
}
MODELS = ("dinov2-small", "none")
TURN = 20  # queries that a side answers before the next has its turn: machines drift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--suite", default="match")
    parser.add_argument("--queries", type=int, default=200, help="how many of the suite's to time")
    parser.add_argument("--peers", type=int, default=len(PEERS), help="1 for only the fastest COLMAP")
    options = parser.parse_args()
    suite = Suite.load(options.folder, options.suite)
    queries = evenly(suite.queries, options.queries)
    peers = {name: Colmap(suite, *PEERS[name]) for name in list(PEERS)[: options.peers]}
    with fresh_instance() as (_, client):
        ours = {f"Resight, {model}": client.collection(model) for model in MODELS}
        for model, collection in zip(MODELS, ours.values(), strict=True):
            collection.create(model=model)
        rates = {name: peer.add_gallery() for name, peer in reversed(peers.items())}
        rates |= {name: suite.add_to(collection) for name, collection in ours.items()}
        answers = {name: Answers(queries, [], []) for name in peers | ours}
        for start in range(0, len(queries), TURN):
            turn = queries[start : start + TURN]
            for name, peer in peers.items():
                answers[name].seconds.extend(map(peer.search, turn))
            for name, collection in ours.items():
                answers[name].extend(suite.ask(collection, turn))
    for name, peer in peers.items():
        answers[name].rankings.extend(peer.rankings())

    fastest = next(iter(PEERS))
    for name, answered in answers.items():
        indexing = f"{rates[name]:.1f} images/s ({rates[name] / rates[fastest]:.2f}x)"
        median = answered.milliseconds()
        search = f"{median} ms ({answers[fastest].milliseconds() / median:.2f}x)"
        print(
            f"{name:22} indexing {indexing:24} median search {search:18} 95th {answered.milliseconds(95)} ms"
        )
        print(f"{'':22} {answered.quality()}")


if __name__ == "__main__":
    main()
