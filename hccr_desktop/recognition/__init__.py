"""The Recognizer, its priors and its results."""
