"""EPUB books, chapter by chapter in reading order."""

import posixpath
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from defusedxml import ElementTree

from core.errors import Unreadable
from core.reading import markup
from core.reading.archives import check_archive
from core.reading.decoding import decoded
from core.reading.limits import MARKUP_BYTES, check_size
from core.reading.pages import Page
from core.reading.parts import Item, parts_of, prose
from core.reading.tables import with_captions

_ENCRYPTION = "META-INF/encryption.xml"


def read(path: Path) -> Iterator[Page]:
    check_archive(path, loaded=r"(?i)\.(opf|xml)$")
    with zipfile.ZipFile(path) as archive:
        yield from parts_of(with_captions(_items(archive)))


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    check_size(size, MARKUP_BYTES)
    with archive.open(name) as file:
        return file.read(size)  # Without a size, zipfile unpacks it all before it sees a lie.


def _items(archive: zipfile.ZipFile) -> Iterator[Item]:
    container = ElementTree.fromstring(_member(archive, "META-INF/container.xml"))
    package_name = container.find(".//{*}rootfile").get("full-path")
    package = ElementTree.fromstring(_member(archive, package_name))
    files = {
        item.get("id"): posixpath.normpath(
            posixpath.join(posixpath.dirname(package_name), unquote(item.get("href")))
        )
        for item in package.iterfind(".//{*}item")
        if "html" in item.get("media-type", "")
    }
    chapters = [
        files[name] for entry in package.iterfind(".//{*}itemref") if (name := entry.get("idref")) in files
    ]
    if _ENCRYPTION in archive.namelist():
        locked = ElementTree.fromstring(_member(archive, _ENCRYPTION)).iterfind(".//{*}CipherReference")
        if {unquote(entry.get("URI", "")) for entry in locked} & set(chapters):
            raise Unreadable("It is locked by rights management (DRM); add a copy without it.")
    yield from prose(package.findtext(".//{*}title", ""), level=1)
    yield from prose(", ".join(author.text or "" for author in package.iterfind(".//{*}creator")))
    for name in dict.fromkeys(chapters):
        if source := decoded(_member(archive, name)).strip():
            yield from markup.items_of(markup.parse(source))
