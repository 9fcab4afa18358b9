import hashlib
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from resight.client import Client, ResightError, Upload
from resight.stack.ports import free_port
from tests.samples import blots, jpeg, photo, write


def test_takes_paths_bytes_images_and_arrays(collection, tmp_path):
    path, data = write(tmp_path / "a é.jpg", blots(1)), blots(2)
    turned = Image.new("CMYK", (30, 20))
    turned.getexif()[0x0112] = 6
    array = np.zeros((40, 50, 3), np.uint8)
    result = collection.add([path, data, Upload(turned, "image"), Upload(array, "array", {"n": 1})])
    assert set(result.added) == {str(path), hashlib.sha256(data).hexdigest(), "image", "array"}
    assert collection.get(str(path)).filename == "a é.jpg"
    assert collection.original(str(path)) == path.read_bytes()
    assert (collection.get("image").width, collection.get("array").width) == (20, 50)
    assert collection.get("array").metadata == {"n": 1}
    assert collection.get("absent") is None
    assert len(collection.add(array).added) == 1  # One picture, though an array is iterable.


def test_bad_pictures_fail_alone(collection, tmp_path):
    result = collection.add(
        [
            Upload(b"words", "text"),
            Upload(tmp_path / "absent.jpg", "absent"),
            Upload(np.zeros((2, 2, 7)), "shape"),
            Upload(blots(1), "i" * 1025),
            Upload(blots(1), "wordy", {"note": "x" * 70_000}),
            Upload(blots(1), "good"),
        ]
    )
    assert result.added == ["good"]
    assert {failure.id: failure.code for failure in result.failed} == {
        **dict.fromkeys(["text", "absent", "shape"], "unreadable_image"),
        **dict.fromkeys(["i" * 1025, "wordy"], "too_large"),
    }


def test_lists_updates_and_deletes_more_than_a_request_holds(collection):
    ids = [f"{number:03}/é &?" for number in range(260)]
    tiny = blots(0, side=8)
    collection.add((Upload(tiny, id, {"n": number}) for number, id in enumerate(ids)), bulk=True)
    assert [image.id for image in collection.images()] == ids
    assert [image.id for image in collection.images(prefix="00", filter={"n": {"gte": 8}})] == ids[8:10]
    collection.update(ids[0], {"n": None, "tag": "x"})
    assert collection.get(ids[0]).metadata == {"tag": "x"}
    assert collection.delete(filter={"tag": "x"}) == 1
    assert collection.delete() == 0
    assert collection.delete(*ids) == 259
    assert collection.info().images == 0


def test_the_last_of_a_repeated_id_wins(collection):
    collection.add([Upload(blots(seed), "same") for seed in range(3)])
    assert collection.original("same") == blots(2)


def test_searches_blocking_and_by_polling(client, collection):
    astronaut = photo("astronaut")
    collection.add([Upload(jpeg(astronaut), "astronaut"), Upload(jpeg(photo("coffee")), "coffee")])
    (hit,) = collection.search(astronaut, region=(100, 50, 300, 300)).hits
    assert (hit.id, hit.kind) == ("astronaut", "copy")

    submitted = collection.submit_search(np.asarray(astronaut), limit=1)
    assert submitted.result(timeout=60).hits[0].id == "astronaut"
    assert client.job(submitted.id).poll().state == "succeeded"
    assert not collection.search(image_id="coffee").hits
    assert collection.compare(astronaut, other_id="astronaut").match
    assert not collection.compare(image_id="coffee", other_id="astronaut").match
    assert client.compare(astronaut.crop((0, 0, 300, 300)), astronaut).match


def test_refusals_and_failed_jobs_are_errors(stack, collection, new_collection):
    calls = {
        "not_found": new_collection().info,
        "unreadable_image": lambda: collection.search(b"words"),
        "invalid_request": lambda: collection.search(blots(1), limit=0),
        "unauthorized": stack.client("wrong").collections,
        "forbidden": stack.client(stack.read_key).collection(collection.name).drop,
        "unreachable": Client(f"http://127.0.0.1:{free_port()}", "key").status,
    }
    for code, call in calls.items():
        with pytest.raises(ResightError) as raised:
            call()
        assert raised.value.code == code


def test_keeps_within_small_limits_and_outlasts_restarts(private_stack):
    stack = private_stack("--no-model", "--extraction", "1", max_request_images=2, max_backlog_images=2)
    collection = stack.client().collection()
    collection.create(model="none")
    assert len(collection.add(blots(seed) for seed in range(5)).added) == 5
    for name in ("gateway", "minio"):
        stack.kill(name)
        assert collection.add(Upload(blots(9), name)).added == [name]


def test_loads_no_vision_code():
    code = "import sys, resight.client; sys.exit(bool({'cv2', 'numpy', 'PIL'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
