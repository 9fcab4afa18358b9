"""What ranking and extraction share in the duplicates job."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from resight.contract.errors import ResightError
from resight.jobs.recovery import current_mirror
from resight.jobs.steps.duplicates import DuplicatesStep
from resight.store.mirror import Mirror
from resight.store.stores import stores
from resight.vision.arrays import Bytes

REBUILT = "The index was rebuilt meanwhile. Look for duplicates again: what was compared is remembered."


class Cluster(NamedTuple):
    number: int
    slots: list[int]
    signatures: Bytes


def numbering(mirror: Mirror) -> str:
    return " ".join((mirror.index.name, *(state.life for state in mirror.states)))


def numbered_mirror(step: DuplicatesStep) -> Mirror:
    """The index, provided that its slots still name the files that they named at the job's start."""
    mirror = current_mirror(step.name, step.uid, stores().collections.get(step.name, step.uid).plan)
    if step.numbering not in ("", numbering(mirror)):
        raise ResightError("conflict", REBUILT)
    return mirror


def save_clusters(key: str, numbered: list[tuple[int, list[int]]], signatures: Bytes) -> None:
    slots = np.concatenate([cluster for _, cluster in numbered])
    arrays = {
        "numbers": np.array([number for number, _ in numbered]),
        "ends": np.cumsum([len(cluster) for _, cluster in numbered]),
        "slots": slots,
        "signatures": signatures[slots],
    }
    stores().bucket.put(key, safetensors.numpy.save(arrays))


@lru_cache(maxsize=8)
def load_clusters(key: str) -> list[Cluster]:
    stored = stores().bucket.get(key)
    if stored is None:
        raise ResightError("conflict", "The job's list of files is gone. Look for duplicates again.")
    arrays = safetensors.numpy.load(stored.data)
    slots, signatures = (np.split(arrays[name], arrays["ends"][:-1]) for name in ("slots", "signatures"))
    return list(
        map(Cluster, arrays["numbers"].tolist(), map(np.ndarray.tolist, slots), signatures, strict=True)
    )
