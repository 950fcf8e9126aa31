"""Points at the likely answer before the language model writes: a span that the reader marks."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from core.answering.evidence import Evidence
from core.errors import CancelToken
from core.search.lines import Line
from core.search.searcher import Results
from core.text.languages import ENGLISH
from core.text.terms import terms
from models.encoders.client import Encoders

PASSAGES_READ = 3
MARGIN_WEIGHT = 0.35
SCORE_WEIGHT = 1.5


@dataclass(frozen=True)
class Hint:
    text: str
    lines: tuple[Line, ...]  # Where it stands.
    context: str  # What the model is shown.
    candidates: dict[str, float]  # Each span that was considered, with its share of the belief.
    margin: float | None  # The reader's logit over "no answer"; None for a table's cell.


def plain(text: str) -> str:
    """For comparing answers: no case, punctuation or articles."""
    return " ".join(word for word in re.findall(r"\w+", text.lower()) if word not in ("a", "an", "the"))


def states(reply: str, answer: str) -> bool:
    return bool(plain(answer)) and f" {plain(answer)} " in f" {plain(reply)} "


def read_hint(results: Results, evidence: Evidence, encoders: Encoders, cancel: CancelToken) -> Hint | None:
    """The reader sees the picked lines and, apart, the best passages; what they agree on wins."""
    top = results.hits[0].score
    views = [(evidence.lines, 0.0)] + [
        ([line for line in hit.lines if line.passage == hit.passages[0].id], hit.score - top)
        for hit in results.hits[:PASSAGES_READ]
    ]
    views = [
        (lines, lag) for lines, lag in views if lines and all(line.language == ENGLISH for line in lines)
    ]
    if not views:
        return None
    texts = [" ".join(line.text for line in lines) for lines, _ in views]
    asked = set(terms(results.query.text))
    belief: dict[str, float] = defaultdict(float)
    origin: dict[str, tuple[float, str, tuple[Line, ...], float]] = {}
    for (lines, lag), text, reading in zip(
        views, texts, encoders.read(results.query.focus, texts, cancel), strict=True
    ):
        trust = math.exp(MARGIN_WEIGHT * reading.margin + SCORE_WEIGHT * lag)
        for span in reading.spans:
            words = text[span.start : span.end].strip(" ,;:")
            if key := plain(words):
                # An answer is seldom something that the question already says.
                weight = trust * span.share * (0.1 if asked.issuperset(terms(words)) else 1)
                belief[key] += weight
                if weight > origin.get(key, (0,))[0]:
                    origin[key] = (weight, words, _lines_at(lines, span.start, span.end), reading.margin)
    if not origin:
        return None
    total = sum(belief.values())
    # A span also gets part of the belief in the shorter ones inside it.
    best = max(
        origin,
        key=lambda key: (
            belief[key]
            + 0.8
            * sum(b for k, b in belief.items() if k != key and f" {k} " in f" {key} ")
            * (belief[key] > 0.1 * total)
        ),
    )
    _, words, lines_of_span, margin = origin[best]
    context = " ".join(line.text for line in lines_of_span)
    return Hint(words, lines_of_span, context, {key: value / total for key, value in belief.items()}, margin)


def _lines_at(lines: list[Line], start: int, end: int) -> tuple[Line, ...]:
    found, position = [], 0
    for line in lines:
        if position < end and start < position + len(line.text):
            found.append(line)
        position += len(line.text) + 1
    return tuple(found)
