"""Loading, packing, sampling and batching of training data."""
