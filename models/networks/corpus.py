"""Turns a long text into the windows of tokens that a network learns from."""

from collections.abc import Iterator

import torch
from tokenizers import Tokenizer
from torch import Tensor

from models.errors import ModelError

PIECE_CHARACTERS = 1 << 16


def pieces(text: str) -> Iterator[str]:
    """A tokeniser needs a hundred times the memory of what it is given at once."""
    start = 0
    while start < len(text):
        cut = text.rfind(" ", start + 1, start + PIECE_CHARACTERS)
        end = cut if cut > 0 and start + PIECE_CHARACTERS < len(text) else start + PIECE_CHARACTERS
        yield text[start:end]
        start = end


def tokenise(tokenizer: Tokenizer, text: str, least: int) -> Tensor:
    tokenizer.encode_special_tokens = True  # A marker in the text stays text.
    try:
        parts = [
            torch.tensor(tokenizer.encode(piece, add_special_tokens=False).ids, dtype=torch.int32)
            for piece in pieces(text)
        ]
    finally:
        tokenizer.encode_special_tokens = False
    if (count := sum(map(len, parts))) < least:
        raise ModelError(f"The text has {count:,} tokens, and {least:,} are needed; give a longer one.")
    return torch.cat(parts)


def windows(tokens: Tensor, starts: Tensor, length: int, bos: int) -> Tensor:
    """A row for each start, which begins as every prompt does."""
    rows = tokens[starts[:, None] + torch.arange(length - 1)].long()
    return torch.nn.functional.pad(rows, (1, 0), value=bos)
