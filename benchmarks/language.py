"""What the benchmarks of the Liquid and FEM models share: their texts, and the commands that they run."""

import re
from pathlib import Path

from benchmarks import scoring
from benchmarks.product import Bench

FITTING_SHARE = 0.88
FILING_CHARACTERS = slice(10_000, 200_000)  # Past its cover and contents.
QUESTIONS = 60


def texts(bench: Bench) -> dict[str, Path]:
    """WikiText-2's articles, cut in two between articles, and a company filing as text of another kind."""
    paths = {kind: bench.work / f"{kind}.txt" for kind in ("fitting", "unseen", "filing")}
    if not paths["filing"].exists():
        whole = (bench.data / "wikitext2" / "wiki.valid.raw").read_text("utf-8")
        titles = (title.start() for title in re.finditer(r"(?m)^ = [^=].* = $", whole))
        cut = min(titles, key=lambda start: abs(start - FITTING_SHARE * len(whole)))
        filing = min(bench.load("finance").documents.glob("*10K.pdf"))
        bench.records("add", filing, "--quick", "--library", "filing")
        (record,) = bench.records("text", filing.name, "--library", "filing")
        for path, text in zip(
            paths.values(), (whole[:cut], whole[cut:], record["text"][FILING_CHARACTERS]), strict=True
        ):
            path.write_text(text, "utf-8")
    return paths


def made(bench: Bench, name: str, *command: object) -> dict:
    folder, text = bench.work / "models" / name.replace(" ", "-"), texts(bench)["fitting"]
    return bench.kept(
        folder.name, lambda: bench.records("models", *command, "--text", text, "--out", folder)[0]
    )


def measured(bench: Bench, model: str, text: Path, *options: object) -> dict:
    return bench.records("models", "measure", model, "--text", text, *options)[0]


def own_words_right(bench: Bench, model: str) -> dict:
    """Where a model's words fail the checks the reader's span is given instead, which flatters any model."""
    questions = bench.indexed("squad").answerable[:QUESTIONS]
    records = bench.batch("ask", "squad", questions, "--model", model, "--cloud", "never")
    pairs = list(zip(records, questions, strict=True))
    return {
        "right in its own words": scoring.share(
            scoring.is_right(r["draft"] or scoring.own_reply(r), q) for r, q in pairs
        ),
        "right as answered": scoring.share(scoring.is_right_record(*pair) for pair in pairs),
    }
