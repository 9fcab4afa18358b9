"""An import is one job, and adds do not overwrite unless they may."""

import pytest

from resight.client import ResightError, Upload
from resight.client.uploads import HELD_BYTES
from resight.contract.writes import Refusal
from tests.samples import blots, write
from tests.service.looking import files, ids, path, refusal


def uploads(count):
    return [Upload(blots(n), f"{n:03d}") for n in range(count)]


def test_an_import_is_one_row_with_true_counts_and_lasting_refusals(client, collection):
    with collection.start_import("holiday", total=22) as run:
        bad = [Upload(b"no picture", "bad"), Upload("missing.jpg", "missing")]
        list(run.add_in_batches([*uploads(17), *bad]))
        assert client.job(run.id).job.state == "running"
        run.report(skipped=2, failed=[Refusal(id="locked", code="unreadable_image", message="No access.")])
    (job,) = client.jobs(collection=collection.name)
    assert (job.id, job.kind, job.state, job.progress) == (run.id, "import", "succeeded", 1)
    counts = {"added": 17, "skipped": 2, "failed": 3, "cancelled": 0, "pending": 0}
    assert job.result == {"name": "holiday", "total": 22} | counts
    assert sorted(each.id for each in client.refusals(run.id)) == ["bad", "locked", "missing"]
    with pytest.raises(ResightError, match="finished"):
        list(run.add_in_batches(uploads(1)))


def test_one_cancel_stops_it(stack, client, collection):
    def pictures():
        for number, upload in enumerate(uploads(180)):
            if number == 60:
                client.job(run.id).cancel()
            yield upload

    added = []
    with pytest.raises(ResightError) as stopped, collection.start_import(total=180) as run:
        for result in run.add_in_batches(pictures()):
            added += result.added
    assert stopped.value.code == "cancelled"
    job = client.job(run.id).wait()
    assert job.state == "cancelled"
    assert ids(collection) == added
    assert (job.result["added"], job.result["cancelled"]) == (len(added), 48 - len(added))
    assert files(stack, collection).count("original") == len(added)


def test_an_import_that_stops_short_says_so(collection):
    with pytest.raises(KeyboardInterrupt), collection.start_import(total=5) as run:
        list(run.add_in_batches(uploads(1)))
        raise KeyboardInterrupt
    assert (run.wait().error.code, run.job.progress) == ("abandoned", 0.2)


def test_an_upload_does_not_make_a_deleted_collection_again(client, http, collection):
    run = collection.start_import()
    collection.drop()
    for fields in ({"create": "false"}, {"import_id": run.id}):
        reply = http.post(path(collection, "images"), data=fields, files={"image": blots(0)})
        assert refusal(reply) == (404, "not_found")
    assert refusal(http.post(path(collection, "imports"), json={"create": False})) == (404, "not_found")
    assert collection.name not in [each.name for each in client.collections()]
    collection.create(model="none")
    with pytest.raises(ResightError, match="was deleted"):
        list(run.add_in_batches(uploads(1)))


def test_overlapping_adds_without_replace_lose_nothing_quietly(collection):
    first, second = (
        collection.submit_add([Upload(blots(seed + n), f"{n}.jpg") for n in range(3)], replace=False)
        for seed in (0, 10)
    )
    assert len(first.result().added) == 3
    assert [each.code for each in second.result().failed] == ["conflict"] * 3
    assert collection.original("0.jpg") == blots(0)


def test_files_that_are_stored_under_other_ids_are_recognised(collection):
    collection.add(Upload(blots(0), "/home/photos/0.jpg"))
    with collection.start_import() as run:
        (mixed,) = run.add_in_batches(uploads(2), skip_stored=True)
        (known,) = run.add_in_batches(uploads(2), skip_stored=True)
    assert (mixed.added, mixed.skipped, known.added, known.skipped) == (["001"], ["000"], [], ["000", "001"])
    assert (run.result().added, run.result().skipped) == (1, 3)
    assert ids(collection) == ["/home/photos/0.jpg", "001"]


def test_large_and_open_files_are_streamed(collection, tmp_path):
    content = blots(0) + bytes(HELD_BYTES)
    large, small = write(tmp_path / "large.jpg", content), write(tmp_path / "small.jpg", blots(1))
    with small.open("rb") as file:
        assert collection.add([Upload(large, "large"), Upload(file, "open")]).failed == []
    assert (collection.original("large"), collection.original("open")) == (content, blots(1))
    assert collection.get("open").filename == "small.jpg"


def test_a_preview_is_downloaded_as_one(http, new_collection):
    previews = new_collection()
    previews.create(model="none", originals="preview")
    http.post(path(previews, "images?wait=60"), data={"id": "x"}, files={"image": ("a.b.jpg", blots(0))})
    headers = http.get(path(previews, "original?id=x")).headers
    assert (headers["Resight-Preview"], previews.get("x").preview) == ("true", True)
    assert headers["Content-Disposition"].endswith("''a.b.preview.jpg")
