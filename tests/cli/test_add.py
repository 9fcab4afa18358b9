import json
import os
import shutil
import signal
import subprocess
from io import BytesIO

import pytest
from PIL import Image

from resight.cli.importing.estimate import Estimate
from resight.client import ResightError, Upload
from resight.contract.collections import CollectionSettings
from tests.instance import RESIGHT, eventually
from tests.samples import blots, write


def counts(ran):
    return {name: value for name, value in ran.json.items() if type(value) is int and value}


def stored(collection, folder):
    return {image.id.removeprefix(f"{folder}/"): image.metadata for image in collection.images()}


def test_walks_folders_and_sends_only_what_changed(resight, collection, photos):
    for seed, name in enumerate(["a/1.jpg", "b/1.jpg", "été 2020/x.JPG", "no suffix", ".hidden/y.jpg"]):
        write(photos / name, blots(seed))
    write(photos / "notes.txt", b"words")
    os.mkfifo(photos / "pipe.jpg")
    (photos / "link.jpg").symlink_to(photos / "a/1.jpg")
    (photos / "loop").symlink_to(photos)

    assert counts(resight("add", photos.name, "--dry-run", "--json")) == {"added": 4}
    assert collection.info().images == 0
    first = resight("add", photos.name, "--json")
    assert counts(first) == {"added": 4}
    assert first.json["skipped"] == {".txt": 1, ".jpg": 1, "link to a folder": 1}
    assert set(stored(collection, photos)) == {"a/1.jpg", "b/1.jpg", "été 2020/x.JPG", "no suffix"}

    collection.update(str(photos / "a/1.jpg"), {"tag": "kept"})
    write(photos / "a/1.jpg", blots(9))
    assert "0 added, 1 replaced, 3 unchanged" in resight("add", photos).out
    assert stored(collection, photos)["a/1.jpg"] == {"tag": "kept"}


def test_bad_files_fail_alone_and_set_the_status(resight, collection, photos):
    write(photos / "good.jpg", blots(1))
    write(photos / "empty.jpg", b"")
    write(photos / "\x1b[2Jtext.png", b"words")
    ran = resight("add", photos, status=1)
    assert "1 added, 2 failed" in ran.out
    assert "empty.jpg: The file is empty" in ran.err
    assert "\x1b" not in ran.err


def test_a_name_that_is_not_utf8(resight, collection, photos):
    path = write(photos / os.fsdecode(b"caf\xe9.jpg"), blots(1))
    assert counts(resight("add", photos, "--json")) == {"added": 1}
    assert counts(resight("add", photos, "--json")) == {"unchanged": 1}
    assert "caf%E9.jpg" in resight("list", photos).out
    assert "Removed 1" in resight("remove", path).out


def test_metadata_follows_moved_files(resight, collection, photos):
    collection.add(Upload(write(photos / f"{n}.jpg", blots(n)), metadata={"n": n}) for n in (1, 2, 3))
    (photos / "2.jpg").rename(photos / "4.jpg")
    (photos / "1.jpg").rename(photos / "2.jpg")
    shutil.copy(photos / "3.jpg", photos / "copy.jpg")
    resight("add", photos)
    expected = {"2.jpg": {"n": 1}, "3.jpg": {"n": 3}, "4.jpg": {"n": 2}, "copy.jpg": {}}
    assert stored(collection, photos) == expected

    renamed = photos.rename(photos.with_name("elsewhere"))
    assert counts(resight("add", renamed, "--json")) == {"moved": 4}
    assert stored(collection, renamed) == expected


def test_a_copy_of_a_file_on_an_unmounted_disk_is_no_move(resight, collection, photos, monkeypatch):
    disk, mounted = photos / "disk", os.path.ismount
    write(disk / "1.jpg", blots(1))
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "ismount", lambda path: path == disk or mounted(path))
        resight("add", disk)
    shutil.rmtree(disk)
    write(photos / "copy.jpg", blots(1))
    assert counts(resight("add", photos, "--sync", "--json")) == {"added": 1}
    assert set(stored(collection, photos)) == {"disk/1.jpg", "copy.jpg"}


def test_a_move_that_was_interrupted_is_finished(resight, collection, photos):
    collection.add([write(photos / "new.jpg", blots(1)), Upload(blots(1), str(photos / "old.jpg"))])
    resight("add", photos)
    assert set(stored(collection, photos)) == {"new.jpg"}


def test_sync_drops_what_is_gone_but_not_what_is_unmounted(resight, collection, photos, tmp_path):
    files = [write(photos / name, blots(n)) for n, name in enumerate(["1.jpg", "2.jpg", "disk/3.jpg"])]
    neighbour = str(photos) + " too/4.jpg"
    collection.add([*files, Upload(blots(4), neighbour)])
    files[0].unlink()
    assert counts(resight("add", photos, "--json")) == {"unchanged": 2, "gone": 1}
    assert counts(resight("add", photos, "--sync", "--json")) == {"unchanged": 2, "removed": 1}

    def unmount(folder):  # What is left is another folder, an empty one.
        folder.rename(tmp_path / f"unmounted {folder.name}")
        folder.mkdir()

    unmount(photos / "disk")
    assert "disk is empty, as if" in resight("add", photos, "--sync", status=2).err
    unmount(photos)
    write(photos / "README.txt", b"Mount the disk here.")
    assert "holds no pictures" in resight("add", photos, "--sync", status=2).err
    assert set(stored(collection, photos)) == {"2.jpg", "disk/3.jpg", neighbour}


def test_sync_takes_an_emptied_inbox_for_what_it_is(resight, collection, photos):
    files = [write(photos / name, blots(n)) for n, name in enumerate(["1.jpg", "inbox/2.jpg"])]
    resight("add", photos)
    for file in reversed(files):
        file.unlink()
        assert resight("add", photos, "--sync", "--json").json["removed"] == 1
    assert collection.info().images == 0


def test_a_file_moved_over_another_keeps_the_metadata_of_both(resight, collection, photos):
    collection.add(Upload(write(photos / "photo.jpg", blots(1)), metadata={"title": "Pier", "year": 1990}))
    collection.add(Upload(write(photos / "edit.jpg", blots(2)), metadata={"title": "Draft", "by": "me"}))
    (photos / "edit.jpg").replace(photos / "photo.jpg")
    resight("add", photos)
    assert stored(collection, photos) == {"photo.jpg": {"title": "Pier", "year": 1990, "by": "me"}}


def test_bins_and_snapshots_are_passed_over(resight, collection, photos):
    for n, folder in enumerate(["@Recycle", "#snapshot", "@Recently-Snapshot", "$Recycle.Bin", "kept"]):
        write(photos / folder / "a.jpg", blots(n))
    resight("add", photos)
    assert set(stored(collection, photos)) == {"kept/a.jpg"}


def test_watching_follows_new_moved_and_deleted_files(stack, collection, photos, tmp_path):
    def listed(*names):
        eventually(lambda: set(stored(collection, photos)) == set(names))

    photos.mkdir(exist_ok=True)
    command = [*RESIGHT, "add", photos, "-c", collection.name, "--watch", "--sync"]
    with subprocess.Popen(command, env=stack.user_environment(), stdout=subprocess.DEVNULL) as watching:
        try:
            write(photos / "day/a.jpg", blots(1))
            listed("day/a.jpg")
            collection.update(str(photos / "day/a.jpg"), {"tag": "kept"})
            (photos / "day").rename(photos / "week")
            write(photos / "@Recycle/b.jpg", blots(2))
            listed("week/a.jpg")
            assert stored(collection, photos) == {"week/a.jpg": {"tag": "kept"}}
            (photos / "week/a.jpg").unlink()
            listed()
        finally:
            watching.terminate()


def test_a_bucket_is_read_by_the_command(resight, stack, collection, monkeypatch):
    s3, bucket = stack.s3(), collection.name
    for ours, theirs in {
        "URL": "ENDPOINT_URL",
        "ACCESS_KEY": "ACCESS_KEY_ID",
        "SECRET_KEY": "SECRET_ACCESS_KEY",
    }.items():
        monkeypatch.setenv(f"AWS_{theirs}", stack.environment[f"RESIGHT_S3_{ours}"])

    def put(key, data):
        s3.put_object(bucket, key, BytesIO(data), len(data))

    assert "does not exist" in resight("add", f"s3://{bucket}/photos", status=2).err
    s3.make_bucket(bucket)
    for n, key in enumerate(["photos/été 1.jpg", "photos/bare", "photos/#recycle/2.jpg", "photos-old/3.jpg"]):
        put(key, blots(n))
    put("photos/notes", b"words")
    assert counts(resight("add", f"s3://{bucket}/photos", "--json")) == {"added": 2}
    assert collection.get(f"s3://{bucket}/photos/bare").filename == "bare"

    collection.update(f"s3://{bucket}/photos/bare", {"tag": "kept"})
    s3.remove_object(bucket, "photos/bare")
    put("photos/moved.jpg", blots(1))
    assert counts(resight("add", f"s3://{bucket}/photos/", "--sync", "--json")) == {
        "moved": 1,
        "unchanged": 1,
    }
    assert stored(collection, f"s3://{bucket}/photos") == {"moved.jpg": {"tag": "kept"}, "été 1.jpg": {}}


def test_the_estimate_counts_pages(resight, photos):
    pages = [Image.new("L", (40, 60), grey) for grey in range(30)]
    pages[0].save(write(photos / "scan.tif", b""), save_all=True, append_images=pages[1:])
    assert "with about 60 pictures, pages and frames" in resight("add", photos, "--dry-run").err


def test_an_interrupted_import_goes_on_where_it_stopped(stack, collection, photos, tmp_path):
    for number in range(240):
        write(photos / f"{number}.jpg", blots(number, side=16))
    arguments = ["add", photos, "-c", collection.name, "--json"]
    environment = stack.user_environment() | {"RESIGHT_CACHE": str(tmp_path / "cache")}
    with subprocess.Popen(
        [*RESIGHT, *arguments],
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as first:
        eventually(lambda: (info := collection.info()).images + info.pending)
        first.send_signal(signal.SIGINT)
        remarks = first.stderr.read()
    assert first.returncode == 130
    assert "of disk" in remarks and "Run the same command again" in remarks and "Traceback" not in remarks

    info = collection.info()
    second = json.loads(stack.run(*arguments, env=environment).stdout)
    assert second["unchanged"] >= max(info.images, info.pending, 1)
    assert second["unchanged"] + second["added"] == collection.info().images == 240


def test_metadata_from_a_sheet_is_laid_over_the_stored(resight, collection, photos):
    write(photos / "a.jpg", blots(1))
    sheet = write(photos / "sheet.csv", b"file;year;shop\na.jpg;1990;north\n")
    resight("add", photos, "--metadata", sheet)
    write(sheet, b"file,year\na.jpg,1991\n")
    assert counts(resight("add", photos, "--metadata", sheet, "--json")) == {"updated": 1}
    assert stored(collection, photos) == {"a.jpg": {"year": 1991, "shop": "north"}}


def test_settings_make_a_collection_and_never_change_a_full_one(resight, new_collection, photos):
    write(photos / "a.jpg", blots(1))
    fresh = new_collection()
    resight("add", photos, "-c", fresh.name, "--model", "none", "--originals", "preview")
    settings = fresh.info().settings
    assert (settings.model, settings.originals) == ("none", "preview")
    assert "resight reindex" in resight("add", photos, "-c", fresh.name, "--detail", "high", status=2).err


def test_an_import_that_will_not_fit_is_refused(client):
    status = client.status().model_copy(update={"free_disk_bytes": 10**9, "free_memory_bytes": 10**9})
    sizes = [5_000_000] * 1000
    Estimate(sizes, CollectionSettings(originals="preview")).require_room(status)
    with pytest.raises(ResightError, match=r"5\.2 GB of disk, and 1\.0 GB is free"):
        Estimate(sizes, CollectionSettings()).require_room(status)
