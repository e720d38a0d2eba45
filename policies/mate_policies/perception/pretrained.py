"""Reads the weights of a pretrained image network."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from mate_envs.base.errors import InputError, SetupError


def read_weights(source: str) -> dict[str, Tensor]:
    """Returns the weights of `source`: the id of a model on the Hub, or a safetensors file."""
    try:
        path = source if Path(source).is_file() else hf_hub_download(source, "model.safetensors")
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The backbone {source} is no file, and the Hub did not give it: {error}"
        ) from error
    try:
        weights = load_file(path)
    except SafetensorError as error:
        raise InputError(f"The backbone {source} is no safetensors file: {error}") from error
    # ACT's frozen batch norms have no counter.
    return {
        name: values for name, values in weights.items() if not name.endswith("num_batches_tracked")
    }
