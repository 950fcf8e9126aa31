"""Chooses documents before passages, so that near-identical reports and contracts are not confused."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from core.indexing.profile import PERIODIC_KINDS, Profile, kind_named
from core.library.documents import Document
from core.search.query import Query
from core.text.terms import terms

LEAST_NAME_SCORE = 0.25
RIVAL_SHARE = 0.6
MOST_CHOSEN = 4
YEARS_SHOWN = 3  # A report's tables cover its own year and the two before.
UNCAPITALISED_WEIGHT = 0.2


@dataclass(frozen=True)
class Choice:
    named: tuple[Document, ...] = ()  # All that are about what the question names.
    fit: dict[int, float] = field(default_factory=dict)  # 0 for the best documents, less for their rivals.
    passed_over: frozenset[int] = frozenset()


def choose(query: Query, documents: Collection[Document]) -> Choice:
    """Only documents of a known kind that come in series compete; the others are always searched."""
    series = [d for d in documents if d.profile.kind in PERIODIC_KINDS or d.profile.kind == "contract"]
    if len(series) < 2:
        return Choice()
    scores = _name_scores(query, series)
    best = max(scores.values())
    named = [d for d in series if scores[d.id] >= max(RIVAL_SHARE * best, LEAST_NAME_SCORE)]
    # A comparison names several parties, one perhaps less plainly than the other.
    covered = {
        term for document in named for term in query.names if document.profile.names.get(term, 0) > 0.3
    }
    named += [
        d
        for d in series
        if named and d not in named and any(d.profile.names.get(t) == 1 for t in set(query.names) - covered)
    ]
    rivals = named or series
    fit = {
        d.id: _period_fit(query, d.profile) + 0.5 * scores[d.id] / (best or 1) * bool(named) for d in rivals
    }
    top = max(fit.values())
    fit = {document: value - top for document, value in fit.items()}
    if not named:
        return Choice((), fit)
    ranked = sorted(fit, key=fit.__getitem__, reverse=True)
    kept = {id_ for place, id_ in enumerate(ranked) if place < MOST_CHOSEN or fit[id_] > -0.3}
    return Choice(tuple(named), fit, frozenset(d.id for d in series if d.id not in kept))


def _name_scores(query: Query, series: list[Document]) -> dict[int, float]:
    asked = {
        term: 1.0 if term in query.names or not query.names else UNCAPITALISED_WEIGHT
        for term in query.weights
    }
    asked |= dict.fromkeys(terms(query.text.split()[0]), 1.0)
    spread = Counter(term for document in series for term in asked if term in document.profile.names)
    scale = math.log(1 + len(series))
    return {
        document.id: sum(
            asked[term] * document.profile.names.get(term, 0) * math.log(1 + len(series) / count) / scale
            for term, count in spread.items()
        )
        for document in series
    }


def _period_fit(query: Query, profile: Profile) -> float:
    kind = kind_named(query.text) or (
        "quarterly report" if query.weights.keys() & {"q1", "q2", "q3", "h1"} else ""
    )
    if kind:
        related = kind == "quarterly report" and profile.kind == "earnings release"
        kind_fit = 0.0 if kind == profile.kind or related else -0.5
    else:
        kind_fit = -0.3 if profile.kind == "quarterly report" else 0.0
    if profile.year is None:
        return kind_fit - 0.5 * bool(query.years)
    if not query.years:
        return kind_fit + 0.02 * min(profile.year - 2000, 50)  # Without a year, people mean the latest.
    age = profile.year - max(query.years)
    if age == 0:
        return kind_fit
    near = profile.year in query.years or -1 <= age < YEARS_SHOWN
    return kind_fit - (0.6 + 0.1 * abs(age) if near else 1.5)
