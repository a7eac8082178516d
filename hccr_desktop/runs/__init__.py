"""Training recipes, run directories and their events. Imports neither torch nor the trainer."""
