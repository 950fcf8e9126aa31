"""No message that can reach the window sends its reader to a terminal."""

import ast
import re
from pathlib import Path

import pytest

from ui.remedies import reworded

ROOT = Path(__file__).parents[2]
NOT_IN_THE_WINDOW = ("training.py", "measuring.py")
TERMINAL = re.compile(r"citewell [a-z-]|(?<![\w-])--[a-z]{2}|CITEWELL_|\bset [A-Z]+_[A-Z]")


def sentences(path):
    """Each string that is put to use and has words in it. A placeholder reads as X."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    unused = {node.value for node in nodes if isinstance(node, ast.Expr)}
    unused |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in set(nodes) - unused:
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
            yield node.value


def test_every_remedy_in_the_source_is_reworded():
    paths = [path for folder in ("core", "models") for path in (ROOT / folder).rglob("*.py")]
    paths = [path for path in paths if path.name not in NOT_IN_THE_WINDOW]
    named = [text for path in paths for text in sentences(path) if TERMINAL.search(text)]
    assert named
    assert [text for text in named if TERMINAL.search(reworded(text))] == []


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        (
            "It is not downloaded; run: citewell models get lfm2.5-1.2b",
            "It is not downloaded; download it under Settings, Models",
        ),
        (
            "It is missing; run `citewell models get minilm`.",
            "It is missing; download it under Settings, Models.",
        ),
        (
            "No keyring can hold it; unlock it, or set CITEWELL_CLOUD_KEY.",
            "No keyring can hold it; unlock it.",
        ),
        ("The address (CITEWELL_CLOUD_URL) is wrong.", "The address is wrong."),
    ],
)
def test_a_reworded_remedy_is_a_sentence(message, wanted):
    assert reworded(message) == wanted
