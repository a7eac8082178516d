"""Conversion between torch networks and model files, and the export stage."""
