"""A field's common terms, from the file that ships with Citewell and the user's own."""

import tomllib
from importlib import resources
from pathlib import Path

from core.errors import CitewellError
from core.text.terms import terms


def phrase(text: str) -> str:
    return " ".join(terms(text))


def holds(stems: str, wanted: str) -> bool:
    """Whether a run of terms holds a phrase."""
    return f" {wanted} " in f" {stems} "


class Glossary:
    def __init__(self, own: Path | None = None) -> None:
        self._meanings: dict[str, list[str]] = {}
        self._learn(resources.files("core").joinpath("data/glossary.toml").read_text("utf-8"))
        if own and own.exists():
            from core.reading.decoding import decoded

            try:
                self._learn(decoded(own.read_bytes()))
            except (tomllib.TOMLDecodeError, TypeError) as error:
                raise CitewellError(f'{own} must hold lines like "term" = ["meaning"] ({error}).') from None

    def concepts(self, text: str) -> list[tuple[str, ...]]:
        """For each thing that the text refers to, the phrases that a document might use for it."""
        stems, found = phrase(text), []
        for key, meanings in self._meanings.items():
            if holds(stems, key):
                parts = self._parts(meanings)
                found += [tuple(self._meanings[part]) for part in parts]
                rest = [meaning for meaning in meanings if meaning not in parts]
                found += [(meaning,) for meaning in rest] if parts else [tuple(rest)]
        return list(dict.fromkeys(found))

    def synonyms(self, stems: str) -> list[str]:
        """Other phrases for the same thing. A ratio's line items are not that."""
        meanings = self._meanings.get(stems, [])
        return [] if self._parts(meanings) else meanings

    def _parts(self, meanings: list[str]) -> list[str]:
        return [meaning for meaning in meanings if self._meanings.get(meaning, meanings) != meanings]

    def _learn(self, text: str) -> None:
        for keys, meanings in tomllib.loads(text).items():
            listed = [meanings] if isinstance(meanings, str) else meanings
            for key in filter(None, map(phrase, keys.split("|"))):
                self._meanings[key] = [*self._meanings.get(key, []), *filter(None, map(phrase, listed))]
