"""Keeps a reply's visible text: no thinking, no leading space and nothing past its end."""

from models.language.interface import Piece

THOUGHT_OPENS = "<think>"
THOUGHT_CLOSES = "</think>"


class ReplyFilter:
    """Takes pieces as they are made, and holds back those that may be the start of a tag or of `stop`."""

    def __init__(self, stop: str = "", strip_start: bool = True) -> None:
        self.thinking = False
        self.ended = False
        self._stop = stop
        self._strip_start = strip_start
        self._begun = False
        self._held = Piece("")

    def add(self, piece: Piece) -> Piece | None:
        held, self._held = self._held, Piece("")
        text = held.text + piece.text
        logprob = None if piece.logprob is None else piece.logprob + (held.logprob or 0.0)

        # Only a reply's start can be a thought; later, the tag is something the model is quoting.
        if not self._begun and not self.thinking and text.lstrip().startswith(THOUGHT_OPENS):
            self.thinking = self._strip_start = True
        if self.thinking:
            _, closed, rest = text.partition(THOUGHT_CLOSES)
            if not closed:
                self._held = Piece(text[-len(THOUGHT_CLOSES) :])
                return None
            self.thinking, text, logprob = False, rest, piece.logprob

        if self._stop and self._stop in text:
            self.ended, text = True, text.partition(self._stop)[0].rstrip()
        elif self._may_be_unfinished(text):
            self._held = Piece(text, logprob if text.strip() or self._begun else None)
            return None
        return self._show(Piece(text, logprob))

    def finish(self) -> Piece | None:
        return None if self.thinking else self._show(Piece(self._held.text.rstrip(), self._held.logprob))

    def _may_be_unfinished(self, text: str) -> bool:
        if not self._begun and THOUGHT_OPENS.startswith(text.lstrip()):
            return True
        return any(text.endswith(self._stop[:length]) for length in range(1, len(self._stop)))

    def _show(self, piece: Piece) -> Piece | None:
        if not self._begun and self._strip_start:
            piece = Piece(piece.text.lstrip(), piece.logprob)
        self._begun = self._begun or bool(piece.text)
        return piece if piece.text else None
