"""Answers with their citations, as text, Markdown, DOCX or PDF. In each of them, text stays text."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from PySide6.QtGui import QFont, QPdfWriter, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument

from core.errors import UsageError
from core.records import Answer

Paragraph = tuple[Literal["question", "answer", "source"], str]
KINDS = {"Word document": ".docx", "PDF": ".pdf", "Markdown": ".md"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&]")


def paragraphs(answers: Sequence[Answer]) -> Iterator[Paragraph]:
    for answer in answers:
        yield "question", " ".join(_clean(answer.question).split())
        for line in filter(None, map(str.strip, _clean(answer.text).splitlines())):
            yield "answer", line
        if answer.doubtful:
            yield "answer", _clean(answer.reason) or "This answer is doubtful."
        for number, citation in enumerate(answer.citations, 1):
            yield "source", " ".join(_clean(f"[{number}] {citation.place}: “{citation.quote}”").split())


def plain(answer: Answer) -> str:
    return "\n\n".join(text for kind, text in paragraphs([answer]) if kind != "question")


def write(path: Path, answers: Sequence[Answer]) -> None:
    """A failure leaves any earlier file as it was."""
    writer = {".md": _markdown, ".docx": _word, ".pdf": _pdf}.get(path.suffix.lower())
    if not writer:
        raise UsageError(f"End the file's name with one of {', '.join(KINDS.values())}.")
    with TemporaryDirectory(dir=path.parent, prefix=".citewell-") as folder:
        draft = Path(folder, path.name)
        writer(draft, list(paragraphs(answers)))
        draft.replace(path)


def _clean(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _markdown(path: Path, content: list[Paragraph]) -> None:
    marks = {"question": "## ", "answer": "", "source": "> "}
    lines = (marks[kind] + _MARKUP.sub(r"\\\g<0>", text) for kind, text in content)
    path.write_text("\n\n".join(lines) + "\n", "utf-8")


def _word(path: Path, content: list[Paragraph]) -> None:
    import docx

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    for kind, text in content:
        document.add_paragraph(text, {"question": "Heading 2", "answer": None, "source": "Quote"}[kind])
    document.save(str(path))


def _pdf(path: Path, content: list[Paragraph]) -> None:
    document = QTextDocument()
    cursor = QTextCursor(document)
    for kind, text in content:
        block, letters = QTextBlockFormat(), QTextCharFormat()
        block.setTopMargin(18 if kind == "question" else 6)
        block.setLeftMargin(18 if kind == "source" else 0)
        letters.setFontPointSize({"question": 13, "answer": 11, "source": 9}[kind])
        letters.setFontWeight(QFont.Weight.Bold if kind == "question" else QFont.Weight.Normal)
        cursor.insertBlock(block)
        cursor.insertText(text, letters)
    document.print_(QPdfWriter(str(path)))
