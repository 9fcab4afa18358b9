"""Documents, strips and videos: how well their parts are found, how fast they are added, and what they cost.

    python -m benchmarks.files PHOTOS accuracy speed memory [--scale 0.1]

It makes its files from a folder of at least 200 distinct JPEG photos. `memory` adds a video of two hours and
a PDF of 1,000 pages, and searches meanwhile.
"""

import argparse
import math
import statistics
import time
from collections.abc import Iterator
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import pypdfium2
from PIL import Image

from benchmarks.suites import fresh_instance
from resight.client import CollectionClient, Upload
from resight.contract.files import Place
from resight.contract.status import Limits
from resight.vision.image.reader import Reader
from tests import documents
from tests.faults.breaking import WORKERS, peak_bytes
from tests.footage import Shot, frames_of, video
from tests.instance import Instance
from tests.synthetic import encoded

HD, RATE = (1280, 720), 30
SEARCH_PAUSE_SECONDS = 2
Photos = Iterator[Image.Image]


def edited(photos: Photos, seconds: float) -> list[Shot]:
    """Shots of 2 to 10 seconds: a third each of stills, pans and zooms."""
    random, shots = np.random.default_rng(0), list[Shot]()
    for motion in cycle(("still", "pan", "zoom")):
        if sum(shot.seconds for shot in shots) >= seconds:
            break
        shots.append(Shot(next(photos), int(random.integers(20, 100)) / 10, motion))
    return shots


def report(what: str, found: list[bool]) -> None:
    print(f"{what}: {sum(found)} of {len(found)} found", flush=True)


def accuracy(stack: Instance, photos: Photos, scale: float) -> None:
    collection = stack.client().collection("accuracy")

    def first(picture: Image.Image, quality: int = 85) -> tuple[str, int | None, float | None]:
        hits = collection.search(encoded(picture, quality=quality)).hits
        return (hits[0].id, hits[0].page, hits[0].time) if hits else ("", None, None)

    for format in ("PDF", "TIFF"):
        figures = list(islice(photos, round(40 * scale)))
        sheets = [documents.page(seed, figure)[0] for seed, figure in enumerate(figures)]
        scans = [documents.scanned(sheet, seed) for seed, sheet in enumerate(sheets)]
        collection.add(Upload(documents.bound(sheets if format == "PDF" else scans, format), format))
        found = [first(figure)[:2] == (format, page) for page, figure in enumerate(figures, 1)]
        report(f"illustrations a fifth of a page wide, {format}", found)

    panels = list(islice(photos, 16))
    strip = documents.strip(panels)
    collection.add(Upload(encoded(strip), "strip"))
    report(
        "panels of a strip",
        [first(strip.crop((0, y, 500, y + 500)))[0] == "strip" for y in range(0, 8000, 500)],
    )

    shots = edited(photos, 180 * scale)
    ends = np.cumsum([shot.seconds for shot in shots])
    film = video(frames_of(shots, (640, 360), RATE), RATE, keyframe_seconds=8)
    collection.add(Upload(film, "film"))
    found = []
    with Reader(BytesIO(film), Limits()) as reader:
        for moment in np.random.default_rng(0).uniform(0, ends[-1], round(100 * scale)):
            screenshot = reader.render(480, Place(time=moment))
            id, _, time = first(Image.fromarray(screenshot.pixels), quality=60)
            shot = int(np.searchsorted(ends, moment))
            is_in_still = shots[shot].motion == "still" and np.searchsorted(ends, time or 0, "right") == shot
            found.append(id == "film" and (abs(time - moment) <= 2 or is_in_still))
    report("screenshots, within 2 s", found)


def speed(stack: Instance, photos: Photos, scale: float) -> None:
    collection = stack.client().collection("speed")
    collection.add(encoded(next(photos)))  # loads the model

    def seconds_to_add(file: bytes, id: str) -> float:
        start = time.perf_counter()
        assert not collection.add(Upload(file, id)).failed
        return time.perf_counter() - start

    count = round(150 * scale)
    sheets = [documents.page(seed, next(photos) if seed % 2 else None)[0] for seed in range(10)]
    rate = count / seconds_to_add(_repeated_pdf(documents.bound(sheets, "PDF"), count), "book")
    print(f"a scanned PDF, every other page illustrated: {rate:.1f} pages a second")

    shots = edited(photos, 30 * min(1, scale))
    clip, repeats = video(frames_of(shots, HD, RATE), RATE, keyframe_seconds=5), max(1, round(4 * scale))
    seconds = repeats * sum(shot.seconds for shot in shots)
    print(
        f"720p video: {seconds / seconds_to_add(_repeated_video(clip, repeats), 'film'):.1f} times real time"
    )
    print(f"an hour of it: {collection.get('film').pictures * 3600 / seconds:,.0f} pictures")


def memory(stack: Instance, photos: Photos, scale: float) -> None:
    """Without a model, which only adds a constant."""
    client, known = stack.client(), encoded(next(photos))
    sheets = [documents.page(seed, next(photos))[0] for seed in range(10)]
    shots = edited(photos, 60)
    clip, repeats = video(frames_of(shots, (320, 180), 5), 5), 7200 / sum(shot.seconds for shot in shots)
    for id, file in (
        ("film", _repeated_video(clip, math.ceil(repeats * scale))),
        ("book", _repeated_pdf(documents.bound(sheets, "PDF"), round(1000 * scale))),
    ):
        collection = client.collection(id)
        collection.create(model="none")
        collection.add(Upload(known, "known"))
        idle = statistics.median(_seconds_to_find(collection, known) for _ in range(5))
        adding, busy, early = collection.submit_add(Upload(file, id)), [], None
        while not (job := adding.poll(SEARCH_PAUSE_SECONDS)).ended:
            busy.append(_seconds_to_find(collection, known))
            if not early and job.progress >= 0.1:
                early = _peaks_mb(stack)
        assert not adding.result().failed
        print(f"{id}: {collection.get(id).pictures:,} pictures")
        print(f"  peak MB after a tenth: {early}, at the end: {_peaks_mb(stack)}")
        usual, worst = statistics.median(busy), max(busy)
        print(f"  a search: {idle:.2f} s when idle; meanwhile {usual:.2f} s, and at worst {worst:.2f} s")


def _seconds_to_find(collection: CollectionClient, picture: bytes) -> float:
    start = time.perf_counter()
    assert collection.search(picture).hits
    return time.perf_counter() - start


def _peaks_mb(stack: Instance) -> dict[str, int]:
    return {service: peak_bytes(stack, service) // 10**6 for service in ("gateway", *WORKERS)}


def _repeated_pdf(data: bytes, pages: int) -> bytes:
    book, source, file = pypdfium2.PdfDocument.new(), pypdfium2.PdfDocument(data), BytesIO()
    while len(book) < pages:
        book.import_pages(source, list(range(min(len(source), pages - len(book)))))
    book.save(file)
    return file.getvalue()


def _repeated_video(data: bytes, times: int) -> bytes:
    file = BytesIO()
    with av.open(file, "w", "mp4") as output, av.open(BytesIO(data)) as source:
        clip = source.streams.video[0]
        stream = output.add_stream_from_template(clip)
        for repeat in range(times):
            source.seek(0)
            for packet in source.demux(clip):
                if packet.size:
                    packet.pts, packet.dts = (
                        stamp + repeat * clip.duration for stamp in (packet.pts, packet.dts)
                    )
                    packet.stream = stream
                    output.mux(packet)
    return file.getvalue()


PARTS = {"accuracy": accuracy, "speed": speed, "memory": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--scale", type=float, default=1, help="of the number of pages, seconds and queries")
    options = parser.parse_args()
    photos = (Image.open(path).convert("RGB") for path in sorted(options.photos.glob("*.jpg")))
    for part in options.parts:
        with fresh_instance("--extraction", "2") as (stack, _):
            PARTS[part](stack, photos, options.scale)


if __name__ == "__main__":
    main()
