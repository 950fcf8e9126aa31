"""From a queued source to an indexed document."""
