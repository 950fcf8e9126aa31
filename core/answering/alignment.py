"""Gives each sentence of a reply its verbatim quotes. Small models cannot be trusted to quote or number."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from core.answering.support import claim_terms, supports, surroundings
from core.records import Citation, Sentence
from core.search.lines import LIST_MARK, Line
from core.text.sentences import sentence_spans
from core.text.terms import terms

MOST_QUOTES = 3
_VERDICT = re.compile(r"(?:yes|no)(?:[,.!:;]\s*|$)", re.IGNORECASE)
# A model's own marks would pass for ours.
_OWN_MARKS = re.compile(r"\s*\[(?:\d+(?:\s*[,–-]\s*\d+)*|unsupported)\]")


@dataclass(frozen=True)
class Cited:
    sentences: tuple[Sentence, ...]
    citations: tuple[Citation, ...]

    @property
    def supported_share(self) -> float:
        return sum(sentence.supported for sentence in self.sentences) / max(len(self.sentences), 1)


def unmarked(text: str) -> str:
    return _OWN_MARKS.sub("", text)


def numbered(claims: Sequence[tuple[str, Sequence[Line] | None, str]]) -> Cited:
    """From each sentence, its lines (None where unsupported) and the white space after it."""
    numbers: dict[Citation, int] = {}
    sentences = tuple(
        Sentence(
            unmarked(text),
            tuple(numbers.setdefault(line.source, len(numbers) + 1) for line in lines or ()),
            lines is not None,
            ending,
        )
        for text, lines, ending in claims
    )
    return Cited(sentences, tuple(numbers))


def align(reply: str, lines: Sequence[Line], question: str, background: Callable[[Line], set[str]]) -> Cited:
    claims: list[tuple[str, Sequence[Line] | None, str]] = []
    for sentence, ending in split_reply(unmarked(reply)):
        claim = sentence[mark.end() :] if (mark := LIST_MARK.match(sentence)) else sentence
        claim = claim[verdict.end() :] if (verdict := _VERDICT.match(claim)) else claim
        # A bare "Yes." or a list's lead-in asserts nothing that a quote could show.
        is_frame = not terms(claim) or (
            claim.endswith(":") and claim_terms(claim, "english") <= {*terms(question), "follow"}
        )
        claims.append((sentence, () if is_frame else _quotes(claim, lines, question, background), ending))
    return numbered(claims)


def split_reply(reply: str) -> Iterator[tuple[str, str]]:
    for row in reply.splitlines():
        sentences = [row[start:end] for start, end in sentence_spans(row)]
        yield from (
            (text, " " if place < len(sentences) else "\n") for place, text in enumerate(sentences, 1)
        )


def _quotes(
    claim: str, lines: Sequence[Line], question: str, background: Callable[[Line], set[str]]
) -> list[Line] | None:
    """The fewest lines that support the claim, gathered by how much of it each adds."""
    held = {
        line: claim_terms(claim, line.language) & set(terms(surroundings([line]), line.language))
        for line in lines
    }
    asked = set(terms(question))

    def gain(line: Line, covered: set[str]) -> float:
        return sum(
            (1 if term in asked else 2) + 0.1 * (f" {term} " in line.stems) for term in held[line] - covered
        )

    for first in sorted(lines, key=lambda line: -gain(line, set()))[:2]:
        chosen, covered = [first], set(held[first])
        while True:
            if supports(chosen, claim, question, set().union(*map(background, chosen))):
                return chosen
            more = max(lines, key=lambda line: gain(line, covered))
            # One stray word from elsewhere is how a false sentence gets stitched together.
            if len(chosen) == MOST_QUOTES or len(held[more] - covered) < 2:
                break
            chosen.append(more)
            covered |= held[more]
    return None
