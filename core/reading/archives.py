"""Office files and e-books are ZIP archives, which can claim to be small and unpack to fill the memory."""

import copy
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from core.errors import Unreadable
from core.reading import limits

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_BEFORE_MARKUP = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # Byte-order marks and white space.


def check_archive(path: Path, loaded: str = "") -> None:
    """`loaded` is a pattern for the names of the members that the reader will hold whole; by default, all."""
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
        # These formats allow no other method, and zipfile cannot unpack the others a little at a time.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise Unreadable("It is compressed in a way that its format does not allow; save it again.")
        expanded = sum(member.file_size for member in members)
        limits.check_expansion(expanded, path.stat().st_size)
        _check_unpacked(expanded, limits.EXPANDED_BYTES)
        size = nodes = 0
        for member in members:
            for chunk in _markup(archive, member) if re.search(loaded, member.filename) else ():
                size, nodes = size + len(chunk), nodes + limits.nodes_in(chunk)
                _check_unpacked(size, limits.EXPANDED_MARKUP_BYTES)
                limits.check_count(nodes, limits.EXPANDED_NODES, limits.NODES)


def _check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(
            f"It unpacks past the limit of {limit // limits.MEGABYTE:,} MB; split it into smaller files."
        )


def _markup(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """The member's bytes if they are XML, whatever its name says."""
    # Reading one byte too far fails the checksum of a member that understates its size.
    member = copy.copy(member)
    member.file_size += 1
    with archive.open(member) as file:
        first = file.read(limits.MEGABYTE)
        is_markup = first.lstrip(_BEFORE_MARKUP)[:1] in (b"<", b"")
        for chunk in chain([first], iter(partial(file.read, limits.MEGABYTE), b"")):
            if is_markup:
                yield chunk
