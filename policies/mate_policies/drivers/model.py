"""A LeRobot policy with its processors, from observation to actions."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.policies import make_pre_post_processors
from lerobot.policies.factory import get_policy_class
from lerobot.processor.relative_action_processor import bind_relative_anchor
from lerobot.utils.device_utils import auto_select_torch_device
from lerobot.utils.import_utils import register_third_party_plugins

import mate_policies.plugin.compact  # noqa: F401
from mate_data.exports.lerobot_depth import DEPTH_LIMIT_MM
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError

_MEMORY = ("_queues", "_action_queue", "temporal_ensembler")
#: A network below this size runs on one CPU thread. That is as fast, and the same however many workers there are.
_SMALL_BYTES = 50e6
#: What turns off the download of weights that the checkpoint would replace anyway.
_DOWNLOADS = {"pretrained_backbone_weights": None, "load_vlm_weights": False}


def _tensor(values: Array) -> torch.Tensor:
    """As LeRobot's reader gives it, in a batch of one."""
    tensor = torch.tensor(values)[None]
    if values.ndim < 3:
        return tensor
    image = tensor.permute(0, 3, 1, 2).float()
    return image / 255 if values.dtype == np.uint8 else (1000 * image).clamp(max=DEPTH_LIMIT_MM)


class Model:
    def __init__(self, folder: Path, n_action_steps: int | None) -> None:
        register_third_party_plugins()
        self._small = (
            sum(file.stat().st_size for file in folder.glob("*.safetensors")) < _SMALL_BYTES
        )
        device = "cpu" if self._small else auto_select_torch_device().type
        overrides = [
            f"--device={device}",
            "--trust_remote_code=false",
            *([f"--n_action_steps={n_action_steps}"] if n_action_steps else []),
        ]
        try:
            config = PreTrainedConfig.from_pretrained(folder, cli_overrides=overrides)
            if config.use_peft:
                raise ValueError("merge its PEFT adapter first, or serve it at a URL")
            for name in _DOWNLOADS.keys() & vars(config):
                setattr(config, name, _DOWNLOADS[name])
            policy = get_policy_class(config.type).from_pretrained(
                folder, config=config, strict=True
            )
            self._policy = (
                policy.float() if device == "cpu" else policy
            )  # most CPUs are slow at bfloat16
            self._before, self._after = make_pre_post_processors(
                config, folder, preprocessor_overrides={"device_processor": {"device": device}}
            )
        except Exception as error:  # each of LeRobot's libraries has errors of its own
            cause = error.__cause__ or error
            raise InputError(
                f"LeRobot cannot load the checkpoint {folder}: {str(cause).strip():.400}"
            ) from error
        bind_relative_anchor(self._policy, self._before)
        has_memory = any(
            getattr(config, f"use_{kind}_memory", False) for kind in ("visual", "proprioceptive")
        )
        #: A policy that looks back must be shown every step.
        self._looks_back = config.n_obs_steps > 1 or has_memory

    def reset(self) -> None:
        for part in (self._policy, self._before, self._after):
            part.reset()

    def predict(self, observation: dict[str, Array], instruction: str, seed: int) -> Array:
        """The actions that the policy would execute before it looks again."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1 if self._small else threads)
        try:
            with torch.inference_mode(), torch.random.fork_rng(devices=[]):
                torch.manual_seed(seed)
                batch = self._before(
                    {key: _tensor(each) for key, each in observation.items()}
                    | {"task": [instruction]}
                )
                actions = [self._policy.select_action(dict(batch))]
                while not self._looks_back and self._policy.count_queued_actions():
                    actions.append(self._policy.select_action(dict(batch)))
                return self._after(torch.stack(actions, 1))[0].float().numpy()
        finally:
            torch.set_num_threads(threads)

    def get_state(self) -> dict[str, Any]:
        return copy.deepcopy(
            {name: getattr(self._policy, name) for name in _MEMORY if hasattr(self._policy, name)}
        )

    def set_state(self, state: dict[str, Any]) -> None:
        for name, value in copy.deepcopy(state).items():
            setattr(self._policy, name, value)
