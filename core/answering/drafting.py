"""Has the local model write, and checks what it wrote."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass

from core.answering.alignment import Cited, align, numbered, split_reply
from core.answering.case import Case
from core.answering.hints import states
from core.answering.kinds import Kind
from core.answering.prompts import local_prompt
from core.errors import CancelToken
from core.events import Token
from core.search.lines import Line
from models.language.interface import LanguageModel, Piece, Prompt

QUOTED_LINES = 3
BRIEF_KINDS = (Kind.FACT, Kind.CHOICE, Kind.YES_NO)


@dataclass(frozen=True)
class Draft:
    cited: Cited
    written: str = ""  # The model's own words.
    logprobs: tuple[float, ...] = ()
    is_quoted: bool = False  # The answer is the evidence's words, not the model's.


def quoted(case: Case) -> Cited:
    if case.hint:
        return numbered([(case.hint.context, case.hint.lines, " ")])
    lines = case.evidence.best[:QUOTED_LINES] if case.kind is Kind.FACT else case.evidence.lines
    return numbered([(line.text, [line], "\n") for line in lines])


def write(
    model: LanguageModel, prompt: Prompt, most_sentences: int, cancel: CancelToken
) -> Generator[Token, None, list[Piece]]:
    """Stream a reply until it has enough sentences or starts to repeat itself."""
    pieces: list[Piece] = []
    text = ""
    with closing(model.stream(prompt, cancel)) as stream:
        for piece in stream:
            sentences = [sentence for sentence, _ in split_reply(text + piece.text)]
            complete = [sentence for sentence in sentences[:-1] if len(sentence) > len("Yes.")]
            if len(complete) >= most_sentences or len(set(complete)) < len(complete):
                break
            pieces.append(piece)
            text += piece.text
            yield Token(piece.text)
    return pieces


def draft(
    case: Case, model: LanguageModel, background: Callable[[Line], set[str]], cancel: CancelToken
) -> Generator[Token, None, Draft]:
    question, hint = case.results.query.focus, case.hint
    prompt = local_prompt(question, case.kind, case.evidence.lines, hint)
    pieces = yield from write(model, prompt, 1 if case.kind in BRIEF_KINDS else 40, cancel)
    written = "".join(piece.text for piece in pieces).strip()
    logprobs = tuple(piece.logprob for piece in pieces if piece.logprob is not None)
    once = "".join(sentence + ending for sentence, ending in dict(split_reply(written)).items())
    cited = align(
        once, list(dict.fromkeys([*(hint.lines if hint else ()), *case.evidence.lines])), question, background
    )
    if hint and not (cited.citations and states(written, hint.text)):
        return Draft(
            numbered([(f"{hint.text.rstrip('.')}.", hint.lines, " ")]), written, logprobs, is_quoted=True
        )
    if not cited.citations:
        # The model's words stay, marked, and the evidence follows so that the user can judge.
        doubted = [(sentence.text, None, "\n") for sentence in cited.sentences[:1]]
        lines = case.evidence.best[:QUOTED_LINES] if case.kind is not Kind.LIST else case.evidence.lines
        return Draft(
            numbered([*doubted, *((line.text, [line], "\n") for line in lines)]),
            written,
            logprobs,
            is_quoted=True,
        )
    return Draft(cited, written, logprobs)
