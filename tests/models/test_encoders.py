from contextlib import closing

import numpy as np
import pytest

from app import environment
from models import catalogue, download
from models.cancel import CancelToken
from models.encoders.client import Encoders

QUESTION = "When was the lighthouse completed?"
TEXTS = [
    "The lighthouse was completed in 1871 and stands 38 metres tall.",
    "Grafting takes place in March, when the sap begins to rise. " * 30,
    "Der Leuchtturm wurde 1871 fertiggestellt.",
    "Tickets cost 12 euros.",
]


@pytest.fixture(scope="module")
def encoders():
    with closing(Encoders(environment.encoder_cache(), 2)) as encoders:
        yield encoders


def folder_of(entry):
    list(download.fetch(entry, CancelToken()))
    return str(download.locate(entry))


@pytest.mark.parametrize(
    "entry", [catalogue.ENCODER, catalogue.MULTILINGUAL_ENCODER], ids=lambda entry: entry.name
)
def test_int8_vectors_match_sentence_transformers(encoders, entry):
    from sentence_transformers import SentenceTransformer

    folder_of(entry)
    reference = SentenceTransformer(entry.repository, revision=entry.revision, device="cpu")
    reference.max_seq_length = 256
    cosines = (
        encoders.embed(entry, TEXTS, CancelToken()) * reference.encode(TEXTS, normalize_embeddings=True)
    ).sum(axis=1)
    assert cosines.min() > 0.98


@pytest.mark.parametrize(
    "entry", [catalogue.RERANKER, catalogue.MULTILINGUAL_RERANKER], ids=lambda entry: entry.name
)
def test_int8_scores_match_sentence_transformers(encoders, entry):
    import torch
    from sentence_transformers import CrossEncoder

    reference = CrossEncoder(
        folder_of(entry), device="cpu", max_length=320, activation_fn=torch.nn.Identity()
    )
    expected = reference.predict([(QUESTION, text) for text in TEXTS])
    assert encoders.rerank(entry, QUESTION, TEXTS, CancelToken()) == pytest.approx(expected, abs=0.8)


def test_a_vector_does_not_depend_on_its_batch(encoders):
    folder_of(catalogue.ENCODER)
    alone, together = (
        encoders.embed(catalogue.ENCODER, texts, CancelToken())[0] for texts in (TEXTS[:1], TEXTS)
    )
    np.testing.assert_allclose(alone, together, atol=1e-6)


def test_the_reader_marks_the_answer_and_knows_when_there_is_none(encoders):
    folder_of(catalogue.READER)
    answer, none = encoders.read(QUESTION, [TEXTS[0], TEXTS[3]], CancelToken())
    assert TEXTS[0][answer.spans[0].start : answer.spans[0].end] == "1871"
    assert answer.margin > 0 > none.margin
