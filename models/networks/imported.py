"""Takes a GPT-2 or Llama-style model over from transformers, into our own decoder."""

from pathlib import Path

import torch
from torch import Tensor

from models.errors import ModelError
from models.language.torch_backend import load_pretrained
from models.networks.config import Config, Speech, obstacle
from models.networks.decoder import Decoder
from models.networks.storage import Model, fill

GPT2_PARTS = {
    "mixer_norm": "ln_1",
    "mixer.project": "attn.c_attn",
    "mixer.out": "attn.c_proj",
    "feed_forward_norm": "ln_2",
    "feed_forward.up": "mlp.c_fc",
    "feed_forward.down": "mlp.c_proj",
}
LLAMA_PARTS = {
    "mixer_norm": ["input_layernorm"],
    "mixer.project": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "mixer.out": ["self_attn.o_proj"],
    "feed_forward_norm": ["post_attention_layernorm"],
    "feed_forward.up": ["mlp.gate_proj", "mlp.up_proj"],
    "feed_forward.down": ["mlp.down_proj"],
}


def take_over(folder: Path) -> Model:
    if why := obstacle(folder):
        raise ModelError(f"{folder} cannot be converted: {why}; try GPT-2 or a SmolLM2.")
    tokenizer, source = load_pretrained(folder, torch.float32)
    theirs, is_gpt2 = source.config, source.config.model_type == "gpt2"
    template = tokenizer.get_chat_template() if tokenizer.chat_template else None
    heads = theirs.num_attention_heads
    network = Decoder(
        Config(
            family="transformer",
            style=theirs.model_type,
            vocabulary_size=theirs.vocab_size,
            width=theirs.hidden_size,
            layers=theirs.num_hidden_layers,
            heads=heads,
            key_heads=heads if is_gpt2 else theirs.num_key_value_heads,
            head_width=theirs.hidden_size // heads if is_gpt2 else theirs.head_dim,
            inner_width=(theirs.n_inner or 4 * theirs.hidden_size) if is_gpt2 else theirs.intermediate_size,
            context=theirs.max_position_embeddings,
            speech=Speech(tokenizer.bos_token or tokenizer.eos_token, tokenizer.eos_token, template),
            epsilon=theirs.layer_norm_epsilon if is_gpt2 else theirs.rms_norm_eps,
            rotary_base=0 if is_gpt2 else theirs.rope_parameters["rope_theta"],
            tied=theirs.tie_word_embeddings,
        )
    )
    fill(network, (_from_gpt2 if is_gpt2 else _from_llama)(source.state_dict(), theirs.num_hidden_layers))
    words = tokenizer.backend_tokenizer
    words.no_truncation()
    words.no_padding()
    return Model(network, words)


def _from_gpt2(theirs: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    # GPT-2's logits lie near -100, where half precision cannot tell them apart. Moving the embeddings'
    # mean into the positions brings them near zero and changes no probability.
    embedding = theirs["transformer.wte.weight"]
    ours = {
        "vocabulary.embedding": embedding - embedding.mean(0),
        "positions.weight": theirs["transformer.wpe.weight"] + embedding.mean(0),
    }
    names = {"final_norm": "ln_f"} | {
        f"layers.{layer}.{our}": f"h.{layer}.{their}"
        for layer in range(layers)
        for our, their in GPT2_PARTS.items()
    }
    for our, their in names.items():
        for kind in ("weight", "bias"):
            ours[f"{our}.{kind}"] = theirs[f"transformer.{their}.{kind}"].t()
    return ours


def _from_llama(theirs: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    ours = {
        "vocabulary.embedding": theirs["model.embed_tokens.weight"],
        "vocabulary.output.weight": theirs["lm_head.weight"],
        "final_norm.weight": theirs["model.norm.weight"],
    }
    for layer in range(layers):
        for our, parts in LLAMA_PARTS.items():
            joined = torch.cat([theirs[f"model.layers.{layer}.{part}.weight"] for part in parts])
            ours[f"layers.{layer}.{our}.weight"] = joined
    return ours
