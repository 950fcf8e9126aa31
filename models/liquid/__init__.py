"""A language model whose memory is the state of a differential equation."""
