"""How much Citewell reads. Every limit lies well above what people really bring."""

from core.errors import Unreadable

MEGABYTE = 1 << 20
FILE_BYTES = 4096 * MEGABYTE
MARKUP_BYTES = 64 * MEGABYTE  # A web page or book chapter, which is parsed whole.
MAIL_BYTES = 256 * MEGABYTE
PAGES = 50_000
EXPANDED_BYTES = 2048 * MEGABYTE  # What an office file or e-book may unpack to.
EXPANDED_MARKUP_BYTES = 256 * MEGABYTE  # Of that, the XML of a DOCX or PPTX, which is parsed whole.
EXPANSION_RATIO = 200
IMAGE_PIXELS = 150_000_000
DOWNLOAD_BYTES = 2048 * MEGABYTE
DOWNLOAD_SECONDS = 1800
REDIRECTS = 10
SECONDS_PER_FILE = 3600  # Without OCR, which is bounded page by page.
SECONDS_PER_PAGE = 120


def check_size(size_bytes: int, limit: int = FILE_BYTES) -> None:
    if size_bytes > limit:
        raise Unreadable(
            f"It is larger than the limit of {limit // MEGABYTE:,} MB; split it into smaller files."
        )


def check_pages(count: int) -> None:
    if count > PAGES:
        raise Unreadable(f"It has {count:,} pages and the limit is {PAGES:,}; split it into smaller files.")
