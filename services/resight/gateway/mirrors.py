"""The gateway's view of a collection's index."""

from resight.jobs.recovery import current_mirror, ready_states
from resight.store.documents import StoredCollection
from resight.store.index import Index
from resight.store.mirror import Mirror
from resight.store.stores import stores

# A small index is checked in less than this, so clients do not notice a restart of Redis.
REBUILD_PATIENCE_SECONDS = 3


def ready_index(collection: StoredCollection) -> Index:
    """Refuses while the index is being rebuilt."""
    ready_states(collection.name, collection.uid, collection.plan, REBUILD_PATIENCE_SECONDS)
    return stores().index(collection.uid, collection.plan)


def mirror_of(collection: StoredCollection) -> Mirror:
    return current_mirror(collection.name, collection.uid, collection.plan, REBUILD_PATIENCE_SECONDS)
