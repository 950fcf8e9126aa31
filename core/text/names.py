"""Finds proper names by their capitals."""

import re

from core.text.languages import ENGLISH, FUNCTION_WORDS
from core.text.sentences import sentence_spans
from core.text.terms import TOKEN, terms

_CAPITALISED = r"[A-ZÀ-ÞА-Я][\w’'.-]*"
NAME_RUN = re.compile(rf"(?<!\w){_CAPITALISED}(?: (?:(?:&|of|the|de|von) )?{_CAPITALISED})+")


def name_words(text: str, sentence_starts: bool = False) -> list[str]:
    """Words with a capital. One that opens a sentence counts only on request, or if it has a second."""
    found = []
    for start, end in sentence_spans(text):
        for position, word in enumerate(TOKEN.findall(text, start, end)):
            telling = word if position or sentence_starts else word[1:]
            if telling != telling.lower() and word.lower() not in FUNCTION_WORDS[ENGLISH]:
                found.append(word)
    return found


def name_terms(text: str, language: str = ENGLISH, sentence_starts: bool = False) -> list[str]:
    return terms(" ".join(name_words(text, sentence_starts)), language)
