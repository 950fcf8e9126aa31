"""Local language models behind one streaming interface."""
