"""How results are scored against a set's gold labels."""

import re
import string
from collections.abc import Iterable, Sequence
from statistics import fmean

PASSAGES = 8
CHARACTERS = 4000
REPLY_WORDS = 60
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}‘’“”–—，。、]")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_MARK = re.compile(r"\[(?:\d+|unsupported)\]")


def normalised(text: str) -> str:
    words = _PUNCTUATION.sub(" ", text.lower()).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def holds_answer(text: str, answers: Sequence[str]) -> bool:
    def within(answer: str) -> bool:
        if re.search("[\u3400-\u9fff]", text):  # Written without spaces.
            return answer.replace(" ", "") in normalised(text).replace(" ", "")
        return f" {answer} " in f" {normalised(text)} "

    return any(within(answer) for answer in map(normalised, answers) if answer)


def is_right(reply: str, question: dict) -> bool:
    return holds_answer(" ".join(_MARK.sub("", reply).split()[:REPLY_WORDS]), question["answers"])


def within_budget(passages: list[dict]) -> list[dict]:
    kept, left = [], CHARACTERS
    for passage in passages[:PASSAGES]:
        if left > 0:
            kept.append(passage | {"text": passage["text"][:left]})
        left -= len(passage["text"])
    return kept


def evidence_found(passages: list[dict], question: dict) -> bool:
    """A gold page where there are pages, else all gold documents, or a gold answer in the one."""
    passages, gold = within_budget(passages), question["evidence"]
    if gold[0]["page"]:
        return any((p["document"], p["page"]) == (g["doc"], g["page"]) for p in passages for g in gold)
    if len(gold) > 1:
        return {g["doc"] for g in gold} <= {p["document"] for p in passages}
    return any(
        p["document"] == gold[0]["doc"] and holds_answer(p["text"], question["answers"]) for p in passages
    )


def numbers(text: str) -> list[float]:
    return [float(number.replace(",", "")) for number in _NUMBER.findall(text)]


def auroc(scores: Sequence[float], right: Sequence[bool]) -> float:
    good = [score for score, is_good in zip(scores, right, strict=True) if is_good]
    bad = [score for score, is_good in zip(scores, right, strict=True) if not is_good]
    return fmean((g > b) + 0.5 * (g == b) for g in good for b in bad)


def own_reply(record: dict) -> str:
    """The short reply alone. Quoted evidence holds the answer far more often, and must not count."""
    reply = _MARK.split(record["answer"])[0].strip()
    is_quote = any(reply == " ".join(citation["quote"].split()) for citation in record["citations"])
    return "" if not record["found"] or (is_quote and record["draft"]) else reply


def is_right_record(record: dict, question: dict) -> bool:
    return is_right(own_reply(record), question)


def share(flags: Iterable[bool]) -> float:
    return round(fmean(flags), 3)
