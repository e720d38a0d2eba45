"""ImageNet weights for a policy's ResNet, from the Hugging Face Hub or from a file."""

from contextlib import AbstractContextManager

from torch import nn

from mate_data.exports.lerobot.patches import backbone_weights
from mate_envs.base.errors import InputError
from mate_policies.perception.pretrained import read_weights


def pretrained(architecture: str, source: str) -> AbstractContextManager[None]:
    """Gives pretrained weights to the backbone of a policy.

    Args:
        architecture: The backbone's name in torchvision, such as `"resnet18"`.
        source: The id of a model on the Hub, or a safetensors file.

    Returns:
        A context in which to build the policy.
    """
    weights = read_weights(source)

    def load(network: nn.Module) -> None:
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(f"{source} does not hold the weights of a {architecture}.") from error

    return backbone_weights(architecture, load)
