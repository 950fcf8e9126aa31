"""What becomes of the tokens that a model picks. Here a script picks them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from models.cancel import CancelToken
from models.errors import ModelError
from models.language.interface import Piece, Prompt
from models.language.reply import ReplyFilter
from models.language.runner import Runner, open_backend


@pytest.fixture
def reply(lfm_gguf):
    backend = open_backend(lfm_gguf)

    def reply(script, max_tokens=64, **description):
        """Each token of the script has a probability of one half."""
        backend.description = replace(backend.description, **description)
        runner, prompt = Runner("scripted", backend), Prompt((), "Hi", max_tokens)
        list(runner.warm((), CancelToken()))
        tokens, size = iter(backend.encode(script)), backend.description.vocabulary_size

        def evaluate(*_):
            logits = np.zeros(size, np.float32)
            logits[next(tokens)] = math.log(size - 1)
            return logits

        backend.evaluate = evaluate
        return list(runner.stream(prompt, CancelToken()))

    return reply


def text(pieces):
    return "".join(piece.text for piece in pieces)


def test_characters_come_whole_with_the_logprob_of_all_their_tokens(reply):
    pieces = reply("a🦜b<|im_end|>")
    assert [piece.text for piece in pieces] == ["a", "🦜", "b"]
    assert [piece.logprob / math.log(0.5) for piece in pieces] == pytest.approx([1, 3, 1], abs=1e-3)


def test_the_limit_never_splits_a_character(reply):
    assert text(reply("a🦜", max_tokens=3)) == "a"


def test_a_turn_that_the_model_opens_ends_its_reply(reply):
    assert text(reply("Yes.<|im_start|>user")) == "Yes."


def test_thinking_is_hidden_and_not_counted(reply):
    assert text(reply(f"<think>{' hmm' * 30}</think>\n\nParis.<|im_end|>", max_tokens=8)) == "Paris."


def test_endless_thinking_is_an_error(reply):
    with pytest.raises(ModelError, match="kept thinking"):
        reply("<think>" + " well" * 1100)


def test_a_model_without_a_template_stops_before_it_speaks_for_the_user(reply):
    assert text(reply(" One.\nUseful.\n\nUser: More?", template=None)).rstrip() == "One.\nUseful."


@seed(3)
@given(st.lists(st.integers(0, 60)))
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (" <think>a </thin b</think>\n Use <think> tags.\nUser: no", "Use <think> tags."),
        ("<thin ice", "<thin ice"),
        ("<", "<"),
        ("<think>never closed", ""),
    ],
)
def test_the_visible_text_does_not_depend_on_where_pieces_end(written, shown, cuts):
    edges, visible, pieces = [0, *sorted(cuts), None], ReplyFilter("\nUser:"), []
    for index in range(len(cuts) + 1):
        if not visible.ended:
            pieces.append(visible.add(Piece(written[edges[index] : edges[index + 1]])))
    assert text(filter(None, [*pieces, visible.finish()])) == shown
