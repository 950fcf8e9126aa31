"""Arithmetic on cited table cells. No language model takes part."""
