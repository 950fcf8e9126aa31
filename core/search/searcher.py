"""One search: choose documents, gather candidates, rank, rerank, and take a second step."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import chain, groupby

import numpy as np

from core.errors import CancelToken
from core.indexing.embedding import Embedder
from core.library import ids
from core.library.database import IN_LIST, as_list
from core.library.documents import Document
from core.library.library import Library
from core.library.vectors import EXACT, nearest
from core.priority import Priority
from core.records import Passage
from core.search import hops, ranking
from core.search.choosing import Choice, choose
from core.search.glossary import Glossary
from core.search.keywords import Keywords
from core.search.lines import Line, lines_of
from core.search.query import Query, parse
from core.search.ranking import Hit
from core.search.snippets import snippets
from core.text.languages import ENGLISH as ENGLISH_LANGUAGE
from core.text.terms import terms
from models.encoders.client import ENGLISH, MULTILINGUAL, SUITES, Encoders

RESULTS = 8
CANDIDATES = 80
RERANKED = 14
REFINED = 32
EXACT_SCAN_DOCUMENTS = 64
RERANK_WEIGHT = 0.15
RERANK_WEIGHT_IN_REPORTS = 0.04  # It was trained on prose, and marks tables down.
SUBJECT_WEIGHT = 0.2
UNJUDGED = 0.0  # The logit of a text that no reranker could judge.


@dataclass(frozen=True)
class Results:
    query: Query
    choice: Choice
    keywords: Keywords
    hits: list[Hit]

    def passages(self) -> list[Passage]:
        return snippets(self.hits, self.query, self.keywords)


class Searcher:
    def __init__(
        self, library: Library, encoders: Encoders, embedder: Embedder, glossary: Glossary, priority: Priority
    ) -> None:
        self._library = library
        self._encoders = encoders
        self._embedder = embedder
        self._priority = priority
        self.glossary = glossary

    def search(
        self, question: str, scope: Collection[int] | None, cancel: CancelToken, count: int = RESULTS
    ) -> Results:
        """`scope` holds the ids of the documents to search, or is None for all."""
        with self._priority.foreground():
            everything = self._library.documents.searchable()
            documents = everything if scope is None else {d: everything[d] for d in scope if d in everything}
            languages = sorted({language for d in documents.values() for language in d.profile.languages})
            query = parse(question, languages, self.glossary, {})
            keywords = Keywords(self._library.database)
            choice = choose(query, documents.values(), keywords.mentions)
            documents = {
                id_: document for id_, document in documents.items() if id_ not in choice.passed_over
            }
            if len(documents) <= EXACT_SCAN_DOCUMENTS:
                acronyms = {
                    short: long for d in documents.values() for short, long in d.profile.acronyms.items()
                }
                query = parse(question, languages, self.glossary, acronyms)
            # Within a company's own reports, its name tells no page from another.
            query = replace(
                query,
                weights=query.weights | dict.fromkeys(choice.subjects & query.weights.keys(), SUBJECT_WEIGHT),
            )
            within = None if len(documents) == len(everything) else set(documents)
            hits = self._rank(query, choice, documents, within, keywords, cancel, max(count, RERANKED))
            hits = self._rerank(
                query,
                hits,
                RERANK_WEIGHT_IN_REPORTS if choice.named and query.wants_figures else RERANK_WEIGHT,
                cancel,
            )

            def fetch(words: list[str], titles_only: bool) -> list[Hit]:
                found = self._hits(
                    keywords.best(words, within, hops.CANDIDATES, titles_only), documents, keywords
                )
                self._measure(found, {})
                self._read_passages(found, query, keywords)
                return [hit for hit in found if hit.passages]

            if not choice.named and len(documents) > 1 and len(hits) > count:
                hits = hops.with_second_step(hits, query, keywords, fetch)
            hits = [hit for hit in hits[:count] if self._read_lines(hit)]
            return Results(query, choice, keywords, hits)

    def judge(self, query: Query, texts: list[tuple[str, str]], cancel: CancelToken) -> list[float]:
        """The reranker's logit for each text and its language. Only English meets the English reranker."""
        logits = [UNJUDGED] * len(texts)
        bilingual = query.language != ENGLISH_LANGUAGE and self._encoders.has(MULTILINGUAL.reranker)
        suites = [
            ENGLISH if language == ENGLISH_LANGUAGE and not bilingual else MULTILINGUAL
            for _, language in texts
        ]
        for suite in set(suites):
            if self._encoders.has(suite.reranker):
                places = [place for place, own in enumerate(suites) if own is suite]
                judged = self._encoders.rerank(
                    suite.reranker, query.focus, [texts[p][0] for p in places], cancel
                )
                for place, logit in zip(places, judged, strict=True):
                    logits[place] = logit
        return logits

    def lines_around(self, line: Line) -> list[Line]:
        """The lines of its page and the next, for a list or clause that runs on."""
        first = line.source.page_id
        return self.lines_between(first, ids.page_range(first + (1 << ids.PAGE_SHIFT))[1])

    def lines_between(self, first: int, last: int) -> list[Line]:
        """The lines of a range of one document's passages."""
        document = self._library.documents.searchable().get(ids.document_of(first))
        found: list[Line] = []
        for page_id, passages in groupby(
            self._library.texts.passages_between(first, last), lambda p: ids.page_of(p.id)
        ):
            if document and (page := self._library.texts.page(page_id)):
                found += [line for passage in passages for line in lines_of(document, page, passage)]
        return found

    def _rank(
        self,
        query: Query,
        choice: Choice,
        documents: dict[int, Document],
        within: set[int] | None,
        keywords: Keywords,
        cancel: CancelToken,
        count: int,
    ) -> list[Hit]:
        in_use = (
            SUITES[name].encoder for name in sorted({document.encoder for document in documents.values()})
        )
        meanings = {
            encoder.name: self._encoders.embed(encoder, [query.focus], cancel)[0]
            for encoder in in_use
            if self._encoders.has(encoder)
        }
        units = keywords.best(chain(query.weights, *query.concepts), within, CANDIDATES)
        units += keywords.best(chain(*query.concepts), within, CANDIDATES // 2)
        units += keywords.best(query.identifiers, within, RESULTS)
        for encoder, meaning in meanings.items():
            units += self._nearest_units(encoder, meaning, documents, within, cancel)
        hits = self._hits(units, documents, keywords)
        if not hits:
            return []

        def order() -> None:
            self._measure(hits, meanings)
            ranking.score(hits, query, keywords, choice.fit)
            hits.sort(key=lambda hit: -hit.score)

        order()
        self._read_passages(hits[: 2 * count], query, keywords)
        if self._refine(hits[: 2 * count], meanings, cancel):
            order()
            self._read_passages(hits[:count], query, keywords)
        return [hit for hit in hits[:count] if hit.passages]

    def _nearest_units(
        self,
        encoder: str,
        meaning: np.ndarray,
        documents: dict[int, Document],
        within: set[int] | None,
        cancel: CancelToken,
    ) -> list[int]:
        if within is not None and len(within) <= EXACT_SCAN_DOCUMENTS:
            blocks = chain.from_iterable(self._library.vectors.of_document(encoder, id_) for id_ in within)
            cosines = nearest(blocks, meaning, CANDIDATES)
        else:
            cosines = self._library.index.nearest(
                encoder, meaning, CANDIDATES * (1 if within is None else 4), cancel
            )
        best = sorted((p for p in cosines if ids.document_of(p) in documents), key=lambda p: -cosines[p])
        return self._library.database.column(
            f"SELECT unit FROM passages WHERE id {IN_LIST}", as_list(best[:CANDIDATES])
        )

    def _hits(self, units: Iterable[int], documents: dict[int, Document], keywords: Keywords) -> list[Hit]:
        stems = keywords.stems({unit for unit in units if ids.document_of(unit) in documents})
        return [Hit(unit, documents[ids.document_of(unit)], *texts) for unit, texts in stems.items()]

    def _measure(self, hits: list[Hit], meanings: dict[str, np.ndarray]) -> None:
        rows = self._library.database.rows(
            "SELECT passages.id, unit, is_table, end - start FROM json_each(?) CROSS JOIN passages"
            f" ON passages.id BETWEEN value AND value | {(1 << ids.PAGE_SHIFT) - 1} AND unit = value",
            as_list(hit.unit for hit in hits),
        )
        by_unit = {hit.unit: hit for hit in hits}
        owners = {passage: by_unit[unit] for passage, unit, _, _ in rows}
        lengths = {unit: [0, 0] for unit in by_unit}
        for passage, unit, is_table, length in rows:
            lengths[unit][is_table] += length
            owners[passage].cosines[passage] = 0.0
        for unit, (prose, table) in lengths.items():
            by_unit[unit].table_share = table / (prose + table or 1)
        for encoder, meaning in meanings.items():
            for passage, cosine in nearest(
                self._library.vectors.of_passages(encoder, owners), meaning, len(owners)
            ).items():
                owners[passage].cosines[passage] = cosine

    def _read_passages(self, hits: list[Hit], query: Query, keywords: Keywords) -> None:
        words = {term: weight * keywords.rarity(term) for term, weight in query.weights.items()}
        total = sum(words.values()) or 1
        for hit in hits:
            passages = self._library.texts.passages(hit.cosines)
            merit = {}
            for passage in passages[: len(passages) * (len(passages) > 1)]:
                present = set(terms(f"{passage.heading} {passage.context} {passage.text}", passage.language))
                merit[passage.id] = (
                    hit.cosines[passage.id] + sum(words[t] for t in present & words.keys()) / total
                )
            hit.passages = sorted(passages, key=lambda passage: -merit.get(passage.id, 0))

    def _refine(self, hits: list[Hit], meanings: dict[str, np.ndarray], cancel: CancelToken) -> bool:
        """Embed the best candidates exactly where the mesh stood in, and keep those vectors."""
        rough = [
            (hit.document.encoder, passage)
            for place in range(2)
            for hit in hits
            for passage in hit.passages[place : place + 1]
            if passage.embedded < EXACT and hit.document.encoder in meanings
        ][:REFINED]
        for encoder in meanings:
            self._embedder.embed(SUITES[encoder].encoder, [p for own, p in rough if own == encoder], cancel)
        return bool(rough)

    def _rerank(self, query: Query, hits: list[Hit], weight: float, cancel: CancelToken) -> list[Hit]:
        judged = hits[:RERANKED]
        texts = [
            (f"{p.heading}\n{p.context}\n{p.text}", p.language) for p in (hit.passages[0] for hit in judged)
        ]
        logits = self.judge(query, texts, cancel)
        for hit, logit in zip(judged, logits, strict=True):
            hit.relevance = logit
            hit.score += weight * (logit - min(logits))
        return sorted(hits, key=lambda hit: -hit.score)

    def _read_lines(self, hit: Hit) -> bool:
        hit.lines = self.lines_between(min(hit.cosines), max(hit.cosines))
        return bool(hit.lines)
