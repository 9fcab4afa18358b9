"""Why an answer may be empty. A misspelt field is no error, since any file may lack any field."""

from itertools import islice
from textwrap import shorten

from resight.cli.output.terminal import printable, remark
from resight.client import CollectionClient

SAMPLE = 100  # files, whose fields are named
WIDTH = 200


def suggest_fields(collection: CollectionClient, problem: str) -> None:
    names = dict.fromkeys(name for image in islice(collection.images(), SAMPLE) for name in image.metadata)
    fields = shorten(printable(", ".join(names)), WIDTH)
    known = f"Its metadata has {fields}. " if fields else ""
    remark(f"{problem} {known}The facts of a file begin with `file:`, as in file:taken.")


def explain_filter(collection: CollectionClient) -> None:
    suggest_fields(collection, f"No picture of {collection.name} passes the filter.")
