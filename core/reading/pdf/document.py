"""Opens PDFs and reads what belongs to the whole file."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from core.errors import PasswordNeeded, Unreadable
from core.reading.characters import one_line
from core.reading.limits import check_pages
from core.reading.parts import LABEL_CHARACTERS, shortened

OUTLINE_DEPTH = 4


@contextmanager
def opened(path: Path, password: str | None = None) -> Iterator[pdfium.PdfDocument]:
    try:
        document = pdfium.PdfDocument(path, password)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise PasswordNeeded(
                "That password is wrong; try another."
                if password
                else "It is locked with a password; enter it to add the file."
            ) from None
        if error.err_code == raw.FPDF_ERR_SECURITY:
            raise Unreadable(
                "It is locked by a certificate or rights management; add an unlocked copy."
            ) from None
        raise
    with closing(document):
        check_pages(len(document))
        yield document


def unlock(path: Path, password: str, target: Path) -> None:
    with opened(path, password) as document:
        document.save(target, flags=raw.FPDF_REMOVE_SECURITY)


def sections(document: pdfium.PdfDocument) -> dict[int, list[tuple[str, ...]]]:
    """The outline paths that begin on each page, by the page's index."""
    found: dict[int, list[tuple[str, ...]]] = {}
    path: tuple[str, ...] = ()
    for bookmark in document.get_toc():
        try:
            title = shortened(one_line(bookmark.get_title()), LABEL_CHARACTERS)
        except UnicodeError:
            title = ""
        path = (*path[: bookmark.level], title)
        destination = bookmark.get_dest()
        if title and destination and (index := destination.get_index()) is not None:
            found.setdefault(index, []).append(tuple(filter(None, path[:OUTLINE_DEPTH])))
    return found


def page_label(document: pdfium.PdfDocument, index: int) -> str:
    try:
        return shortened(one_line(document.get_page_label(index)), LABEL_CHARACTERS)
    except UnicodeError:
        return ""
