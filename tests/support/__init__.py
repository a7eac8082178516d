"""Helpers that the tests, the benchmarks and the tools share."""
