"""The one path by which a document's words leave this machine."""

import json
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace

from core.answering.alignment import align
from core.answering.case import Preparer
from core.answering.kinds import Kind, kind_of
from core.answering.prompts import CHARACTERS_PER_TOKEN, cloud_prompt
from core.cascade.budget import Budget
from core.errors import CancelToken, CitewellError
from core.events import Escalated, Event, Token
from core.library import ids
from core.library.database import now
from core.library.library import Library
from core.records import NOT_FOUND, Answer, Outbound, Passage, Sentence
from core.search.lines import Line, render
from core.search.searcher import Searcher
from core.settings import SettingsFile
from models.cloud import keys
from models.cloud.model import CloudModel, Usage
from models.cloud.provider import Provider
from models.language.interface import Prompt

PAGES_SENT = 8
PASSAGES_PER_PAGE = 4
CHARACTERS_SENT = 12_000
CHARACTERS_SENT_FOR_A_FACT = 3500


@dataclass(frozen=True)
class LoggedRequest:
    sent: str
    recipient: str
    body: str  # Empty once a document in it has been removed.
    outcome: str
    tokens: int


class Cloud:
    def __init__(
        self, library: Library, searcher: Searcher, preparer: Preparer, settings: SettingsFile, budget: Budget
    ) -> None:
        self._library = library
        self._searcher = searcher
        self._preparer = preparer
        self._settings = settings
        self.budget = budget

    def provider(self) -> Provider | None:
        settings = self._settings.current
        api = "anthropic" if settings.cloud_api == "anthropic" else "openai"
        return Provider(api, settings.cloud_url, settings.cloud_model) if settings.cloud_url else None  # type: ignore[arg-type]

    def obstacle(self, answer: Answer) -> str:
        """Why this answer cannot be sent up, or nothing."""
        if not answer.found and answer.route != "cloud":
            return "The evidence is missing, so no cloud model could help."
        if answer.pages_read:
            return "Summaries are written on this computer."
        try:
            self._provider()
        except CitewellError as error:
            return str(error)
        if self._settings.current.cloud == "never":
            return "The cloud is turned off."
        sources = answer.citations or [passage.source for passage in answer.passages[:1]]
        drawn_on = {*answer.borrowed, *(ids.document_of(source.page_id) for source in sources)}
        if self._library.locked or self._library.documents.locked() & drawn_on:
            return "It draws on a locked document, which never leaves this computer."
        return ""

    def plan(self, answer: Answer, cancel: CancelToken) -> Outbound:
        """Gather wider evidence than the local model had, from documents that may leave."""
        if obstacle := self.obstacle(answer):
            raise CitewellError(obstacle)
        allowed = set(answer.scope or self._library.documents.searchable()) - self._library.documents.locked()
        results = self._searcher.search(answer.searched, allowed, cancel, PAGES_SENT)
        hits = results.hits
        is_simple = kind_of(results.query) is Kind.FACT and not any(hit.table_share for hit in hits[:3])
        wanted = [
            (place + 2 * depth, hit, passage)
            for place, hit in enumerate(hits)
            for depth, passage in enumerate(hit.passages[:PASSAGES_PER_PAGE])
        ]
        passages, room = [], CHARACTERS_SENT_FOR_A_FACT if is_simple else CHARACTERS_SENT
        for _, hit, stored in sorted(wanted, key=lambda item: item[0]):
            lines = [line for line in hit.lines if line.passage == stored.id]
            if lines and (room := room - len(text := render(lines))) >= 0:
                source = replace(lines[0].source, quote=stored.text, start=stored.start, end=stored.end)
                passages.append(Passage(text, hit.score, source))
        return Outbound(answer, self._recipient(), tuple(passages))

    def preview(self, outbound: Outbound) -> str:
        """The request's body, exactly as it would be sent and logged."""
        body = self._model("").request_body(_prompt(outbound))
        return json.dumps(body, indent=1, ensure_ascii=False)

    def send(self, outbound: Outbound, cancel: CancelToken) -> Generator[Event, None, Answer]:
        """Return the cloud's answer or, if that fails, the local one with the cause."""
        local, started = outbound.answer, time.monotonic()
        try:
            reply, first_token = yield from self._exchange(outbound, cancel)
        except CitewellError as error:
            return local.after(f"The cloud did not answer, so this is the local draft: {error}")
        lines = [line for passage in outbound.passages for line in self._lines(passage)]
        cited = align(reply, lines, local.searched, self._preparer.background)
        sent = replace(
            local.after(f"It was sent to {outbound.recipient}."),
            route="cloud",
            model=self._settings.current.cloud_model,
            draft=local.draft if local.route == "cloud" else local.text,
            first_token_seconds=local.first_token_seconds or local.total_seconds + first_token - started,
            total_seconds=local.total_seconds + time.monotonic() - started,
        )
        if reply.strip(" .\n*").upper().startswith("NOT FOUND"):
            refusal = Sentence(f"{NOT_FOUND} The cloud model found no answer in the nearest passages.")
            return replace(
                sent, sentences=(refusal,), citations=(), found=False, confidence=0.0, doubtful=False
            )
        # The local answer's quotes stay within reach where the cloud's words could not be traced.
        citations = cited.citations or local.citations
        return replace(
            sent, sentences=cited.sentences, citations=citations, doubtful=cited.supported_share < 1
        )

    def log(self) -> list[LoggedRequest]:
        """Newest first."""
        rows = self._library.database.rows(
            "SELECT sent, recipient, body, outcome, tokens FROM outbound ORDER BY id DESC"
        )
        return [LoggedRequest(*row) for row in rows]

    def save_key(self, key: str) -> None:
        """For the current provider. An empty key forgets the saved one."""
        keys.save_key(self._provider(), key) if key else keys.forget_key(self._provider())

    def list_models(self, cancel: CancelToken) -> list[str]:
        """Also the connection test: it sends the key and nothing else."""
        entry = self._library.database.insert(
            "outbound",
            sent=now(),
            recipient=self._provider().url,
            body="(the list of models)",
            outcome="Failed.",
        )
        names = self._model(keys.load_key(self._provider())).list_models(cancel)
        self._library.database.update("outbound", entry, outcome="Answered.")
        return names

    def _exchange(self, outbound: Outbound, cancel: CancelToken) -> Generator[Event, None, tuple[str, float]]:
        model, prompt, body = (
            self._model(keys.load_key(self._provider())),
            _prompt(outbound),
            self.preview(outbound),
        )
        yield Escalated(outbound.recipient, outbound.answer.after("").reason)
        cancel.check()
        reserved = len(body.encode()) // CHARACTERS_PER_TOKEN + prompt.max_tokens
        entry = self._admit(outbound, body, reserved)
        reply, first_token, tokens, outcome = "", 0.0, 0, "Stopped."
        try:
            with closing(model.stream(prompt, cancel)) as stream:
                for item in stream:
                    if isinstance(item, Usage):
                        tokens = item.input_tokens + item.output_tokens
                    else:
                        reply, first_token = reply + item.text, first_token or time.monotonic()
                        tokens = (len(body) + len(reply)) // CHARACTERS_PER_TOKEN
                        yield Token(item.text)
            if not reply.strip():
                raise CitewellError("Its reply was empty.")
            outcome = "Answered."
        except CitewellError as error:
            outcome = str(error)
            raise
        finally:
            self.budget.spend(tokens - reserved)
            self._library.database.update("outbound", entry, outcome=outcome, tokens=tokens)
        return reply, first_token

    def _admit(self, outbound: Outbound, body: str, tokens: int) -> int:
        """The last check before the wire, since leave may be given long after it was asked for."""
        database = self._library.database
        documents = {ids.document_of(passage.source.page_id) for passage in outbound.passages}
        with database.transaction():
            if obstacle := self.obstacle(outbound.answer):
                raise CitewellError(obstacle)
            if outbound.recipient != self._recipient():
                raise CitewellError("The provider has changed since leave was given.")
            if not self._library.documents.searchable().keys() >= set(outbound.answer.borrowed):
                raise CitewellError("The question draws on a document that has been changed or removed.")
            if not documents:
                raise CitewellError("No passage is left to send.")
            if (
                not documents
                <= self._library.documents.searchable().keys() - self._library.documents.locked()
            ):
                raise CitewellError("One of its documents has been locked, changed or removed.")
            self.budget.spend(tokens, self._settings.current.monthly_tokens)
            entry = database.insert(
                "outbound", sent=now(), recipient=outbound.recipient, body=body, outcome="Sent."
            )
            for document in documents | set(outbound.answer.borrowed):
                database.insert("uses", document=document, request=entry)
        return entry

    def _lines(self, passage: Passage) -> list[Line]:
        source = passage.source
        lines = self._searcher.lines_between(*ids.page_range(source.page_id))
        return [line for line in lines if source.start <= line.source.start < source.end]

    def _provider(self) -> Provider:
        if provider := self.provider():
            return provider
        raise CitewellError("No cloud provider is set up in the settings.")

    def _model(self, key: str) -> CloudModel:
        return CloudModel(self._provider(), key)

    def _recipient(self) -> str:
        return f"{self._provider().model} at {self._provider().url}"


def _prompt(outbound: Outbound) -> Prompt:
    texts = [f"{passage.source.document}\n{passage.text}" for passage in outbound.passages]
    return cloud_prompt(outbound.answer.searched, texts)
