"""Files in, pages of text and structure out."""
