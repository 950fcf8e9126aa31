"""The Liquid model beside a transformer of equal size and training.

python -m benchmarks.liquid DATA_FOLDER WORK_FOLDER [--only PART...]
"""

import time
from pathlib import Path
from statistics import median

import torch
from torch.nn import functional

from benchmarks import charts, scoring
from benchmarks.language import made, measured, own_words_right, texts
from benchmarks.product import Bench, main
from models.cancel import CancelToken
from models.language.network_backend import NetworkBackend
from models.liquid import scan, training
from models.liquid.operator import SLOTS
from models.networks.compute import best_device, mixed_precision
from models.networks.decoder import State
from models.networks.plans import HEAD_WIDTH, Course
from tests.support import liquid_reference

ARCHS = ("liquid", "transformer")
LENGTHS = (1_000, 3_000, 10_000, 30_000, 100_000)
KEYS, PAIRS = 32, 8  # Tokens are the keys, then as many values, then as many fillers.
ASKED = 8
RECALL_STEPS = 1600
TRAINED_DISTANCE = 64
DISTANCES = (0, 16, 32, 64, 128, 256, 512, 1024, 2048)


def trained(bench: Bench) -> dict:
    return {arch: made(bench, arch, "train", "--arch", arch) for arch in ARCHS}


def perplexity(bench: Bench) -> dict:
    cases = {"unseen": ("unseen", 256), "filing": ("filing", 256), "unseen, long windows": ("unseen", 4096)}
    return {
        arch: {
            name: measured(bench, record["model"], texts(bench)[kind], "--tokens", 40_000, "--window", window)
            for name, (kind, window) in cases.items()
        }
        for arch, record in trained(bench).items()
    }


def answers(bench: Bench) -> dict:
    return own_words_right(bench, trained(bench)["liquid"]["model"])


def _seconds(work, repeats: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return median(once() for _ in range(repeats))


def scanning(bench: Bench) -> dict:
    """At the shapes of a training batch and of a prompt, in float32."""
    best_device()
    result, heads = {}, Course().width // HEAD_WIDTH
    for name, shape in {"training": (training.BATCH, training.WINDOW), "prefill": (1, 512)}.items():
        inputs = liquid_reference.inputs(*shape, heads, HEAD_WIDTH, SLOTS, decay=0.2)
        inputs = [each.requires_grad_(name == "training") for each in inputs]

        def run(advance, inputs=inputs) -> None:
            outputs, _ = advance(*inputs)
            if outputs.requires_grad:
                outputs.sum().backward()

        loop, chunked = (_seconds(lambda f=f: run(f), 7) for f in (liquid_reference.loop, scan.scan))
        result[name] = {
            "loop ms": round(1e3 * loop, 2),
            "scan ms": round(1e3 * chunked, 2),
            "times": round(loop / chunked, 1),
        }
    return result


def flatness(bench: Bench) -> dict:
    """The Liquid model reads every token. The transformer would take minutes, and its time does not depend
    on what its cache holds, so that of the first 1,000 tokens is repeated."""
    result, cancel = {}, CancelToken()
    for arch, record in trained(bench).items():
        backend = NetworkBackend(Path(record["model"]))
        tokens = backend.encode(backend.description.bos + texts(bench)["fitting"].read_text("utf-8"))
        result[arch] = {}
        for length in LENGTHS:
            backend.restore(None)
            backend.evaluate(tokens[: length if arch == "liquid" else LENGTHS[0]], cancel)
            if arch == "transformer":
                state = State.parse(backend.snapshot(), torch.device("cpu"))
                for memory in state.memories.values():
                    memory |= {
                        n: t[:, :, : LENGTHS[0]].repeat(1, 1, length // LENGTHS[0], 1)
                        for n, t in memory.items()
                    }
                backend.restore(State(length, state.memories).dump())
            seconds = _seconds(lambda backend=backend: backend.evaluate([1], cancel), 40)
            result[arch][length] = {
                "ms": round(1e3 * seconds, 3),
                "MB": round(backend.state_bytes() / 1e6, 3),
            }
    return result | {"chart": str(charts.flatness(result, bench.work / "flatness.png"))}


def _recall_task(rows: int, pairs: int, distance: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Keys with their values, `distance` fillers, and some of the pairs again; and the values of those."""
    keys = torch.rand(rows, KEYS).argsort(1)[:, :pairs]
    given = torch.stack([keys, KEYS + torch.randint(KEYS, (rows, pairs))], 2)
    again = given.take_along_dim(torch.randint(pairs, (rows, ASKED, 1)), 1)
    fillers = 2 * KEYS + torch.randint(KEYS, (rows, distance))
    return torch.cat([given.flatten(1), fillers, again.flatten(1)], 1), again[..., 1]


def _recalled(network, tokens: torch.Tensor) -> torch.Tensor:
    with mixed_precision(network.device):
        return network(tokens)[:, -2 * ASKED :: 2].float()


def _show_previous_token(network) -> None:
    """The Liquid model's featurizer sees it. A small transformer is very slow to learn to look for it."""
    embed, network.previous = network.vocabulary.embed, torch.nn.Embedding(3 * KEYS, network.config.width)
    torch.nn.init.normal_(network.previous.weight, std=0.1)
    network.vocabulary.embed = lambda tokens: (
        embed(tokens) + network.previous(functional.pad(tokens, (1, -1)))
    )


def _recall_by_distance(arch: str) -> list[float]:
    network = training.build(Course(arch, width=64, depth=2), 3 * KEYS, spread=0.1)
    if arch == "transformer":
        _show_previous_token(network)
    optimiser = training.optimiser_for(network, RECALL_STEPS)
    for step in range(RECALL_STEPS):
        # Recall is first learnt with few pairs and no gap.
        pairs = min(PAIRS, 2 + 20 * step // RECALL_STEPS)
        longest = round(TRAINED_DISTANCE * min(1, max(0, 4 * step / RECALL_STEPS - 2)))
        tokens, values = _recall_task(32, pairs, 8 * int(torch.randint(longest // 8 + 1, ())))
        optimiser.descend(functional.cross_entropy(_recalled(network, tokens).mT, values), step)

    @torch.no_grad()
    def share(distance: int) -> float:
        """Of the first key asked: a later one may have just been seen."""
        tasks = [_recall_task(32, PAIRS, distance) for _ in range(8)]
        return scoring.share(
            torch.cat([(_recalled(network, t).argmax(-1) == v)[:, 0] for t, v in tasks]).tolist()
        )

    return list(map(share, DISTANCES))


def recall(bench: Bench) -> dict:
    best_device()
    result = {
        arch: bench.kept(f"recall-{arch}", lambda arch=arch: _recall_by_distance(arch)) for arch in ARCHS
    }
    chart = charts.recall(DISTANCES, result, TRAINED_DISTANCE, bench.work / "recall.png")
    return {"distances": DISTANCES, **result, "chart": str(chart)}


if __name__ == "__main__":
    main(__doc__, [trained, perplexity, answers, scanning, flatness, recall])
