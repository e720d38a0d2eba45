"""ImageNet weights for a policy's ResNet, from the Hugging Face Hub or from a file."""

from contextlib import AbstractContextManager
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from mate_data.exports.lerobot_patches import backbone_weights
from mate_envs.base.errors import InputError, SetupError


def pretrained(architecture: str, source: str) -> AbstractContextManager[None]:
    """Gives pretrained weights to the backbone of a policy.

    Args:
        architecture: The backbone's name in torchvision, such as `"resnet18"`.
        source: The id of a model on the Hub, or a safetensors file.

    Returns:
        A context in which to build the policy.
    """
    weights = _read_weights(source)

    def load(network: nn.Module) -> None:
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(f"{source} does not hold the weights of a {architecture}.") from error

    return backbone_weights(architecture, load)


def _read_weights(source: str) -> dict[str, Tensor]:
    try:
        path = source if Path(source).is_file() else hf_hub_download(source, "model.safetensors")
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The backbone {source} is no file, and the Hub did not give it: {error}"
        ) from error
    # ACT's frozen batch norms have no counter.
    return {
        name: values
        for name, values in load_file(path).items()
        if not name.endswith("num_batches_tracked")
    }
