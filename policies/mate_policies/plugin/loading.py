"""Notices when one of LeRobot's pi policies has kept its random weights.

Their loaders catch every error, print it, and return the new network.
"""

from collections import defaultdict
from pathlib import Path

import torch
from lerobot.policies import PreTrainedPolicy
from safetensors import SafetensorError, safe_open

from mate_envs.base.errors import InputError

_TYPES = ("pi0", "pi05", "pi0_fast")
_FILE = "model.safetensors"
#: A base model's loader renames some tensors, and fine-tuning may add others.
BASE_MODEL_SHARE = 0.5


def check_weights(policy: PreTrainedPolicy, source: str | Path, least_share: float = 1) -> None:
    """Refuses a policy that does not have the weights that it was loaded from.

    Args:
        policy: The policy. One of another type than pi is not checked.
        source: A folder, or the id of a model on the Hub.
        least_share: The share of its tensors that must have their names in the file.
    """
    if policy.config.type not in _TYPES:
        return
    from transformers.utils import cached_file

    names_by_tensor: dict[torch.Tensor, set[str]] = defaultdict(set)
    for name, tensor in policy.named_parameters(remove_duplicate=False):
        names_by_tensor[tensor] |= {name, name.removeprefix("model.")}
    equal = []
    try:
        path = cached_file(source, _FILE, revision=policy.config.pretrained_revision)
        with safe_open(path, "pt") as file:
            stored = set(file.keys())
            for tensor, names in names_by_tensor.items():
                if found := names & stored:
                    equal.append(torch.equal(file.get_tensor(min(found)).to(tensor), tensor))
    except (OSError, SafetensorError) as error:
        raise InputError(f"The weights of {source} cannot be read: {error}") from error
    if not all(equal) or len(equal) < least_share * len(names_by_tensor):
        raise InputError(
            f"The weights of {source} do not fit the network: "
            f"only {sum(equal)} of its {len(names_by_tensor)} tensors were loaded."
        )
