"""GPT-2 and SmolLM2-135M on meshes: perplexity, speed and right answers.

python -m benchmarks.fem DATA_FOLDER WORK_FOLDER [--only PART...]

Converted models are kept in the work folder, so a part that is run again only measures.
"""

import time
from statistics import median

from benchmarks import charts
from benchmarks.language import made, measured, own_words_right, texts
from benchmarks.product import Bench, main
from models.cancel import CancelToken
from models.language import loading
from models.language.runner import open_backend
from models.networks.plans import ELEMENTS

GPT2 = "openai-community/gpt2"
SMOL = "smollm2-135m-torch"
BRIEFLY = ("--fit-tokens", 16_384, "--distil-tokens", 32_768)
VARIANTS = {
    **{name: ("--element", name, "--vocabulary", "dense", *BRIEFLY) for name in ELEMENTS},
    "vocabulary mesh alone": ("--layers", "none", *BRIEFLY),
    "mesh attention alone": ("--layers", "none", "--vocabulary", "dense", "--attention", "mesh", *BRIEFLY),
}
SMOL_VARIANTS = {
    "all layers": ("--fit-tokens", 16_384, "--distil-tokens", 65_536),
    "a third of the layers": ("--layers", "4-13", "--vocabulary", "dense", *BRIEFLY),
}
FEWER_TOKENS = ("--tokens", 8160)


def converted(bench: Bench, source: str, name: str, *options: object) -> dict:
    return made(bench, f"{source.rpartition('/')[2]} {name}", "convert", source, *options)


def conversion(bench: Bench) -> dict:
    return converted(bench, GPT2, "default")


def conversions(bench: Bench) -> dict:
    return {name: converted(bench, GPT2, name, *options)["seconds"] for name, options in VARIANTS.items()}


def _models(bench: Bench) -> dict[str, str]:
    variants = {name: converted(bench, GPT2, name, *options)["model"] for name, options in VARIANTS.items()}
    return {"dense": GPT2, **variants, "default": conversion(bench)["model"]}


def headline(bench: Bench) -> dict:
    """On all of the unseen articles."""
    models = {"dense": GPT2, "default": conversion(bench)["model"]}
    unseen = texts(bench)["unseen"]
    return {name: measured(bench, model, unseen, "--tokens", 10**6) for name, model in models.items()}


def decoding(bench: Bench) -> dict:
    """Tokens a second, as `measure` times them, but in short turns: the memory's bandwidth drifts."""
    backends = {name: open_backend(loading.resolve(model)[1]) for name, model in _models(bench).items()}
    cancel, seconds = CancelToken(), {name: [] for name in backends}
    tokens = backends["dense"].encode("<|endoftext|>" + texts(bench)["unseen"].read_text("utf-8")[:4000])
    for _ in range(3):
        for backend in backends.values():
            backend.restore(None)
            backend.evaluate(tokens[:192], cancel)
        for start in range(192, 256, 8):
            for name, backend in backends.items():
                for token in tokens[start : start + 8]:
                    started = time.perf_counter()
                    backend.evaluate([token], cancel)
                    seconds[name].append(time.perf_counter() - started)
    return {name: round(1 / median(steps), 1) for name, steps in seconds.items()}


def variants(bench: Bench) -> dict:
    def perplexities() -> dict:
        return {
            name: {
                kind: measured(bench, model, texts(bench)[kind], *FEWER_TOKENS)["perplexity"]
                for kind in ("unseen", "filing")
            }
            for name, model in _models(bench).items()
        }

    result, speeds = bench.kept("fem-perplexities", perplexities), decoding(bench)
    return result | {"speeds": speeds, "chart": str(charts.meshes(result, speeds, bench.work / "fem.png"))}


def long_windows(bench: Bench) -> dict:
    models, unseen = _models(bench), texts(bench)["unseen"]
    return {
        name: measured(bench, models[name], unseen, *FEWER_TOKENS, "--window", 1024)
        for name in ("dense", "mesh attention alone", "default")
    }


def smol_conversions(bench: Bench) -> dict:
    variants = {"dense": ("--layers", "none", "--vocabulary", "dense"), **SMOL_VARIANTS}
    return {name: converted(bench, SMOL, name, *options) for name, options in variants.items()}


def smol(bench: Bench) -> dict:
    return {
        name: measured(bench, record["model"], texts(bench)["unseen"], *FEWER_TOKENS)
        | own_words_right(bench, record["model"])
        for name, record in smol_conversions(bench).items()
    }


if __name__ == "__main__":
    main(
        __doc__, [conversion, headline, decoding, conversions, variants, long_windows, smol_conversions, smol]
    )
