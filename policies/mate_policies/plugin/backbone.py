"""ImageNet weights for a policy's ResNet from the Hugging Face Hub, where everything else comes from too."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from mate_envs.base.errors import InputError, SetupError


def _weights(source: str) -> dict[str, Any]:
    try:
        path = source if Path(source).is_file() else hf_hub_download(source, "model.safetensors")
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The backbone {source} is no file, and the Hub did not give it: {error}"
        ) from error
    return {
        name: values
        for name, values in load_file(path).items()
        if not name.endswith("num_batches_tracked")
    }


@contextlib.contextmanager
def pretrained(architecture: str, source: str) -> Iterator[None]:
    """Meanwhile, torchvision builds that architecture with these weights."""
    build, weights = getattr(torchvision.models, architecture), _weights(source)

    def loaded(**options: Any) -> Any:
        network = build(**options | {"weights": None})
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(f"{source} does not hold the weights of a {architecture}.") from error
        return network

    setattr(torchvision.models, architecture, loaded)
    try:
        yield
    finally:
        setattr(torchvision.models, architecture, build)
