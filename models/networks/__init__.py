"""What the Liquid and FEM models share: a plain decoder, its settings and its files."""
