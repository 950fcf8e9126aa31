"""Trains a Liquid model on a text, or the transformer of equal size that it is measured against."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import safetensors
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch import Tensor, nn
from torch.nn import functional

from models.errors import ModelError
from models.liquid.losses import Losses
from models.networks import corpus, storage
from models.networks.compute import best_device, mixed_precision
from models.networks.config import Config, Speech
from models.networks.decoder import Decoder
from models.networks.optimising import Optimiser
from models.networks.plans import CHECKPOINT, HEAD_WIDTH, Course, Working
from models.networks.storage import Model

BOUNDARY = "<|text|>"
WINDOW = 256
BATCH = 8
PASSES = 6
MOST_STEPS = 20_000  # Unless more are asked for.
LEAST_TOKENS = 20 * WINDOW
HELD_OUT_SHARE = 0.05
HELD_OUT_WINDOWS = 64
CHECKPOINT_STEPS = 100
PEAK_RATE = 3e-3
WEIGHT_DECAY = 0.6
UNBOUNDED = 1 << 30


def build(course: Course, vocabulary_size: int, spread: float = 0.02) -> Decoder:
    """A new network. The transformer's feed-forward width is set so that both have as many weights."""
    heads = course.width // HEAD_WIDTH
    shape = (vocabulary_size, course.width, course.depth, heads, heads, HEAD_WIDTH, 3 * course.width)
    config = Config(
        "liquid", "llama", *shape, UNBOUNDED, Speech(BOUNDARY, BOUNDARY), depth_group=course.depth_group
    )
    if course.arch == "transformer":
        rival = replace(config, family="transformer", depth_group=1)
        excess = weight_count(Decoder(rival)) - weight_count(Decoder(config))
        config = replace(
            rival, inner_width=rival.inner_width - round(excess / (3 * course.width * course.depth))
        )
    torch.manual_seed(course.seed)
    network = Decoder(config)
    for weight in _matrices(network):
        nn.init.normal_(weight, std=spread)
    return network


def weight_count(network: Decoder) -> int:
    return sum(weight.numel() for weight in network.parameters())


def optimiser_for(network: Decoder, steps: int) -> Optimiser:
    matrices = _matrices(network)
    others = [weight for weight in network.parameters() if not any(weight is matrix for matrix in matrices)]
    decaying = {"params": matrices, "lr": PEAK_RATE, "weight_decay": WEIGHT_DECAY}
    return Optimiser([decaying, {"params": others, "lr": PEAK_RATE}], steps)


def train(text: str, course: Course, folder: Path, origin: str) -> Iterator[Working | Losses]:
    """Goes on from the folder's checkpoint, if any. The model kept there is the best on held-out text.

    The last event is the run's losses.
    """
    device = best_device()
    task = json.dumps([asdict(course), hashlib.sha256(text.encode()).hexdigest()])
    tensors, notes = _read_checkpoint(folder / CHECKPOINT, task)
    yield Working("Tokenising", 0, 1)
    tokenizer = (
        Tokenizer.from_str(notes["tokenizer"]) if notes else learn_tokens(text, course.vocabulary_size)
    )
    tokens = corpus.tokenise(tokenizer, text, LEAST_TOKENS)
    learnt, held_out = tokens.tensor_split(
        [-min(int(len(tokens) * HELD_OUT_SHARE), HELD_OUT_WINDOWS * WINDOW)]
    )
    steps = course.steps or min(MOST_STEPS, PASSES * len(learnt) // (BATCH * WINDOW))

    network = build(course, tokenizer.get_vocab_size()).to(device)
    network.config = replace(network.config, origin=origin)
    model, optimiser = Model(network, tokenizer), optimiser_for(network, steps)
    losses = Losses(**json.loads(notes["losses"])) if notes else Losses()
    if notes:
        storage.fill(network, tensors)
        optimiser.resume(tensors)

    def checkpoint() -> None:
        kept = {"task": task, "tokenizer": tokenizer.to_str(), "losses": json.dumps(asdict(losses))}
        storage.write_whole(
            folder / CHECKPOINT, storage.serialised(network.tensors() | optimiser.tensors(), kept)
        )

    checkpoint()  # From here on the folder is known as a training run's.
    for step in range(len(losses.training), steps):
        yield Working("Training", step, steps)
        torch.manual_seed(course.seed * MOST_STEPS + step)  # A resumed run then equals an unbroken one.
        loss = _loss(model, learnt, torch.randint(len(learnt) - WINDOW, [BATCH]), training=True)
        optimiser.descend(loss, step)
        losses.training.append(round(loss.item(), 4))
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            with torch.no_grad():
                starts = torch.arange(0, len(held_out) - WINDOW + 1, WINDOW)
                held_out_loss = float(_loss(model, held_out, starts, training=False))
            if held_out_loss < min((past for _, past in losses.held_out), default=math.inf):
                storage.save(model, folder)
            losses.held_out.append((step + 1, held_out_loss))
            losses.plot(folder)
            checkpoint()
    yield losses


def _loss(model: Model, tokens: Tensor, starts: Tensor, training: bool) -> Tensor:
    network = model.network.train(training)
    batch = corpus.windows(tokens, starts, WINDOW + 1, model.bos).to(network.device)
    with mixed_precision(network.device):
        return functional.cross_entropy(network(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())


def _matrices(network: Decoder) -> list[Tensor]:
    return [part.weight for part in network.modules() if isinstance(part, nn.Linear)]


def learn_tokens(text: str, size: int) -> Tokenizer:
    """Byte pairs, so that any text can be spelt."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=[BOUNDARY], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(corpus.pieces(text), trainer)
    return tokenizer


def _read_checkpoint(path: Path, task: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    if not path.exists():
        return {}, {}
    try:
        with safetensors.safe_open(path, "pt") as file:
            tensors, notes = {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except safetensors.SafetensorError:
        raise ModelError(f"{path} is damaged; train into another folder.") from None
    if notes.get("task") != task:
        raise ModelError(
            f"{path.parent} holds a run with other text or options; repeat those to resume it, "
            "or give --out another folder."
        )
    return tensors, notes
