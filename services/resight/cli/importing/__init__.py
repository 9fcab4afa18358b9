"""Brings a collection up to date with files on disk."""
