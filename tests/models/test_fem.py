import copy
import json
from dataclasses import replace

import pytest
import torch

from models.errors import ModelError
from models.fem import nodes
from models.fem.conversion import convert
from models.fem.elements import Mesh
from models.networks import corpus, storage
from models.networks.config import AttentionMesh, read_config
from models.networks.decoder import Decoder
from models.networks.imported import take_over
from models.networks.plans import ELEMENTS, Recipe
from tests.support.networks import in_parts, story, write_dense

QUICK = Recipe(nodes=16, fit_tokens=4096, distil_tokens=0, vocabulary="dense")


@pytest.fixture(scope="module", params=["gpt2", "llama"])
def source(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return write_dense(folder, request.param), take_over(folder), folder


@pytest.fixture
def dense(source):
    return source[1]


@pytest.fixture
def unseen(dense):
    return corpus.windows(
        corpus.tokenise(dense.tokenizer, story(100, seed=1), 0), torch.tensor([0]), 400, dense.bos
    )


def converted(dense, **changes):
    model = copy.deepcopy(dense)
    *_, errors = convert(model, story(), replace(QUICK, **changes))
    return model, errors


@torch.no_grad()
def divergence(dense, model, tokens):
    wanted, given = (each.network(tokens)[0].log_softmax(-1) for each in (dense, model))
    return float(torch.nn.functional.kl_div(given, wanted, log_target=True, reduction="batchmean"))


@torch.no_grad()
def test_the_dense_network_equals_transformers(source, dense, unseen):
    logits, _ = in_parts(dense.network, unseen, [200, 1, 1, 70])
    torch.testing.assert_close(
        logits.log_softmax(-1), source[0](unseen).logits.log_softmax(-1), atol=1e-4, rtol=0
    )


def test_richer_elements_miss_less(dense):
    errors = {name: converted(dense, element=name, layers=(1,))[1][1] for name in ELEMENTS}
    assert errors["shared"] < errors["diagonal"] < 1 and errors["best"] < 1
    assert max(errors["low-rank"], errors["neurons"]) < errors["shared"]
    assert errors["interpolated"] < 1.05 * errors["shared"]


@pytest.mark.parametrize("element", ["low-rank", "interpolated"])
@torch.no_grad()
def test_a_mesh_runs_as_it_was_distilled(dense, element):
    mesh, hidden = (
        converted(dense, element=element, layers=(1,))[0].network.blocks[1].feed_forward,
        torch.randn(9, 32),
    )
    torch.testing.assert_close(mesh.eval().approximate(hidden), mesh.train().approximate(hidden))


def test_distillation_brings_the_logits_nearer(dense, unseen):
    fitted, distilled = (converted(dense, distil_tokens=count)[0] for count in (0, 30_000))
    assert divergence(dense, distilled, unseen) < divergence(dense, fitted, unseen)


def test_an_error_budget_leaves_the_worst_layers_dense(dense):
    _, errors = converted(dense)
    model, budgeted = converted(dense, error_budget=errors[0] * 0.99)
    meshed = [
        layer for layer, block in enumerate(model.network.blocks) if isinstance(block.feed_forward, Mesh)
    ]
    assert 0 not in meshed and meshed == list(model.network.config.meshes)
    assert meshed == [layer for layer, error in budgeted.items() if error <= errors[0] * 0.99]


def test_refinement_puts_nodes_where_the_error_is():
    points = torch.linspace(-50, 50, 2000)[:, None]
    placed = nodes.refine(points, points.clamp(min=0), 32)
    assert (placed > 0).sum() > 2 * (placed < 0).sum()


def test_a_saved_model_gives_the_same_logits_token_by_token(dense, unseen, tmp_path):
    model, _ = converted(dense, vocabulary="mesh", attention="mesh")
    storage.save(model, tmp_path)
    loaded = storage.load(tmp_path, read_config(tmp_path)).network
    with torch.no_grad():
        at_once, (stepwise, _) = model.network(unseen), in_parts(loaded, unseen, [280, *[1] * 60])
    assert at_once.isfinite().all() and loaded.config.family == "fem"
    assert torch.isclose(stepwise, at_once, atol=1e-3).all(-1).float().mean() > 0.98  # A near tie may flip.


def test_unscored_tokens_share_their_regions_probability(dense, unseen):
    model, _ = converted(dense, layers=(), vocabulary="mesh")
    head = model.network.vocabulary
    shares = nodes.sums(head.log_share.exp(), head.region_of, head.estimate.out_features)[head.region_of]
    torch.testing.assert_close(shares, torch.ones_like(shares))
    with torch.no_grad():
        is_exact = torch.isclose(model.network(unseen), dense.network(unseen), atol=1e-4)[0]
    assert is_exact.gather(1, unseen.T).all() and not is_exact.all(-1).any()
    assert divergence(dense, model, unseen) < 0.2


@torch.no_grad()
def test_mesh_attention_is_exact_within_its_window_and_bounded_beyond(dense, unseen):
    mesh = AttentionMesh(window=8, nodes=4, slots=2, neighbours=2)
    network = Decoder(replace(dense.network.config, attention_mesh=mesh))
    network.load_state_dict(dense.network.state_dict(), strict=False)
    for block in network.blocks:
        block.mixer.nodes.normal_()
    torch.testing.assert_close(network(unseen[:, :9]), dense.network(unseen[:, :9]))
    logits, state = in_parts(network, unseen, [100, *[1] * 80])
    torch.testing.assert_close(logits, network(unseen), atol=1e-4, rtol=0)
    assert state.memory(0)["keys"].shape[2] == 1 + 8 + 4 * 2


def test_what_cannot_be_converted_is_refused_by_name(source, dense, tmp_path):
    with pytest.raises(ModelError, match="numbered 0 to 2"):
        converted(dense, layers=(3,))
    with pytest.raises(ModelError, match="give a longer one"):
        list(convert(dense, "Too short.", QUICK))
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "llama", "rope_scaling": {"type": "yarn"}})
    )
    with pytest.raises(ModelError, match="rotary positions are scaled"):
        take_over(tmp_path)
