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
    rest = b""
    for chunk in chunks:
        lines = (rest + chunk).splitlines(keepends=True)
        rest = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""  # A CR may be half of CR LF.
        yield from (line.rstrip(b"\r\n") for line in lines)
    yield rest.rstrip(b"\r")
    yield b""  # Some servers close without the last blank line.
