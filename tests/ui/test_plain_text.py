"""Words from documents, file names and models are never taken for markup."""

import docx
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QLabel, QWidget

from core.errors import UsageError
from core.records import Answer, Citation, Sentence
from tests.ui.driver import shown_text
from ui.chat import export
from ui.chat.citations import quote_tip

MARKUP = '<img src="picture.png"> ![x](picture.png) List<String> & <a href="notes.txt">more</a>'
NAME = "<img src=picture.png>.txt"
CITATION = Citation(NAME, 3, f"{MARKUP}\x00", "", "", 0, 0, 1)
ANSWER = Answer(
    MARKUP,
    (Sentence(MARKUP, (1,)), Sentence("Gold.", supported=False)),
    True,
    "local",
    MARKUP,
    citations=(CITATION,),
)


def has_markup(document):
    html = document.toHtml()
    return "<img" in html or 'notes.txt">' in html or 'href="picture' in html


def as_html(text):
    document = QTextDocument()
    document.setHtml(text)
    return document


def test_in_the_window(scripted, user):
    scripted.reply = f"The harbour bridge opened in 1932. {MARKUP}"
    user.add(user.write(NAME, f"The harbour bridge opened in 1932 {MARKUP} and is long."))
    card = user.ask(f"When did the harbour bridge open? {MARKUP}")
    assert NAME in shown_text(card.sources)
    assert user.follow(card.sources).title.text() == NAME
    card.show_answer(ANSWER)
    assert shown_text(card.body).startswith(MARKUP)
    user.select(NAME)
    user.window.banners.post(MARKUP)
    user.window.documents.ask_password(user.window.documents.listing.rows[0])
    user.window.documents.remove()

    listing = user.window.documents.listing
    texts = [listing.data(listing.index(0), Qt.ItemDataRole.ToolTipRole), quote_tip(CITATION)]
    texts += [widget.toolTip() for widget in user.window.findChildren(QWidget)]
    labels = [
        each for each in user.window.findChildren(QLabel) if each.textFormat() != Qt.TextFormat.PlainText
    ]
    texts += [label.text() for label in labels]
    assert [text for text in texts if has_markup(as_html(text))] == []
    assert not any(label.openExternalLinks() for label in labels)


def markdown_text(path):
    document = QTextDocument()
    document.setMarkdown(path.read_text("utf-8"))
    assert not has_markup(document)
    return document.toPlainText()


READERS = {
    ".md": markdown_text,
    ".docx": lambda path: " ".join(paragraph.text for paragraph in docx.Document(path).paragraphs),
    ".pdf": lambda path: " ".join(page.extract_text() for page in PdfReader(path).pages),
}


@pytest.mark.parametrize("suffix", READERS)
def test_in_exports_which_keep_citations_and_marks(qapp, tmp_path, suffix):
    export.write(path := tmp_path / f"chat{suffix}", [ANSWER])
    wanted = f"{MARKUP} {MARKUP} [1] Gold. [unsupported] [1] {NAME}, page 3: “{MARKUP}”"
    assert "".join(wanted.split()) in "".join(READERS[suffix](path).split())


def test_an_unknown_format_overwrites_nothing(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match=r"\.docx, \.pdf, \.md"):
        export.write(path, [ANSWER])
    assert path.read_text() == "mine"
