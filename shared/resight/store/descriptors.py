"""Descriptors as objects: named arrays in the safetensors format, which holds no code."""

import zlib

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from resight.store.bucket import Bucket
from resight.store.damage import SuppressDamage
from resight.store.documents import DESCRIPTOR_FORMAT
from resight.store.packing import packed, unpacked
from resight.vision.arrays import Descriptors

CHECKSUM = "crc32"  # of the other arrays. Format 1 has none.


def pack_descriptors(descriptors: Descriptors) -> bytes:
    # safetensors copies an array's memory as it lies, whatever its strides.
    arrays = {name: np.asarray(array, order="C") for name, array in descriptors.items()}
    arrays[CHECKSUM] = np.array([_checksum(arrays)], np.uint32)
    return safetensors.numpy.save(arrays, {"format": str(DESCRIPTOR_FORMAT)})


def unpack_descriptors(data: bytes) -> Descriptors | None:
    """None if they are damaged."""
    try:
        descriptors = safetensors.numpy.load(data)
    except SafetensorError:
        return None
    expected = descriptors.pop(CHECKSUM, None)
    return descriptors if expected is None or expected.tolist() == [_checksum(descriptors)] else None


def save_descriptors(bucket: Bucket, key: str, descriptors: Descriptors) -> None:
    bucket.put(key, pack_descriptors(packed(descriptors)))


def load_descriptors(bucket: Bucket, key: str) -> Descriptors | None:
    """None if the object is missing or damaged: either way it can be extracted again."""
    with SuppressDamage():
        if (found := bucket.get(key)) and (stored := unpack_descriptors(found.data)):
            return unpacked(stored)
    return None


def _checksum(descriptors: Descriptors) -> int:
    checksum = 0
    for name in sorted(descriptors):
        checksum = zlib.crc32(descriptors[name].ravel().data, checksum)
    return checksum
