"""The baseline: a re-creation of what Open WebUI and AnythingLLM do by default, and not those products.

pypdf page by page, chunks of 1,000 characters overlapping by 100, all-MiniLM-L6-v2 in sentence-transformers,
Chroma with the text stored, the top 4 chunks, and llama-cpp-python's chat completion with default threads.

    python -m benchmarks.baseline STORE DOCUMENTS_FOLDER
"""

import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import chromadb
from chromadb.config import Settings
from pypdf import PdfReader
from sentence_transformers import SentenceTransformer

from models import catalogue

CHUNK, OVERLAP, TOP = 1000, 100, 4
BATCH = 4096
INSTRUCTION = "Answer the question using the context."


@cache
def encoder() -> SentenceTransformer:
    return SentenceTransformer(catalogue.ENCODER.repository, device="cpu")


def chunks(path: Path) -> Iterator[tuple[int, str]]:
    """With their page, or 0."""
    is_pdf = path.suffix == ".pdf"
    pages = (
        enumerate((page.extract_text() for page in PdfReader(path).pages), 1)
        if is_pdf
        else [(0, path.read_text("utf-8"))]
    )
    for number, text in pages:
        text = text.encode(errors="replace").decode()
        yield from (
            (number, text[start : start + CHUNK])
            for start in range(0, max(len(text) - OVERLAP, bool(text.strip())), CHUNK - OVERLAP)
        )


class Baseline:
    def __init__(self, store: Path) -> None:
        client = chromadb.PersistentClient(store, Settings(anonymized_telemetry=False, _env_file=None))
        self._collection = client.get_or_create_collection("chunks", embedding_function=None)

    def add(self, folder: Path) -> None:
        rows = [(path.name, page, text) for path in sorted(folder.iterdir()) for page, text in chunks(path)]
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            texts = [text for _, _, text in batch]
            self._collection.add(
                ids=[str(start + place) for place in range(len(batch))],
                documents=texts,
                embeddings=encoder().encode(texts),
                metadatas=[{"document": name, "page": page} for name, page, _ in batch],
            )

    def search(self, question: dict) -> list[dict]:
        where = {"document": question["scope"]} if question.get("scope") else None
        found = self._collection.query(encoder().encode([question["question"]]), n_results=TOP, where=where)
        return [
            about | {"text": text}
            for about, text in zip(found["metadatas"][0], found["documents"][0], strict=True)
        ]

    def answers(self, questions: list[dict], model: Path) -> Iterator[dict]:
        from llama_cpp import Llama

        llama = Llama(str(model), n_ctx=4096, verbose=False)
        self.search(questions[0])  # Loads the encoder, which the timings leave out.
        for question in questions:
            started, first_token, reply = time.monotonic(), None, ""
            context = "\n\n".join(passage["text"] for passage in self.search(question))
            asked = f"Context:\n{context}\n\nQuestion: {question['question']}"
            messages = [{"role": "system", "content": INSTRUCTION}, {"role": "user", "content": asked}]
            for chunk in llama.create_chat_completion(messages, stream=True, max_tokens=80, temperature=0):
                reply += chunk["choices"][0]["delta"].get("content", "")
                first_token = first_token or (time.monotonic() - started if reply else None)
            yield {"answer": reply, "seconds": {"first_token": first_token or time.monotonic() - started}}


if __name__ == "__main__":
    Baseline(Path(sys.argv[1])).add(Path(sys.argv[2]))
