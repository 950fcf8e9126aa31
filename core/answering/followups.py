"""Spells a follow-up out as a whole question. Only the last turn counts, so prompts never grow."""

import re
from collections.abc import Callable

from core.records import Answer
from core.text.names import name_words
from core.text.patterns import MODERN_YEAR
from core.text.terms import TOKEN, identifiers, terms, years

LONGEST = 400
_ELLIPSIS = re.compile(
    r"(?:(?:and|but|so|ok),? )?(?:what|how) about (.+)|(?:and|same for|also) (.+)|((?:in|for) \S+)",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"(?:what|which|who|whom|whose|when|where|why|how|is|are|was|were|do|does|did|has|have|can)\b",
    re.IGNORECASE,
)
_COMMANDS = re.compile(
    r"(?:compare|contrast|list|show|give|tell|explain|describe|find|quote)\b", re.IGNORECASE
)
_PRONOUN = re.compile(
    r"\b(?:(he|she|him)|(his|her)|(its|their)|(it|they|them)|(?<!\bis "
    r")(?<!\bare )there\b(?! (?:is|are|was|were)))\b",
    re.IGNORECASE,
)
_POINTER = re.compile(r"\b(?:this|these|those|that(?= *\?|$| \w+ *\?)|the same)\b", re.IGNORECASE)
_YEAR_WORD = re.compile(rf"\b(?:FY ?)?{MODERN_YEAR}\b|\bFY\d\d\b")
_YEAR_STEP = re.compile(
    r"\b(?:the )?(?:(previous|prior|year before|year earlier)|(next|following|year after))(?: year)?\b",
    re.IGNORECASE,
)
_SPOKEN = set(terms("more tell explain elaborate come happen exactly detail please so"))


def resolve(question: str, previous: Answer, same_subject: Callable[[str], bool]) -> tuple[str, bool]:
    """The whole question, and whether it took words from the previous answer as well as from its question.

    `same_subject` says whether the documents of the previous answer speak of a text's words.
    """
    before = previous.searched[:LONGEST]
    asked = question.rstrip("?. ")
    names, period = _names(before), _YEAR_WORD.findall(before)[-1:]
    if (step := _YEAR_STEP.search(asked)) and period and "year" in step[0].lower():
        asked = asked.replace(step[0], str(years(period[0])[0] + (-1 if step[1] else 1)))
    if set(terms(asked)) <= _SPOKEN:
        asked = re.sub(r"(?i)^(and|but|so) ", "", asked)
        return f"{asked}: {' '.join(TOKEN.findall(_ASKS.sub('', before, count=1)))}?", False
    if (ellipsis := _ELLIPSIS.fullmatch(asked)) and not _ASKS.match(
        part := next(filter(None, ellipsis.groups()))
    ):
        return _substituted(part, before, names, period), False

    own = _names(asked) or [word for word in TOKEN.findall(asked) if identifiers(word)]
    pronoun = _PRONOUN.search(asked)
    if own and not (pronoun and asked.index(own[0]) > pronoun.start()):
        return question, False
    # "What were the total assets?" leans on the company and year before it.
    is_bare = (period or len(terms(asked)) < 2) and not years(asked) and same_subject(asked)
    if not (pronoun or _POINTER.search(asked) or is_bare):
        return question, False
    if pronoun and len(terms(asked[: pronoun.start()])) >= 2 and not same_subject(asked):
        return question, False  # The pronoun has its own sentence to refer to.
    person = pronoun and (pronoun[1] or pronoun[2]) and re.search(r"(?i)\bwho", before)
    given = (
        [name for name in _names(previous.sentences[0].text) if name not in before]
        if person and previous.found
        else []
    )
    subject = next(iter(given or names), "")
    if pronoun and subject:
        asked = (
            asked[: pronoun.start()]
            + subject
            + "'s" * bool(pronoun[2] or pronoun[3])
            + asked[pronoun.end() :]
        )
    context = [name for name in names if name not in asked and not given]
    if not names or _POINTER.search(asked):
        context = [
            word for word in TOKEN.findall(before) if terms(word) and word not in asked and not years(word)
        ]
    context += [] if years(asked) else _YEAR_WORD.findall(before)
    return f"{asked} ({' '.join(context)})?" if context else f"{asked}?", bool(given)


def _substituted(part: str, before: str, names: list[str], period: list[str]) -> str:
    """ "And in 2021?" swaps the year, "what about Acme?" the name, and anything else the thing asked for."""
    new_period, new_names = _YEAR_WORD.findall(part), _names(f"and {part}")
    rest = set(terms(part)) - set(terms(" ".join(new_names + new_period)))
    if rest:
        kept = ([] if new_names else names) + ([] if new_period else _YEAR_WORD.findall(before))
        return f"What about {part} ({' '.join(kept)})?" if kept else f"What about {part}, as in: {before}"
    if new_period:
        before = (
            before.replace(period[0], new_period[0])
            if period
            else f"{before.rstrip('?')} in {new_period[0]}?"
        )
    if new_names:
        before = (
            before.replace(names[0], new_names[0]) if names else f"{before.rstrip('?')} for {new_names[0]}?"
        )
    return before


def _names(text: str) -> list[str]:
    """Each run of capitalised words."""
    opens_with_name = not (_ASKS.match(text) or _COMMANDS.match(text))
    words = [re.escape(word) for word in name_words(text, sentence_starts=opens_with_name) if not years(word)]
    word = f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"
    return re.findall(rf"(?<!\w){word}(?: (?:(?:of|the|&|and) )?{word})*(?!\w)", text) if words else []
