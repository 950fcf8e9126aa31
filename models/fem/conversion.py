"""Turns a dense network into a mesh model, in place: fit layer by layer, distil, then mesh the vocabulary."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import torch
from torch import Tensor

from models.errors import ModelError
from models.fem import fitting
from models.fem.attention import MeshAttention
from models.fem.distillation import distil
from models.fem.elements import Mesh
from models.fem.regions import fit_vocabulary
from models.networks import corpus
from models.networks.compute import best_device, mixed_precision, quick_products
from models.networks.config import AttentionMesh, Config, Element, VocabularyMesh
from models.networks.decoder import Block
from models.networks.layers import FeedForward, Place
from models.networks.plans import ELEMENTS, Recipe, Working
from models.networks.storage import Model

BATCH_TOKENS = 1024
WINDOWS = (256, 1024, 128, 256, 128, 512)  # Short ones are quick; long ones teach the later positions.
LEAST_BATCHES = 4
HELD_OUT_SHARE = 1 / 16
ATTENTION_BATCHES = 8
TABLE_WINDOW = 128
TABLE_SHUFFLES = 3
VOCABULARY_FITTING = 2  # Times the tokens that a layer is fitted on.

Flow = list[tuple[Tensor, Place]]  # Batches on their way through the network.


def convert(model: Model, text: str, recipe: Recipe) -> Iterator[Working | dict[int, float]]:
    """The last event has, by layer, the share of its variance that its mesh missed before distillation."""
    torch.manual_seed(0)
    network = model.network.to(best_device()).requires_grad_(False)
    config = network.config
    layers = range(config.layers) if recipe.layers is None else recipe.layers
    if any(layer not in range(config.layers) for layer in layers):
        raise ModelError(f"The model's layers are numbered 0 to {config.layers - 1}; choose among those.")
    fit_batches = max(LEAST_BATCHES, recipe.fit_tokens // BATCH_TOKENS)
    steps = recipe.distil_tokens // BATCH_TOKENS if layers or recipe.attention == "mesh" else 0
    batches = _batches(model, text, max(steps, VOCABULARY_FITTING * fit_batches))

    taught: list[Tensor] = []
    for batch in batches[:steps]:
        yield Working("Running the dense model", len(taught), len(batches[:steps]))
        with mixed_precision(batch.device):
            taught.append(network.read(batch).bfloat16())

    network.config = replace(
        config,
        meshes=dict.fromkeys(layers, _element(recipe, config)),
        attention_mesh=AttentionMesh() if recipe.attention == "mesh" else None,
    )
    errors = yield from _fit_layers(model, batches[:fit_batches], recipe.error_budget)
    for done in distil(network, batches[:steps], taught, steps) if steps else ():
        yield Working("Distilling", done, steps)
    if recipe.vocabulary == "mesh":
        network.config = replace(network.config, vocabulary_mesh=_vocabulary_mesh(config.vocabulary_size))
        network.vocabulary = yield from fit_vocabulary(network, batches[: VOCABULARY_FITTING * fit_batches])
    if network.config != config:
        network.config = replace(network.config, family="fem")
    yield errors


def _element(recipe: Recipe, config: Config) -> Element:
    terms: dict[str, Any] = ELEMENTS[recipe.element]
    sized = {
        "rank": round(terms.get("rank", 0) * config.width),
        "neurons": round(terms.get("neurons", 0) * config.inner_width),
        "neighbours": min(terms.get("neighbours", 1), recipe.nodes),
    }
    return Element(recipe.nodes, **terms | sized)


def _vocabulary_mesh(size: int) -> VocabularyMesh:
    regions = max(1, size // 25)
    return VocabularyMesh(regions, scored=max(1, regions // 48), common=size // 20, recent=256)


def _batches(model: Model, text: str, most: int) -> list[Tensor]:
    """From all over the text, in random order."""
    tokens = corpus.tokenise(model.tokenizer, text, LEAST_BATCHES * BATCH_TOKENS)
    batches, network = [], model.network
    for slot, window in zip(torch.randperm(len(tokens) // BATCH_TOKENS)[:most], cycle(WINDOWS)):
        length = min(window, network.config.context)
        starts = slot * BATCH_TOKENS + length * torch.arange(BATCH_TOKENS // length)
        batches.append(corpus.windows(tokens, starts, length, model.bos).to(network.device))
    return batches


def _fit_layers(
    model: Model, batches: list[Tensor], budget: float
) -> Generator[Working, None, dict[int, float]]:
    """Each layer sees what the converted layers before it give, and so mends some of their error."""
    network, errors = model.network, {}
    config = network.config
    flow = [network.enter(batch) for batch in batches]
    for layer, block in enumerate(network.blocks):
        if not config.attention_mesh and layer > max(config.meshes, default=-1):
            break
        yield Working("Fitting layers", layer, config.layers)
        if config.attention_mesh:
            block.mixer = _mesh_attention(config, block, flow)
        with mixed_precision(network.device):
            flow = [(block.mix(hidden, None, place), place) for hidden, place in flow]
        if layer in config.meshes:
            mesh = Mesh(config, layer).to(network.device).eval().requires_grad_(False)
            errors[layer] = _fit_mesh(model, mesh, block, flow)
            if errors[layer] <= budget:
                block.feed_forward = mesh
        with mixed_precision(network.device):
            flow = [(block.feed(hidden, place), place) for hidden, place in flow]
    network.config = replace(config, meshes={n: config.meshes[n] for n in errors if errors[n] <= budget})
    return errors


def _mesh_attention(config: Config, block: Block, flow: Flow) -> MeshAttention:
    attention = MeshAttention(config).to(flow[0][0].device).requires_grad_(False)
    attention.load_state_dict(block.mixer.state_dict(), strict=False)
    attention.fit(
        [attention.by_head(block.mixer_norm(hidden), place)[:2] for hidden, place in flow[:ATTENTION_BATCHES]]
    )
    return attention


def _fit_mesh(model: Model, mesh: Mesh, block: Block, flow: Flow) -> float:
    dense = block.feed_forward
    assert isinstance(dense, FeedForward)
    hidden, place = flow[0]
    mesh.first.copy_(dense(block.feed_forward_norm(hidden[:1, :1]), place)[0, 0])
    tokens, inputs, targets = map(torch.cat, zip(*_examples(block, flow), strict=True))
    variance, cut = targets.var(0).sum(), round(len(inputs) * HELD_OUT_SHARE)
    if mesh.by_token is not None:
        _fill_table(model, mesh.by_token)
        targets = targets - mesh.by_token[tokens]
    with quick_products(inputs.device):
        fitting.fit(mesh, dense, inputs[cut:], targets[cut:])
    return float((mesh.approximate(inputs[:cut]) - targets[:cut]).square().mean(0).sum() / variance)


def _fill_table(model: Model, table: Tensor) -> None:
    """The first layer's mean output for each token. Shuffles of the vocabulary reach those the text lacks."""
    network, block = model.network, model.network.blocks[0]
    length = min(TABLE_WINDOW, network.config.context)
    shuffled = torch.cat([torch.randperm(len(table)) for _ in range(TABLE_SHUFFLES)])
    shuffled = torch.cat([shuffled, shuffled[:length]])
    starts = torch.arange(0, len(shuffled) - length, length - 1)
    totals, counts = torch.zeros_like(table, dtype=torch.float), table.new_zeros(len(table), 1)
    for batch in corpus.windows(shuffled, starts, length, model.bos).split(BATCH_TOKENS // length):
        hidden, place = network.enter(batch.to(table.device))
        with mixed_precision(table.device):
            mixed = block.mix(hidden, None, place)
        for tokens, _, outputs in _examples(block, [(mixed, place)]):
            totals.index_add_(0, tokens, outputs)
            counts.index_add_(0, tokens, counts.new_ones(len(tokens), 1))
    table.copy_(totals / counts)


def _examples(block: Block, flow: Flow) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Tokens, and the dense layer's inputs and outputs at them. First tokens are left out."""
    for hidden, place in flow:
        inputs = block.feed_forward_norm(hidden[:, 1:]).flatten(0, 1)
        with mixed_precision(hidden.device):
            outputs = block.feed_forward(inputs, place)
        yield place.tokens[:, 1:].flatten(), inputs, outputs.float()
