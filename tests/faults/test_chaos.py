from tests.faults.chaos import DAMAGES, run

# One of each kind. The command in chaos.py takes them all, many times over.
VICTIMS = [
    "extraction child",
    "indexing",
    "gateway",
    "minio",
    "redis, zeros in its log",
    "redis, emptied",
    "everything",
]


def test_nothing_is_lost_under_kills_and_damage(private_stack):
    stack = private_stack("--no-model", "--extraction", "1", "--ranking", "1")
    faults, counts, _ = run(stack, 7, len(VICTIMS) + len(DAMAGES), VICTIMS, damage=1)
    assert faults.keys() == {"kills", *DAMAGES}
    assert min(counts["accepted writes"], counts["checked searches"]) > faults.total()
