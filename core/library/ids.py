"""A passage's id holds its document, page and place, so each of those is a range of ids in every table."""

DOCUMENT_SHIFT = 32
PAGE_SHIFT = 12


def page_id(document: int, index: int) -> int:
    return document << DOCUMENT_SHIFT | index << PAGE_SHIFT


def document_of(passage: int) -> int:
    return passage >> DOCUMENT_SHIFT


def page_of(passage: int) -> int:
    return passage >> PAGE_SHIFT << PAGE_SHIFT


def page_index(passage: int) -> int:
    return (passage - page_id(document_of(passage), 0)) >> PAGE_SHIFT


def document_range(document: int) -> tuple[int, int]:
    return page_id(document, 0), page_id(document + 1, 0) - 1


def page_range(page: int) -> tuple[int, int]:
    return page, page + (1 << PAGE_SHIFT) - 1
