"""Geometry, binarization, normalization and stroke rendering."""
