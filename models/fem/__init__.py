"""Turns the dense parts of a transformer into piecewise-linear meshes."""
