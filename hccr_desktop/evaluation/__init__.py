"""Accuracy and latency metrics."""
