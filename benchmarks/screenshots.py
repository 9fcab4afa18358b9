"""How often a screenshot of a real video finds its moment.

    python -m benchmarks.screenshots VIDEOS [--tries 20]

Each video of the folder goes into a collection of its own. Screenshots are reduced and recompressed.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.suites import fresh_instance
from resight.client import CollectionClient
from resight.contract.files import Place
from resight.contract.status import Limits
from resight.vision.arrays import Bytes
from resight.vision.image.reader import Reader
from tests.synthetic import encoded

SIDE, QUALITY = 480, 60
SECONDS = 2
# Two frames show the same if less than this share of their pixels differ by so many levels.
SHARE, LEVELS = 0.004, 16


def outcome(collection: CollectionClient, reader: Reader, moment: float) -> str:
    screenshot = reader.render(SIDE, Place(time=moment)).pixels
    hits = collection.search(encoded(Image.fromarray(screenshot), quality=QUALITY)).hits
    if not hits or (time := hits[0].time) is None:
        return (
            "bare frame, not found" if _is_same(screenshot, cv2.blur(screenshot, (31, 31))) else "not found"
        )
    if abs(time - moment) <= SECONDS:
        return f"within {SECONDS} s"
    shown = reader.frames(SIDE, time - SECONDS, time + SECONDS)
    return "at a repeat" if any(_is_same(screenshot, frame.pixels) for frame in shown) else "at a wrong time"


def _is_same(one: Bytes, other: Bytes) -> bool:
    difference = cv2.absdiff(cv2.blur(one, (3, 3)), cv2.blur(other, (3, 3)))
    return bool(np.mean(difference.max(axis=2) > LEVELS) < SHARE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--tries", type=int, default=20, help="for each video")
    options = parser.parse_args()
    random, total = np.random.default_rng(0), Counter[str]()
    with fresh_instance() as (_, client):
        for number, path in enumerate(sorted(options.videos.iterdir())):
            collection = client.collection(f"video-{number}")
            assert not collection.add(path).failed
            with path.open("rb") as file, Reader(file, Limits()) as reader:
                moments = random.uniform(0, reader.contents.duration or 0, options.tries)
                counts = Counter(outcome(collection, reader, moment) for moment in moments)
            print(f"{path.name}: {dict(counts)}", flush=True)
            total += counts
    print(f"all: {dict(total)}")


if __name__ == "__main__":
    main()
