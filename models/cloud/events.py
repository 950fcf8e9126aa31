"""Server-sent events. httpx's own line splitter also cuts at U+2028 and U+0085, which JSON may hold."""

from collections.abc import Iterable, Iterator


def event_data(chunks: Iterable[bytes]) -> Iterator[str]:
    """The data of each event. Both protocols repeat an event's name inside it."""
    data: list[bytes] = []
    for line in _lines(chunks):
        if line.startswith(b"data:"):
            data.append(line[5:].removeprefix(b" "))
        elif not line:
            if text := b"\n".join(data).strip():
                yield text.decode(errors="replace")
            data = []


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    line, after_cr = bytearray(), False
    for chunk in filter(None, chunks):
        for piece in chunk.removeprefix(b"\n" * after_cr).splitlines(keepends=True):
            line += piece
            if piece.endswith((b"\r", b"\n")):
                yield bytes(line.rstrip(b"\r\n"))
                line.clear()
        after_cr = chunk.endswith(b"\r")  # It may be half of CR LF.
    yield bytes(line)
    yield b""  # Some servers close without the last blank line.
