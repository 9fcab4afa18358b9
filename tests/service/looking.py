"""Shorthands for asking the service, and for looking behind it into its stores."""

import json

from resight.client import Upload
from resight.store.keys import digest
from tests.synthetic import jpeg

BUCKET = "resight"


def fill(collection, count, metadata=lambda n: {}):
    """Adds the pictures of seeds 0 to count - 1, under the ids "0", "1", ..."""
    result = collection.add(Upload(jpeg(n), str(n), metadata(n)) for n in range(count))
    assert (len(result.added), result.failed) == (count, [])


def found(collection, seed, **options):
    return [hit.id for hit in collection.search(jpeg(seed), **options).hits]


def ids(collection, **options):
    return [image.id for image in collection.images(**options)]


def path(collection, call=""):
    return f"/v1/collections/{collection.name}/{call}".rstrip("/")


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def objects(stack, prefix):
    return {item.object_name: item for item in stack.s3().list_objects(BUCKET, prefix, recursive=True)}


def uid(stack, collection):
    return json.loads(stack.s3().get_object(BUCKET, f"collections/{collection.name}.json").data)["uid"]


def files(stack, collection, image_id=None):
    """The names of the stored files of one image, or of all."""
    keys = objects(stack, f"data/{uid(stack, collection)}/files/")
    return sorted(key.rpartition("/")[2] for key in keys if image_id is None or digest(image_id) in key)


def index_keys(stack):
    return set(stack.redis().scan_iter("{*", 10_000))
