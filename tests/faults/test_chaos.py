from tests.faults.chaos import run

# One of each kind. The command in chaos.py takes them all, many times over.
VICTIMS = (
    "extraction child",
    "indexing",
    "gateway",
    "minio",
    "redis, losing writes",
    "redis, emptied",
    "everything",
)


def test_nothing_is_lost_under_kills(private_stack):
    counts, _ = run(private_stack("--no-model", "--extraction", "1"), 7, len(VICTIMS), VICTIMS)
    assert min(counts["accepted writes"], counts["checked searches"]) > len(VICTIMS)
