"""E-mail messages with the attachments that Citewell can read."""

import email
import email.policy
import io
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage, MIMEPart
from functools import cache
from itertools import chain, count
from pathlib import Path, PurePath

from core.errors import Unreadable
from core.reading import formats, limits, markup, text
from core.reading.characters import codec_for, one_line
from core.reading.decoding import decoded
from core.reading.pages import Page
from core.reading.parts import Item, parts_of, prose
from core.reading.tables import with_captions

_HEADERS = ("From", "To", "Cc", "Date")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# Python's parsers of addresses and parameters raise on some malformed ones, so every header is plain text.
_PLAIN_HEADER = HeaderRegistry(use_default_map=False)


class _Message(EmailMessage):
    def is_attachment(self) -> bool:
        """The inherited one needs a parsed header."""
        return self.get_content_disposition() == "attachment"


def read(path: Path) -> Iterator[Page]:
    limits.check_size(path.stat().st_size, limits.MAIL_BYTES)
    message = _parsed(path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip())
    if not any(name in message for name in (*_HEADERS, "Subject")):
        raise Unreadable("It is not an e-mail message; save it again from your mail program as .eml.")
    if message.get_content_type() in _ENCRYPTED:
        raise Unreadable("The message is encrypted; save a decrypted copy from your mail program.")
    return _pages(message)


def _parsed(content: bytes) -> EmailMessage:
    limits.check_count(max(content.count(b"\n"), content.count(b"\r")), limits.MAIL_LINES, "lines")
    parts = count(1)

    def part(policy: email.policy.Policy) -> EmailMessage:
        limits.check_count(next(parts), limits.MAIL_PARTS, "parts")
        return _Message(policy)

    @cache
    def header(name: str, value: str) -> BaseHeader:
        limits.check_count(len(value), limits.HEADER_CHARACTERS, "characters in one header")
        return _PLAIN_HEADER(name, value)

    policy = email.policy.default.clone(message_factory=part, header_factory=header)
    return email.message_from_bytes(content, policy=policy)


def _pages(message: EmailMessage) -> Iterator[Page]:
    yield from parts_of(with_captions(_items(message)))
    for name, part in _attachments(message):
        if part.is_multipart():
            yield from chain.from_iterable(map(_pages, part.iter_parts()))  # type: ignore[arg-type]
        elif PurePath(name).suffix.lower() in formats.SUFFIXES and part.get_content_maintype() != "image":
            yield from _attached(name, part)


def _attachments(message: EmailMessage) -> Iterator[tuple[str, EmailMessage]]:
    for part in message.iter_parts() if message.get_content_maintype() == "multipart" else ():
        assert isinstance(part, EmailMessage)
        name = one_line(part.get_filename() or "")
        is_file = name and part.get_content_maintype() != "multipart"
        if is_file or part.get_content_type() == "message/rfc822":
            yield name or "forwarded message", part
        else:
            yield from _attachments(part)


def _items(message: EmailMessage) -> Iterator[Item]:
    yield from prose(message.get("Subject", ""), level=1)
    lines = [f"{name}: {message[name]}" for name in _HEADERS if name in message]
    if names := ", ".join(name for name, _ in _attachments(message)):
        lines.append(f"Attachments: {names}")
    yield from prose("\n".join(lines))
    for kind in ("html", "plain"):  # HTML keeps tables.
        body = message.get_body((kind,))
        source = "" if body is None else _text_of(body).strip()  # A part without headers is falsy.
        if kind == "plain":
            yield from text.items_of(io.StringIO(source and f"{source}\n\n", newline=None), markdown=False)
        elif first := next(items := markup.items_of(markup.parse(source)), None):
            yield from chain([first], items)
            return


def _bytes_of(part: MIMEPart) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _text_of(part: MIMEPart) -> str:
    with suppress(UnicodeError):
        return _bytes_of(part).decode(codec_for(part.get_content_charset()) or "ascii")
    return decoded(_bytes_of(part))


def _attached(name: str, part: EmailMessage) -> Iterator[Page]:
    label = f"attachment {name}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "attachment" + PurePath(name).suffix)
        path.write_bytes(_bytes_of(part))
        try:
            for page in formats.read(path):
                problem = (
                    "A scanned page; save the attachment and add it to read that."
                    if page.needs_ocr
                    else page.problem
                )
                place = ", ".join(
                    filter(None, [label, page.label or (f"p. {page.number}" if page.number else "")])
                )
                ending = "\n" * (page.number is not None or not page.text.endswith("\n"))
                yield Page(
                    page.text + ending,
                    page.blocks,
                    label=place,
                    section=(name, *page.section),
                    problem=problem,
                )
        except Unreadable as error:
            yield Page("", (), label=label, problem=str(error))
