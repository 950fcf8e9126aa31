"""Works out whose document this is, of what kind and year, from its own words and never its file name."""

import re
from collections import Counter
from dataclasses import dataclass, field

from core.reading.pages import Page
from core.text.languages import ENGLISH
from core.text.names import NAME_RUN
from core.text.terms import TOKEN, YEAR, terms

OPENING_CHARACTERS = 7000
SURVEYED_CHARACTERS = 200_000
FOREIGN_SHARE = 0.25

# Both documents and questions are matched against these, in order.
KINDS = {
    "quarterly report": r"\b10-?q\b|quarterly report|interim report|half-year(?:ly)? report",
    "annual report": r"\b10-?k\b|\b20-?f\b|annual report",
    "current report": r"\b8-?k\b",
    "earnings release": r"earnings (?:release|report|call)|\breports?\b.{0,60}\bresults\b|press release",
    "contract": r"\b(?:agreement|contract|lease|deed)\b",
    "manual": r"\b(?:manual|handbook|user.{0,2} guide|instructions|data ?sheet)\b",
    "paper": r"\babstract\b|\barxiv\b",
}
PERIODIC_KINDS = frozenset(kind for kind in KINDS if kind.endswith(("report", "release")))
_STATED_YEAR = re.compile(
    rf"\b(?:(?:year|period|quarter)\s+end(?:ed|ing)|dated|as\s+of|effective)\b[^\n]{{0,25}}?\b({YEAR.pattern})\b",
    re.IGNORECASE,
)
_ACRONYM = re.compile(r"((?:[A-Za-z][\w-]*\s+){2,7})\([\"“]?([A-Z]{2,7})s?[\"”]?\)")


@dataclass(frozen=True)
class Profile:
    names: dict[str, float] = field(default_factory=dict)  # Terms, by how much the document is about them.
    kind: str = ""
    year: int | None = None
    acronyms: dict[str, str] = field(default_factory=dict)
    languages: list[str] = field(default_factory=list)
    foreign: bool = False
    characters: int = 0
    complete: bool = True  # False while some pages await recognition.


def kind_named(text: str) -> str:
    """The kind that the text names first."""
    found = {kind: re.search(pattern, text, re.IGNORECASE | re.DOTALL) for kind, pattern in KINDS.items()}
    return min(((match.start(), kind) for kind, match in found.items() if match), default=(0, ""))[1]


class Profiler:
    """Sees every page, and keeps a bounded amount of text."""

    def __init__(self) -> None:
        self._surveyed: list[str] = []
        self._characters: Counter[str] = Counter()
        self._complete = True

    def see(self, page: Page, language: str) -> None:
        if self._characters.total() < SURVEYED_CHARACTERS:
            self._surveyed.append(page.text)
        self._characters[language] += len(page.text)
        self._complete &= not page.needs_ocr

    def profile(self) -> Profile:
        text = "\n".join(self._surveyed)
        opening = text[:OPENING_CHARACTERS]
        total = self._characters.total()
        return Profile(
            names=_names(opening, text),
            kind=kind_named(opening[:2000]),
            year=_year(opening),
            acronyms=_acronyms(text),
            languages=sorted(self._characters),
            foreign=total - self._characters[ENGLISH] > FOREIGN_SHARE * total,
            characters=total,
            complete=self._complete,
        )


def _names(opening: str, text: str) -> dict[str, float]:
    """Words of the opening that the document keeps capitalising, and the initials of recurring names."""
    capitalised: Counter[str] = Counter()
    plain: Counter[str] = Counter()
    for word, count in Counter(TOKEN.findall(text)).items():
        for term in terms(word):
            (plain if word == word.lower() else capitalised)[term] += count
    counts = {
        term: capitalised[term]
        for term in terms(opening)
        if capitalised[term] > 2 * plain[term] and not term.isdigit() and len(term) > 1
    }
    runs = Counter(run.lower().removeprefix("the ") for run in NAME_RUN.findall(text))
    for run, count in runs.most_common(12):
        if count > 2 and run in opening.lower():
            counts |= {term: max(count, counts.get(term, 0)) for term in terms(run)}
            for spoken in (run.replace("& ", ""), run.replace("&", "n")):
                counts.setdefault("".join(word[0] for word in spoken.split()), count)
    kept = Counter(counts).most_common(80)
    return {term: round((count / kept[0][1]) ** 0.5, 2) for term, count in kept}


def _year(opening: str) -> int | None:
    if stated := _STATED_YEAR.search(opening[:1000]):
        return int(stated[1])
    counts = Counter(int(term) for term in terms(opening) if YEAR.fullmatch(term))
    return max((year for year, count in counts.items() if 2 * count >= max(counts.values())), default=None)


def _acronyms(text: str) -> dict[str, str]:
    found = {}
    for closing in re.finditer(r"[A-Z]s?[\"”]?\)", text):
        if match := _ACRONYM.search(text, max(closing.start() - 90, 0), closing.end()):
            words = [word for word in match[1].split() if terms(word)][-len(match[2]) :]
            if "".join(word[0] for word in words).upper() == match[2]:
                found[match[2].lower()] = " ".join(words).lower()
    return found
