"""An index's name. It is a hash of all that the index depends on, so that none can be misread."""

import hashlib
from functools import cache
from importlib.resources import files

from resight.contract.collections import CodeBits
from resight.contract.models import MODELS
from resight.store.documents import IndexPlan, short_hash

# Raise it when postings or rows change their meaning: every index is then rebuilt from its descriptors.
INDEX_FORMAT = 2
VOCABULARY = "vocabulary.safetensors"

# An index that format 1 left in Redis goes on serving until its collection is upgraded, so it keeps the
# fingerprint that it was named with. That holds only while its postings can be read and written.
FORMAT_1_FINGERPRINTS = {"0df295f418": "ed163dd23f"}
# A row that only later files had would rank those alone, so such an index takes no others.
FORMAT_1_ROWS = {"features", "palette", "embedding", "contours", "chamfer", "edge-histogram", "hog"}


@cache
def fingerprint(*data_files: str) -> str:
    """Of the index's format, and of the learned data that it uses."""
    folder = files("resight.vision").joinpath("data")
    hashes = (hashlib.sha256(folder.joinpath(name).read_bytes()).digest() for name in data_files)
    return short_hash(INDEX_FORMAT, *hashes)


def index_name(uid: str, plan: IndexPlan) -> str:
    settings, model = plan.settings, MODELS.get(plan.settings.model)
    learned = fingerprint(VOCABULARY, *(model.data_files if model and plan.format > 1 else ()))
    if plan.format == 1 and settings.code_bits != CodeBits.LONG:  # Long codes have changed since.
        learned = FORMAT_1_FINGERPRINTS.get(learned, learned)
    binarization = int(settings.code_bits), settings.alpha, settings.whiten
    return short_hash(uid, plan.generation, learned, plan.stems[0], binarization, settings.shards or 1)
