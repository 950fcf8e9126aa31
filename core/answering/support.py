"""Whether some lines support a sentence: its words, names, numbers and negation must all stand in them."""

import re
from collections.abc import Sequence
from decimal import Decimal

from core.figures.cells import SCALES, cells_of, scale_of
from core.search.lines import Line
from core.text.languages import ENGLISH
from core.text.names import name_terms
from core.text.terms import YEAR, identifiers, terms, years

LEAST_COVERAGE = 0.75
MOST_STRANGERS = 2
_NUMBER = re.compile(
    r"(?<![\w.,])(\d+(?:,\d{3})*(?:\.\d+)?)(?![.,]?\d)(?:\s*(thousand|million|billion|%|percent))?",
    re.IGNORECASE,
)
_NUMBER_WORDS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_SPELT = re.compile(rf"\b({'|'.join(_NUMBER_WORDS[2:])})\b", re.IGNORECASE)
_NEGATION = re.compile(
    r"\b(?:not(?! only)|no(?!\. ?\d)|never|neither|nor|none|cannot|without|nicht|kein\w*|nunca|не|нет)\b|n['’]t\b|[不没]",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,;:()]|\b(?:but|and|while|although|because|which|that|if|unless)\b")
_OPPOSITES = [
    (set(terms(one)), set(terms(other)))
    for one, other in (
        ("increase rose rise grew growth higher up", "decrease fell fall decline drop lower down reduced"),
        ("more greater larger above", "less fewer smaller below"),
        ("highest largest most best maximum", "lowest smallest least worst minimum"),
        ("won", "lost"),
    )
]
_FRAMING = set(
    terms("according text document passage states stated says said answer mentioned called known named yes")
)


def claim_terms(sentence: str, language: str) -> set[str]:
    return set(terms(sentence, language)) - _FRAMING


def surroundings(lines: Sequence[Line]) -> str:
    return "\n".join(f"{line.heading}\n{line.context}\n{line.text}" for line in lines)


def supports(lines: Sequence[Line], sentence: str, question: str, background: set[str]) -> bool:
    """`background` has the terms around the lines and of whom their document is about.

    A sentence may repeat the question's wording, but what it adds to the question must be in the lines.
    """
    language = lines[0].language
    text = surroundings(lines)
    quoted, asked = set(terms(text, language)), set(terms(question, language))
    claimed = claim_terms(sentence, language)
    new = claimed - asked
    strangers = new - quoted
    names = set(name_terms(sentence, language) if language == ENGLISH else ()) | set(identifiers(sentence))
    opening = set(terms(sentence.partition(" ")[0], language)) - _FRAMING
    return bool(
        claimed & quoted
        and len(strangers) <= min(MOST_STRANGERS, (1 - LEAST_COVERAGE) * len(new) + 0.3)
        and len(claimed & (quoted | background)) >= 0.6 * len(claimed)
        and not (names | opening) & strangers - background
        and names <= quoted | background
        and _numbers_stand(sentence, lines, text, background & asked)
        and _same_polarity(sentence, lines, language)
        and not any(
            claimed & said and quoted & opposite and not quoted & said
            for pair in _OPPOSITES
            for said, opposite in (pair, pair[::-1])
        )
    )


def _numbers(text: str) -> list[tuple[Decimal, str]]:
    text = _SPELT.sub(lambda word: str(_NUMBER_WORDS.index(word[0].lower())), text)
    found = [
        (Decimal(digits.replace(",", "")), unit.lower().replace("percent", "%"))
        for digits, unit in _NUMBER.findall(text)
    ]
    return found + [(Decimal(year), "") for year in years(text)]


def _numbers_stand(sentence: str, lines: Sequence[Line], text: str, given: set[str]) -> bool:
    stated = _numbers(text)
    table_scale = scale_of(text)
    in_table = any(line.is_row for line in lines)

    def stands(number: Decimal, unit: str) -> bool:
        if not unit:
            return any(number == other for other, _ in stated) or (
                bool(YEAR.fullmatch(str(number))) and str(number) in given and not years(text)
            )
        for other, other_unit in stated:
            scale = other_unit or table_scale
            if unit in SCALES and scale in SCALES:
                # "66.6 billion" is a fair rounding of 66,608 million.
                step = Decimal(1).scaleb(int(number.as_tuple().exponent))
                if abs(other * SCALES[scale] / SCALES[unit] - number) <= step / 2:
                    return True
            if number == other and (
                unit == other_unit
                or (not other_unit and (unit in text.lower() or (in_table and not table_scale)))
            ):
                return True
        return False

    claimed = _numbers(sentence)
    return all(stands(*figure) for figure in claimed) and all(
        _right_column(sentence, claimed, line) for line in lines
    )


def _right_column(sentence: str, claimed: list[tuple[Decimal, str]], line: Line) -> bool:
    """A figure from a row must be given under its own year."""
    named, numbers = set(years(sentence)), {number for number, _ in claimed}
    cells = [cell for cell in cells_of(line) if abs(cell.number) in numbers]
    right = {abs(cell.number) for cell in cells if cell.year in named}
    return not named or all(abs(cell.number) in right for cell in cells)


def _same_polarity(sentence: str, lines: Sequence[Line], language: str) -> bool:
    def denied(text: str) -> list[list[str]]:
        """For each negation, the terms that it governs."""
        return [
            terms(_CLAUSE_BREAK.split(text[found.end() :])[0], language)[:3]
            for found in _NEGATION.finditer(text)
        ]

    ours, theirs = denied(sentence), [scope for line in lines for scope in denied(line.text)]
    if ours:
        return all(any(set(scope) & set(other) or not scope for other in theirs) for scope in ours)
    claimed = set(terms(sentence, language))
    return not any(scope and claimed.issuperset(scope[:2]) for scope in theirs)
