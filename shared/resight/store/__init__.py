"""The object store, which holds the truth, and Redis, which holds what can be rebuilt from it."""
