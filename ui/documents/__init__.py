"""The document list, and the ways to bring documents in."""
