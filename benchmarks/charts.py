"""The charts of the docs."""

from pathlib import Path

from matplotlib.figure import Figure

OURS, THEIRS = "#1f6fb2", "#a9b0b8"


def _tidy(axes, title: str) -> None:
    axes.set_title(title, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)


def headline(ingestion: dict, first_word: dict, evidence: dict, path: Path) -> Path:
    figure = Figure((11, 2.9), layout="constrained")
    adding, waiting, missing = figure.subplots(1, 3, width_ratios=(3, 2, 4))
    seconds = [ingestion[name]["seconds"] for name in ("baseline", "full", "quick")]
    adding.bar_label(
        adding.bar(["Baseline", "Indexed", "Searchable"], seconds, color=[THEIRS, OURS, OURS]), fmt="%.0f"
    )
    _tidy(adding, f"Seconds to add {ingestion['pages']:,} pages")
    waits = [first_word[name]["first token"] for name in ("baseline", "citewell")]
    waiting.bar_label(waiting.bar(["Baseline", "Citewell"], waits, color=[THEIRS, OURS]))
    _tidy(waiting, "Seconds to the first word")
    for shift, name, colour in ((-0.2, "baseline", THEIRS), (0.2, "citewell", OURS)):
        missed = [100 * (1 - result[name]) for result in evidence.values()]
        places = [place + shift for place in range(len(evidence))]
        missing.bar_label(missing.bar(places, missed, 0.4, color=colour, label=name.capitalize()), fmt="%.0f")
    missing.set_xticks(range(len(evidence)), list(evidence))
    missing.legend(frameon=False, loc="upper left")
    _tidy(missing, "Evidence missed, % of questions")
    figure.savefig(path, dpi=110)
    return path


def escalation(routed: list[float], random: list[float], path: Path) -> Path:
    """Each list has the share right with 0, 1, 2... questions escalated."""
    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    shares = [100 * count / (len(routed) - 1) for count in range(len(routed))]
    axes.plot(shares, routed, color=OURS, label="Least confident first")
    axes.plot(shares, random, color=THEIRS, linestyle="--", label="At random")
    axes.set(xlabel="% of questions escalated", ylabel="Share right")
    axes.legend(frameon=False)
    _tidy(axes, "SmolLM2-360M, escalating to SmolLM2-1.7B")
    figure.savefig(path, dpi=110)
    return path
