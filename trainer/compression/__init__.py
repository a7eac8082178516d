"""The stages that make a trained network smaller and faster."""
