"""Saved conversations."""

import json
from dataclasses import asdict, dataclass, replace

from core.library import ids
from core.library.database import IN_LIST, Database, as_list, now
from core.records import Answer, Sentence

ERASED = "This answer was erased along with a document that it drew on."


@dataclass(frozen=True)
class Chat:
    id: int
    title: str
    created: str


class Chats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, title: str) -> int:
        return self._database.insert("chats", title=title, created=now())

    def named(self, title: str) -> int:
        """The newest chat with this title, or a new one."""
        return self._database.value("SELECT max(id) FROM chats WHERE title = ?", title) or self.create(title)

    def listed(self, containing: str = "") -> list[Chat]:
        """Newest first."""
        wanted = containing.casefold()

        def matches(chat: Chat) -> bool:
            said = (f"{answer.question} {answer.text}" for answer in self.answers(chat.id))
            return wanted in chat.title.casefold() or any(wanted in text.casefold() for text in said)

        chats = [Chat(*row) for row in self._database.rows("SELECT * FROM chats ORDER BY id DESC")]
        return list(filter(matches, chats))

    def rename(self, chat: int, title: str) -> None:
        self._database.update("chats", chat, title=title)

    def delete(self, chat: int) -> None:
        self._database.run("DELETE FROM chats WHERE id = ?", chat)

    def answers(self, chat: int, last: int = -1) -> list[Answer]:
        newest = "SELECT id, answer FROM messages WHERE chat = ? ORDER BY id DESC LIMIT ?"
        rows = reversed(self._database.rows(newest, chat, last))
        return [replace(Answer.from_fields(json.loads(text)), message=message) for message, text in rows]

    def save(self, answer: Answer, chat: int | None = None) -> Answer:
        """Add the answer to a chat, or write it over the message that it already is."""
        database = self._database
        sources = (*answer.citations, *(passage.source for passage in answer.passages))
        documents = {*answer.borrowed, *(ids.document_of(source.page_id) for source in sources)}
        with database.transaction():
            if answer.message is None and database.value("SELECT 1 FROM chats WHERE id = ?", chat):
                answer = replace(answer, message=database.insert("messages", chat=chat, answer=""))
            if not database.value("SELECT 1 FROM messages WHERE id = ?", answer.message):
                return answer
            if len(database.rows(f"SELECT 1 FROM documents WHERE id {IN_LIST}", as_list(documents))) < len(
                documents
            ):
                answer, documents = _erased(answer), set()  # Removed while the answer was being written.
            database.update(
                "messages", answer.message or 0, answer=json.dumps(asdict(answer), ensure_ascii=False)
            )
            for document in documents:
                database.insert("uses", document=document, message=answer.message)
        return answer

    def erase_answers_from(self, documents: list[int]) -> None:
        """An answer that cites one of the documents goes; any other only loses their passages."""
        rows = self._database.rows(
            "SELECT id, answer FROM messages WHERE id IN (SELECT message "
            f"FROM uses WHERE document {IN_LIST})",
            as_list(documents),
        )
        for message, text in rows:
            answer = replace(Answer.from_fields(json.loads(text)), message=message)
            kept = tuple(p for p in answer.passages if ids.document_of(p.source.page_id) not in documents)
            cites = any(ids.document_of(citation.page_id) in documents for citation in answer.citations)
            cites = cites or bool(set(answer.borrowed) & set(documents))
            untraced = not all(sentence.supported for sentence in answer.sentences)
            self._database.run("DELETE FROM uses WHERE message = ?", message)
            self.save(_erased(answer) if cites or untraced else replace(answer, passages=kept, draft=""))


def _erased(answer: Answer) -> Answer:
    return Answer(
        answer.question, (Sentence(ERASED),), False, answer.route, answer.model, message=answer.message
    )
