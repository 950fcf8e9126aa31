"""Office files and e-books are ZIP archives, which can claim to be small and unpack to fill the memory."""

import zipfile
from pathlib import Path

from core.errors import Unreadable
from core.reading import limits

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
RATIO_APPLIES_FROM = 32 * limits.MEGABYTE


def check_archive(path: Path, parsed_whole: bool) -> None:
    """Sizes come from the archive's directory; zipfile refuses to unpack more than that states."""
    with path.open("rb") as file:
        if file.read(4) == _COMPOUND_FILE:
            if any(_ENCRYPTED_PACKAGE in part for part in iter(lambda: file.read(limits.MEGABYTE), b"")):
                raise Unreadable("It is locked with a password; save a copy without one and add that.")
            raise Unreadable(
                f"It is in the old Office format; open it and save it as {path.suffix[1:].upper()}."
            )
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable("It is an encrypted archive; save a copy without a password and add that.")
    expanded = sum(member.file_size for member in members)
    markup = sum(
        member.file_size for member in members if member.filename.lower().endswith((".xml", ".rels"))
    )
    if expanded > max(RATIO_APPLIES_FROM, limits.EXPANSION_RATIO * path.stat().st_size):
        raise Unreadable(
            f"It unpacks past the limit of {limits.EXPANSION_RATIO} times its size; save it again."
        )
    for size, limit in (
        (expanded, limits.EXPANDED_BYTES),
        (markup * parsed_whole, limits.EXPANDED_MARKUP_BYTES),
    ):
        if size > limit:
            raise Unreadable(
                f"It unpacks past the limit of {limit // limits.MEGABYTE:,} MB; split it into smaller files."
            )
