from dataclasses import replace

from core.errors import CancelToken
from core.library import health
from models.encoders import client
from tests.support.documents import LIGHTHOUSE, ORCHARD, add, ask, listed, search, write


def encoders(engine):
    """Each document's name, with its encoder and those of its vectors."""
    rows = engine.library.database.rows(
        "SELECT DISTINCT name, documents.encoder, vectors.encoder FROM documents"
        " LEFT JOIN vectors ON passage >> 32 = id ORDER BY 1"
    )
    return list(map(tuple, rows))


def test_a_new_encoder_takes_over_one_document_at_a_time(engine, tmp_path, monkeypatch):
    # The English weights under the other name, which saves a download of 940 MB.
    other = replace(client.ENGLISH, encoder=replace(client.ENGLISH.encoder, name="other"))
    monkeypatch.setitem(client.SUITES, "other", other)
    monkeypatch.setattr("core.indexing.embedding.MULTILINGUAL", other)
    add(engine, write(tmp_path, "a.md", LIGHTHOUSE), quick=True)
    add(engine, write(tmp_path, "b.md", ORCHARD), quick=True)
    engine.settings.save(encoder="multilingual")
    assert engine.indexer.has_work() and not engine.indexer.has_work(quick=True)

    events = engine.indexer.run(CancelToken())
    next(event for event in events if getattr(event, "stage", "") == "embedding")
    events.close()
    assert encoders(engine) == [("a.md", "other", "other"), ("b.md", "minilm", "minilm")]
    assert [search(engine, words)[0].source.document for words in ("beacon", "fruit")] == ["a.md", "b.md"]
    add(engine)
    assert encoders(engine) == [("a.md", "other", "other"), ("b.md", "other", "other")]
    assert all(check.ok for check in health.check(engine.library)) and not engine.indexer.has_work()

    # As after an update that no longer has the library's encoder.
    monkeypatch.undo()
    engine.settings.save(encoder="auto")
    assert search(engine, "pear trees")[0].source.document == "b.md"
    assert ask(engine, "Summarise b.md: grafting").citations
    add(engine)
    assert encoders(engine) == [("a.md", "minilm", "minilm"), ("b.md", "minilm", "minilm")]
    assert {entry.status for entry in listed(engine).values()} == {"indexed"}


def test_other_weights_need_another_name():
    """Vectors are keyed by the name alone, so a name must never come to mean other weights."""
    released = {"minilm": "1110a243", "minilm-multilingual": "e8f8c211"}
    assert {name: suite.encoder.revision[:8] for name, suite in client.SUITES.items()} == released
