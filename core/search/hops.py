"""The second step of a two-step question: searching again from what the first step found."""

from core.search.keywords import Keywords
from core.search.query import Query
from core.search.ranking import Hit
from core.text.names import name_terms
from core.text.terms import terms

CANDIDATES = 25
TITLE_BONUS = 9.0


def subject(hit: Hit) -> str:
    """The terms of the hit's heading, less any qualifier in brackets."""
    return " ".join(terms(hit.passages[0].heading.split(" / ")[-1].split("(")[0], hit.passages[0].language))


def leads(start: Hit, query: Query) -> tuple[list[str], list[str]]:
    """The question's terms that the hit lacks, and the names that the hit brings in."""
    passage = start.passages[0]
    lacking = [term for term in query.weights if f" {term} " not in start.body]
    names = name_terms(passage.text, passage.language, sentence_starts=True)
    return lacking, [name for name in dict.fromkeys(names) if name not in query.weights]


def link_strength(start: Hit, other: Hit, query: Query, keywords: Keywords) -> float:
    """High for a hit that has the rest of the question, and is about something that `start` names."""
    lacking, names = leads(start, query)
    rest = sum(keywords.rarity(term) for term in lacking if f" {term} " in other.body)
    shared = max((keywords.rarity(name) for name in names if f" {name} " in other.body), default=0)
    if subject(other) != subject(start):
        for about, text, bonus in (
            (subject(other), start.body, TITLE_BONUS),
            (subject(start), other.body, TITLE_BONUS / 2),
        ):
            if about and f" {about} " in text:
                return rest + shared + bonus * min(keywords.rarity(about) / 4, 1)
    return (rest + shared) * bool(shared)
