"""Perplexity, speed and size, by one method for every back end."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np

from models.cancel import CancelToken
from models.errors import ModelError
from models.language.backend import Backend
from models.networks.plans import Working

SLICE_TOKENS = 256  # Logits for more at once would take gigabytes.
DECODED_TOKENS = 64
TIMED_WINDOWS = 5


@dataclass(frozen=True)
class Measurement:
    perplexity: float
    bits_per_byte: float  # Unlike perplexity, it compares models whose tokenisers differ.
    tokens: int  # How many were predicted.
    window: int
    prefill_tokens_per_second: float
    decode_tokens_per_second: float
    weight_bytes: int
    state_bytes: int  # After one window.


def measure(
    backend: Backend, tokens: list[int], window: int, cancel: CancelToken
) -> Iterator[Working | Measurement]:
    """Each window begins afresh with the model's first token, and every token of the text is predicted."""
    description = backend.description
    longest = description.trained_context if description.has_fixed_state else description.context_tokens
    if window > longest:
        raise ModelError(f"This model holds {longest:,} tokens; give a --window of at most that.")
    first = backend.encode(description.bos or description.eos)[:1]
    windows = [first + tokens[start : start + window - 1] for start in range(0, len(tokens), window - 1)]
    if len(tokens) < window - 1:
        raise ModelError(
            f"The text has only {len(tokens):,} tokens; give a longer one or a smaller --window."
        )

    loss = 0.0
    for done, whole in enumerate(windows):
        yield Working("Measuring perplexity", done, len(windows))
        backend.restore(None)
        for start in range(0, len(whole) - 1, SLICE_TOKENS):
            following = whole[start + 1 : start + 1 + SLICE_TOKENS]
            logits = backend.evaluate(whole[start : start + len(following)], cancel, every=True)
            logits -= logits.max(1, keepdims=True)
            loss -= float(logits[range(len(following)), following].sum())
            loss += float(np.log(np.exp(logits, out=logits).sum(1)).sum())

    def seconds(part: list[int]) -> float:
        started = time.perf_counter()
        backend.evaluate(part, cancel)
        return time.perf_counter() - started

    full = [whole for whole in windows if len(whole) == window]
    prompt, prefills, steps = window - min(DECODED_TOKENS, window // 4), [], []
    for done in range(TIMED_WINDOWS):
        yield Working("Measuring speed", done, TIMED_WINDOWS)
        whole = full[done % len(full)]
        backend.restore(None)
        prefills.append(seconds(whole[:prompt]))
        steps += [seconds([token]) for token in whole[prompt:]]
    yield Measurement(
        perplexity=round(math.exp(loss / len(tokens)), 2),
        bits_per_byte=round(loss / math.log(2) / len(backend.decode(tokens).encode()), 4),
        tokens=len(tokens),
        window=window,
        prefill_tokens_per_second=round(prompt / median(prefills), 1),
        decode_tokens_per_second=round(1 / median(steps), 1),
        weight_bytes=backend.weight_bytes,
        state_bytes=backend.state_bytes(),
    )
