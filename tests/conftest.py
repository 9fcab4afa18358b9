"""Fixtures on the real stack. `RESIGHT_TEST_HOME` names a running instance to use instead of a new one."""

import os
import uuid
from contextlib import ExitStack, suppress

import pytest

from resight.client import ResightError
from resight.jobs.engine.compiling import compile_in_turn
from tests.instance import Instance


def pytest_configure():
    compile_in_turn()  # with the other test process, and the services


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share servers, so they stay in one process."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.nodeid.split("/")[1].partition("::")[0]))


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared by the whole session: a test that kills or reconfigures takes a `private_stack`."""
    if home := os.environ.get("RESIGHT_TEST_HOME"):
        instance = Instance(home)
        assert instance.environment, f"No `resight up` runs in {home}."
        yield instance
        return
    instance = Instance(tmp_path_factory.mktemp("home"), "--extraction", "2")
    try:
        yield instance.start()
    finally:
        instance.stop()


@pytest.fixture
def private_stack(tmp_path_factory):
    """Starts an instance for this test alone: `private_stack("--no-model", max_id_bytes=10)`."""
    with ExitStack() as cleanup:

        def start(*options, **settings):
            instance = Instance(tmp_path_factory.mktemp("home"), *options, **settings)
            cleanup.callback(instance.stop)
            return instance.start()

        yield start


@pytest.fixture(scope="session")
def client(stack):
    with stack.client() as client:
        yield client


@pytest.fixture(scope="session")
def http(stack):
    """Plain HTTP with the API key."""
    with stack.http() as http:
        yield http


@pytest.fixture
def new_collection(client):
    """Gives collections with unused names, which do not exist yet, and deletes them afterwards."""
    named = []

    def name_one():
        named.append(client.collection(f"test-{uuid.uuid4().hex[:12]}"))
        return named[-1]

    yield name_one
    for collection in named:
        with suppress(ResightError):
            collection.drop()


@pytest.fixture
def collection(new_collection):
    """An empty collection with no model, which is quick. For others: `new_collection().create(...)`."""
    collection = new_collection()
    collection.create(model="none")
    return collection
