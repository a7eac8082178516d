"""Page layout analysis: deskewing, grid and character detection, cell extraction and reading order."""
