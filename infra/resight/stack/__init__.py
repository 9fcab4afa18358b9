"""Runs every service on one machine, with a Redis and a MinIO of its own."""
