"""Computer vision as pure functions on arrays: no network, no queue, no store."""
