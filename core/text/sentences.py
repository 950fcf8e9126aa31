"""Splits text into sentences without changing it."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_ENDING = re.compile(r"""[.!?]["'”’»)\]]*(?:\[[\w ]{1,16}\])*\s+|[。！？][”’」）]*\s*|\n\s*\n\s*""")
_ABBREVIATION = re.compile(
    r"""(?:(?<![\w’'])[^\W\d_]|\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Sra|No|Nos|Nr|Fig|Eq|Sec|Art|Vol|Gen|Gov|Col|Lt
    |Rev|Jan|Feb|Aug|Sep|Sept|Oct|Nov|Dec|al|vs|cf|ca|pp|approx|bzw|vgl|Abs|Mio|Mrd|EE|млн|млрд|гг)
    |\b(?:[Aa]m|[Ii]m|[dD]e[mnrs]|[vV]om|zum|bis|und)\ \d{1,2})\Z""",
    re.VERBOSE,
)


def sentence_spans(text: str, start: int = 0, end: int | None = None, longest: int = 700) -> Iterator[Span]:
    """The sentences of `text[start:end]`. One over `longest` characters is cut at a pause."""
    end = len(text) if end is None else end
    for ending in _ENDING.finditer(text, start, end):
        stop = ending.start()
        runs_on = text[stop] in ".!?" and text[ending.end() : ending.end() + 1].islower()
        shortened = text[stop] == "." and (
            _ABBREVIATION.search(text, max(start, stop - 10), stop) or text[start:stop].strip().isdigit()
        )
        if not runs_on and not shortened:
            yield from bounded_spans(text, start, ending.end(), longest)
            start = ending.end()
    yield from bounded_spans(text, start, end, longest)


def bounded_spans(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    """`text[start:end]` without outer white space, in pieces of at most `longest` characters."""
    while start < end:
        stop = end
        if end - start > longest:
            pauses = (text.rfind(mark, start + longest // 2, start + longest) for mark in ";；\n,， ")
            stop = next((pause + 1 for pause in pauses if pause >= 0), start + longest)
        piece = text[start:stop]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield first, first + len(stripped)
        start = stop


def squeeze(text: str) -> str:
    """The text on one line."""
    return " ".join(text.split())
