"""Tiny dense models with random weights, and a text to convert them on."""

import random
from pathlib import Path

import torch
import transformers

from models.liquid.training import BOUNDARY, learn_tokens
from models.networks.decoder import State

STORED = Path(__file__).parents[1] / "formats" / "models"
WORDS = "pump valve river mill harbour engine garden bridge tower market field stone".split()  # noqa: SIM905


def story(sentences=1500, seed=0):
    """Text with a rule to learn: a thing is always beside the next one in the list."""
    chance = random.Random(seed)
    places = (chance.randrange(len(WORDS)) for _ in range(sentences))
    return " ".join(f"The {WORDS[place - 1]} is beside the {WORDS[place]}." for place in places)


def write_dense(folder, kind):
    tokenizer = learn_tokens(story(), 320)
    torch.manual_seed(0)
    shared = {
        "vocab_size": tokenizer.get_vocab_size(),
        "initializer_range": 0.1,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    if kind == "gpt2":
        config = transformers.GPT2Config(n_embd=32, n_layer=3, n_head=4, **shared)
    else:
        shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4}
        config = transformers.LlamaConfig(num_key_value_heads=2, tie_word_embeddings=False, **shape, **shared)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    model.save_pretrained(folder)
    words = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=BOUNDARY, eos_token=BOUNDARY
    )
    words.save_pretrained(folder)
    return model


def in_parts(network, tokens, sizes):
    """Logits from reading in pieces, with the state saved and restored between them."""
    state, logits = State(), []
    for part in tokens.split([*sizes, tokens.shape[1] - sum(sizes)], 1):
        logits.append(network(part, state))
        state = State.parse(state.dump(), tokens.device)
    return torch.cat(logits, 1), state
