"""Labeled samples: readers, the sample store and its edits, label issues and collection forms."""
