"""Rewords the remedies that name a command, option or variable, for people who have no terminal."""

import re

MODELS = "Settings, Models"
REWORDINGS = {
    r"run:? `?citewell models get [\w./:-]*\w`?": f"download it under {MODELS}",
    r"`citewell models get \S+` tries again": f"you can download it under {MODELS}",
    r"`citewell models list`": MODELS,
    r"run `citewell doctor --repair`": "click Repair under Settings, Library care",
    r"`citewell watch`": "Settings, Folders and sites",
    r"`citewell list`": "the document list",
    r"run `citewell add` to read it": "wait until it has been read",
    r" \(CITEWELL_HOME\)": " (Help, Show the data folder)",
    r" \(CITEWELL_\w+\)|,? or (?:set )?(?:CITEWELL_\w+|HF_HOME)": "",
    r" (?:or give|with) --(?:questions|library)\b": "",
}


def reworded(message: str) -> str:
    for pattern, words in REWORDINGS.items():
        message = re.sub(pattern, words, message)
    return message
