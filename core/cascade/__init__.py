"""Judging a local answer, and escalating it with leave."""
