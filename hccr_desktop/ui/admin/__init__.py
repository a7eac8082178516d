"""The Admin page: data, training and models."""
