"""Synthetic samples: templates, fonts, simulated ink, recombined characters and non-characters."""
