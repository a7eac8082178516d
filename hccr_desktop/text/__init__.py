"""Character sets and the lexicon."""
