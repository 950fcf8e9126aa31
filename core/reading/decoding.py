"""Turns bytes into text."""

import codecs
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet

from core.errors import Unreadable

SAMPLE_BYTES = 1 << 16


def open_text(path: Path) -> TextIO:
    with path.open("rb") as file:
        # Plain ASCII says nothing about the encoding of what follows it.
        samples = iter(partial(file.read, SAMPLE_BYTES), b"")
        sample = next((part for part in samples if not part.isascii() or b"\0" in part), codecs.BOM_UTF8)
        return path.open(encoding=_encoding(sample + file.read(SAMPLE_BYTES)), errors="replace")


def decoded(content: bytes) -> str:
    return content.decode(_encoding(content), "replace")


def _encoding(sample: bytes) -> str:
    found = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if not found["encoding"]:
        raise Unreadable("It holds binary data, not text; check that its extension fits its format.")
    return found["encoding"]
