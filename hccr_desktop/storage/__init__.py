"""Paths, atomic writes, versioned JSON and SQLite formats, and settings."""
