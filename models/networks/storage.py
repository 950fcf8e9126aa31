"""A network's folder: safetensors, a config and a tokeniser. Nothing in it is code or a pickle."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.torch
import torch
from tokenizers import Tokenizer

from models.errors import ModelError
from models.networks.config import CONFIG, TOKENIZER, WEIGHTS, Config
from models.networks.decoder import Decoder


@dataclass(frozen=True)
class Model:
    network: Decoder
    tokenizer: Tokenizer

    @property
    def bos(self) -> int:
        return self.tokenizer.encode(self.network.config.speech.bos, add_special_tokens=False).ids[0]


def write_whole(path: Path, content: bytes) -> None:
    """A kill leaves the old file or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        os.fsync(file.fileno())
    partial.replace(path)


def serialised(tensors: dict[str, torch.Tensor], notes: dict[str, str] | None = None) -> bytes:
    return safetensors.torch.save({name: tensor.contiguous() for name, tensor in tensors.items()}, notes)


def save(model: Model, folder: Path) -> None:
    weights = serialised(model.network.tensors())
    config = replace(model.network.config, digest=hashlib.sha256(weights).hexdigest()[:16])
    write_whole(folder / TOKENIZER, model.tokenizer.to_str().encode())
    write_whole(folder / WEIGHTS, weights)
    write_whole(folder / CONFIG, config.as_json().encode())  # Last, since it marks the folder as a model.


def fill(network: Decoder, tensors: dict[str, torch.Tensor]) -> None:
    """Raises KeyError or ValueError unless `tensors` has every one of the network's, in its shape."""
    for name, own in network.tensors().items():
        if own.shape != tensors[name].shape:
            raise ValueError(name)
        own.copy_(tensors[name])


def load(folder: Path, config: Config) -> Model:
    try:
        model = Model(Decoder(config), Tokenizer.from_file(str(folder / TOKENIZER)))
        fill(model.network, safetensors.torch.load_file(folder / WEIGHTS))
    except MemoryError:
        raise
    except Exception:  # The two libraries raise bare Exceptions.
        raise ModelError(f"The model in {folder} is damaged or incomplete; copy or make it again.") from None
    return model
