"""The pane that shows a document with a passage marked."""
