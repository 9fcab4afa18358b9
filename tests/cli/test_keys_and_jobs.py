from resight.client import Upload
from tests.samples import blots


def test_a_key_is_made_used_listed_and_revoked(resight, stack, collection, monkeypatch):
    name = f"app of {collection.name}"
    secret = resight("keys", "create", name, "-c", collection.name, "--rate-limit", 0).out.strip()
    listed = resight("keys")
    assert name in resight("keys", "list").out and name in listed.out and secret not in listed.out
    with monkeypatch.context() as app:
        app.setenv("RESIGHT_API_KEY", secret)
        assert f"with a key that can read {collection.name}" in resight("status").out
        assert f"It is for {collection.name}." in resight("list", "-c", "other", status=2).err
    assert resight("keys", "revoke", name, "--json").json["rate_limit"] is None
    monkeypatch.setenv("RESIGHT_API_KEY", secret)
    assert "revoked" in resight("status", status=2).err


def test_an_import_is_shown_and_cancelled_as_one_job(resight, collection):
    run = collection.start_import("holiday", total=9)
    list(run.add_in_batches([Upload(blots(0), "good"), Upload(b"no picture", "bad")]))
    assert "holiday: 1 added, 1 failed of 9." in resight("status").out
    shown = resight("job", run.id, "--cancel").out
    assert "cancelled" in shown and "Failed: bad: " in shown
    assert [each["id"] for each in resight("job", run.id, "--json", status=1).json["refusals"]] == ["bad"]


def test_list_and_remove_leave_filters_to_the_server(resight, collection):
    collection.add(Upload(blots(n), f"Crème {n}", {"n": n}) for n in range(3))
    listed = resight("list", "--name", "creme", "--filter", "n > 0", "--sort", "-n", "-n", 1, "--json").json
    assert ([image["id"] for image in listed["images"]], listed["total"]) == (["Crème 2"], 2)
    assert "in quotes" in resight("remove", "--filter", "n = 1 2", "--yes", status=2).err
    assert "every picture" in resight("remove", "--filter", "", "--yes", status=2).err
    assert resight("remove", "--filter", "n == 0 or n == 2", "--yes", "--json").json["deleted"] == 2
