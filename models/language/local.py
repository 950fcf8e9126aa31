"""A local language model, as the rest of Citewell sees it: a handle on the process that runs it."""

from collections.abc import Generator
from pathlib import Path

from models.cancel import CancelToken
from models.host import Hosted
from models.language.interface import ModelInfo, Piece, Prompt, Turn


class LocalModel:
    def __init__(self, name: str, path: Path) -> None:
        """Start loading the GGUF file or safetensors folder at `path`."""
        self._hosted = Hosted("The language model", "models.language.runner:open_runner", name, path)
        self._info: ModelInfo | None = None
        self._hosted.start()

    def load(self, cancel: CancelToken) -> ModelInfo:
        if not self._info:
            self._info = self._hosted.call("info", cancel=cancel)
        return self._info

    def warm(self, prefix: tuple[Turn, ...], cancel: CancelToken) -> None:
        list(self._hosted.stream("warm", prefix, cancel=cancel))

    def stream(self, prompt: Prompt, cancel: CancelToken) -> Generator[Piece, None, None]:
        return self._hosted.stream("stream", prompt, cancel=cancel)

    def close(self) -> None:
        self._hosted.close()
