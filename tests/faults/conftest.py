import uuid

import pytest

from tests.instance import Instance

LIMITS = {
    "max_image_bytes": 3_000_000,
    "max_request_bytes": 5_000_000,
    "max_request_images": 40,
    "max_backlog_images": 50,
}


@pytest.fixture(scope="package")
def frail(tmp_path_factory):
    """An instance with low limits and quick sweeps, which these tests break and leave to recover."""
    instance = Instance(
        tmp_path_factory.mktemp("home"), "--no-model", "--extraction", "1", sweep_seconds=3, **LIMITS
    )
    try:
        yield instance.start()
    finally:
        instance.stop()


@pytest.fixture
def http(frail):
    with frail.http() as http:
        yield http


@pytest.fixture
def collection(frail):
    with frail.client() as client:
        collection = client.collection(uuid.uuid4().hex)
        collection.create(model="none")
        yield collection
        collection.drop()
