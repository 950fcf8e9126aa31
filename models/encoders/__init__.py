"""Small transformers that embed, rerank and point at answers, run in int8 without torch."""
