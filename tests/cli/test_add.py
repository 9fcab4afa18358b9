import json
import os
import shutil
import signal
import subprocess

import pytest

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


def test_sync_drops_what_is_gone_but_not_what_is_unmounted(resight, collection, photos):
    files = [write(photos / name, blots(n)) for n, name in enumerate(["1.jpg", "2.jpg", "disk/3.jpg"])]
    neighbour = str(photos) + " too/4.jpg"
    collection.add([*files, Upload(blots(4), neighbour)])
    files[0].unlink()
    assert counts(resight("add", photos, "--json")) == {"unchanged": 2, "gone": 1}
    assert counts(resight("add", photos, "--sync", "--json")) == {"unchanged": 2, "removed": 1}

    files[2].unlink()
    assert "disk is empty, as if" in resight("add", photos, "--sync", status=2).err
    files[1].unlink()
    assert "holds no pictures" in resight("add", photos, "--sync", status=2).err
    assert set(stored(collection, photos)) == {"2.jpg", "disk/3.jpg", neighbour}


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
    with pytest.raises(ResightError, match=r"5\.3 GB of disk, and 1\.0 GB is free"):
        Estimate(sizes, CollectionSettings()).require_room(status)
