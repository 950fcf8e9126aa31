"""What the router sees of an answer. Each signal is scaled to about 0 to 1."""

import math
from statistics import fmean

from core.answering.case import Case
from core.answering.drafting import Draft
from core.answering.hints import states
from core.answering.kinds import Kind
from core.library import ids


def signals(case: Case, draft: Draft) -> dict[str, float]:
    results, hint, cited = case.results, case.hint, draft.cited
    reply = " ".join(sentence.text for sentence in cited.sentences if sentence.supported)
    lines = [
        line
        for line in (*case.evidence.lines, *(hint.lines if hint else ()))
        if line.source in cited.citations
    ]
    pages = [hit for hit in results.hits if any(line.passage in hit.cosines for line in lines)]

    hits = results.hits
    found = {
        "relevance": math.tanh(case.evidence.relevance / 8),
        "lead": min(hits[0].score - hits[1].score, 2) / 2 if len(hits) > 1 else 1,
        "from_best_hit": float(any(hit is hits[0] for hit in pages)),
        "question_in_quote": results.share_in(" ".join(line.stems for line in lines)),
        "question_in_passage": results.share_in(" ".join(hit.body for hit in pages)),
        "question_length": min(len(results.query.weights), 20) / 20,
        "documents_nearby": len({ids.document_of(hit.unit) for hit in hits[:4]}) / 4,
        "supported": cited.supported_share,
        "replaced": float(draft.is_quoted),
        "mean_probability": math.exp(fmean(draft.logprobs)) if draft.logprobs else 0.5,
        "least_probability": math.exp(min(draft.logprobs, default=-1)),
        "open_question": float(case.kind in (Kind.LIST, Kind.EXPLANATION, Kind.COMPARISON)),
        "settled_by_sides": float(bool(case.verdict or (hint and hint.source == "sides"))),
        "deciding_question": float(case.kind in (Kind.YES_NO, Kind.CHOICE)),
    }
    if hint and hint.source == "reader":
        found |= {
            "hinted": 1,
            "reader_agrees": sum(share for span, share in hint.candidates.items() if states(reply, span)),
            "reader_certainty": max(hint.candidates.values()),
            "reader_margin": math.tanh(hint.margin / 12),
            "hint_length": min(len(hint.text.split()), 10) / 10,
        }
    return found
