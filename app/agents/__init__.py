"""Serves a library to agents by the Model Context Protocol."""
