from dataclasses import replace

import pytest
import torch

from models.errors import ModelError
from models.liquid import scan, training
from models.liquid.operator import discretise
from models.networks.config import WEIGHTS
from models.networks.plans import Course, Working
from tests.support import liquid_reference
from tests.support.networks import in_parts, story

TINY = Course(width=32, depth=2, vocabulary_size=300, steps=12)


@pytest.mark.parametrize("decay", [0.01, 1, 500])
@pytest.mark.parametrize("time", [1, 31, 32, 33, 200])
def test_the_scan_and_its_gradients_equal_the_plain_loop(time, decay):
    inputs = [each.requires_grad_() for each in liquid_reference.inputs(2, time, 3, 4, 5, decay)]
    results = []
    for advance in (scan.step if time == 1 else scan.scan, liquid_reference.loop):
        outputs, state = advance(*inputs)
        results.append([outputs, state, *torch.autograd.grad(outputs.sum() + state.sum(), inputs)])
    torch.testing.assert_close(*results, atol=2e-3, rtol=2e-3)


def test_a_step_is_the_exact_solution_of_the_equation():
    rate, step, drive, start = torch.tensor([0.01, 1.0, 9.0]).double(), 0.7, 2.0, 5.0
    state = torch.full([3], start).double()
    for _ in range(5000):
        state += step / 5000 * (-rate * state + drive)
    log_decay, weight = discretise(rate, torch.tensor(step))
    torch.testing.assert_close(log_decay.exp() * start + weight * drive, state, atol=1e-3, rtol=0)


@torch.no_grad()
def test_reading_in_parts_equals_reading_at_once_in_a_state_of_fixed_size():
    network, tokens = training.build(TINY, 50), torch.randint(50, (1, 700))
    logits, state = in_parts(network, tokens, [1, 1, 40, 1, 300])
    torch.testing.assert_close(logits, network(tokens), atol=1e-4, rtol=1e-4)
    assert len(state.dump()) == len(in_parts(network, tokens[:, :2], [1])[1].dump())


def test_a_depth_group_shares_its_operator_and_not_its_modulation():
    first, second, third = (block.mixer for block in training.build(replace(TINY, depth=3), 50).blocks)
    assert first.operator is second.operator and first.operator is not third.operator
    assert first.scale is not second.scale


def test_the_transformer_is_of_equal_size():
    liquid, transformer = (training.build(Course(arch), 4096) for arch in ("liquid", "transformer"))
    assert training.weight_count(transformer) == pytest.approx(training.weight_count(liquid), rel=0.001)


def test_a_stopped_run_resumes_to_the_same_model(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_STEPS", 5)
    whole, broken, text = tmp_path / "whole", tmp_path / "broken", story()
    whole.mkdir(), broken.mkdir()
    *_, losses = training.train(text, TINY, whole, "")
    assert losses.training[-1] < losses.training[0] - 0.5 and (whole / "loss.png").exists()

    assert Working("Training", 8, 12) in training.train(text, TINY, broken, "")  # Stops there.
    with pytest.raises(ModelError, match="other text or options"):
        list(training.train(text + " More.", TINY, broken, ""))
    _, first, *_ = training.train(text, TINY, broken, "")
    assert first == Working("Training", 5, 12)
    assert (broken / WEIGHTS).read_bytes() == (whole / WEIGHTS).read_bytes()
