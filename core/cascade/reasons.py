"""Says in words why an answer is trusted or doubted."""

from core.answering.case import Case
from core.answering.drafting import Draft


def reason_for(case: Case, draft: Draft, signals: dict[str, float], doubtful: bool) -> str:
    if case.is_from_cells:
        return f"{'The figure was computed' if case.worked else 'The answer was read'} from the cited table."
    replaced = (
        " The model's own wording was not supported, so the source's words are given." * draft.is_quoted
    )
    if not doubtful:
        return f"The evidence matches the question and supports the answer.{replaced}"
    doubts = {
        "the passages match the question only loosely": signals["relevance"] < 0.2,
        "the quote covers only part of the question": signals["question_in_quote"] < 0.5,
        "the passages allow more than one answer": signals.get("reader_agrees", 1) < 0.6,
        "the passage may not state the answer": signals.get("reader_margin", 1) < 0.1,
        "some of it is not supported by the evidence": signals["supported"] < 1,
        "small models are often wrong on questions of this kind": not case.hint,
    }
    named = [doubt for doubt, holds in doubts.items() if holds][:2]
    why = " and ".join(named) or "it is less certain than the dial asks for"
    return f"The local answer is doubtful: {why}.{replaced}"
