import re
import threading

from models.language.interface import ModelInfo, Piece


class ScriptedModel:
    """Says `reply`, or what that function makes of the prompt. Clear `gate` to hold it after one word."""

    def __init__(self):
        self.reply = ""
        self.prompts = []
        self.gate = threading.Event()
        self.gate.set()

    def load(self, cancel):
        return ModelInfo("scripted", "scripted", 4096)

    def warm(self, prefix, cancel):
        pass

    def stream(self, prompt, cancel):
        self.prompts.append(prompt)
        for word in re.findall(r"\s*\S+", self.reply(prompt) if callable(self.reply) else self.reply):
            yield Piece(word, -0.1)
            while not self.gate.wait(0.01):
                cancel.check()

    def close(self):
        pass
