"""A LeRobot policy with its processors, from observation to actions."""

import contextlib
import copy
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.policies import make_pre_post_processors
from lerobot.policies.factory import get_policy_class
from lerobot.processor.relative_action_processor import bind_relative_anchor
from lerobot.utils.device_utils import auto_select_torch_device
from lerobot.utils.import_utils import register_third_party_plugins

import mate_policies.plugin  # noqa: F401  (registers the policy types with LeRobot)
from mate_data.exports.depth import DEPTH_LIMIT_MM, NEAREST_MM
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_policies.perception.detector import Detector
from mate_policies.plugin.groot import is_groot
from mate_policies.plugin.loading import check_weights

#: Where policies keep what they remember of earlier steps. LeRobot has no public way to
#: save and restore that.
_MEMORY_ATTRIBUTES = ("_queues", "_action_queue", "temporal_ensembler", "_last_speeds")
#: A network below this size runs on one CPU thread. That is as fast, and gives the same numbers
#: however many workers there are.
_SMALL_BYTES = 50e6
#: These settings turn off the download of weights that the checkpoint would replace anyway.
_NO_DOWNLOADS = {"pretrained_backbone_weights": None, "load_vlm_weights": False}


class Model:
    """A loaded network.

    Args:
        folder: The folder that holds the model's `config.json`.
        n_action_steps: How many actions of each chunk to give. None keeps the checkpoint's.
    """

    def __init__(self, folder: Path, n_action_steps: int | None) -> None:
        register_third_party_plugins()
        size_bytes = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        self._is_small = size_bytes < _SMALL_BYTES
        device = "cpu" if self._is_small else auto_select_torch_device().type
        try:
            config = _read_config(folder, device, n_action_steps)
            policy_class = get_policy_class(config.type)
            self._policy = policy_class.from_pretrained(folder, config=config, strict=True)
            check_weights(self._policy, folder)
            if device == "cpu":
                self._policy = self._policy.float()  # most CPUs are slow at bfloat16
            self._preprocessor, self._postprocessor = make_pre_post_processors(
                config, folder, preprocessor_overrides={"device_processor": {"device": device}}
            )
        except Exception as error:  # each of LeRobot's libraries has errors of its own
            cause = error.__cause__ or error
            raise InputError(
                f"LeRobot cannot load the checkpoint {folder}: {str(cause).strip():.400}"
            ) from error
        bind_relative_anchor(self._policy, self._preprocessor)
        #: A policy that looks back must be shown every step.
        self._looks_back = (
            config.n_obs_steps > 1
            or getattr(config, "use_visual_memory", False)
            or getattr(config, "use_proprioceptive_memory", False)
        )

    @property
    def detector(self) -> Detector | None:
        """The network with which it finds named keypoints, if it has one."""
        detector = getattr(self._policy, "detector", None)
        return detector if isinstance(detector, Detector) else None

    def reset(self) -> None:
        """Forget all earlier steps."""
        self._policy.reset()
        self._preprocessor.reset()
        self._postprocessor.reset()

    def predict(self, observation: Mapping[str, Array], instruction: str, seed: int) -> Array:
        """Run the network once.

        Args:
            observation: The robot's observation, with the keys of a LeRobot export.
            instruction: What the robot is to do, for policies that read text.
            seed: For policies that sample.

        Returns:
            The actions that the policy would execute before it observes again, in physical units,
            of shape (steps, action size).
        """
        threads = 1 if self._is_small else torch.get_num_threads()
        with _torch_threads(threads), torch.inference_mode(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            tensors = {key: _as_batch(values) for key, values in observation.items()}
            batch = self._preprocessor({**tensors, "task": [instruction]})
            chunks = self._postprocessor(self._normalised_chunks(batch))
            return chunks[0].float().numpy()

    def _normalised_chunks(self, batch: Mapping[str, object]) -> torch.Tensor:
        """The actions to execute, of shape (1, steps, action size)."""
        if is_groot(self._policy.config):  # with relative actions, it refuses `select_action`
            return self._policy.predict_action_chunk(dict(batch))
        actions = [self._policy.select_action(dict(batch))]
        while not self._looks_back and self._policy.count_queued_actions():
            actions.append(self._policy.select_action(dict(batch)))
        return torch.stack(actions, dim=1)

    def get_state(self) -> dict[str, object]:
        """Returns a copy of what the policy remembers of earlier steps."""
        names = [name for name in _MEMORY_ATTRIBUTES if hasattr(self._policy, name)]
        return copy.deepcopy({name: getattr(self._policy, name) for name in names})

    def set_state(self, state: Mapping[str, object]) -> None:
        """Return to a `state` that `get_state` gave."""
        for name, value in copy.deepcopy(state).items():
            setattr(self._policy, name, value)


def _read_config(folder: Path, device: str, n_action_steps: int | None) -> PreTrainedConfig:
    overrides = [f"--device={device}", "--trust_remote_code=false"]
    if n_action_steps:
        overrides.append(f"--n_action_steps={n_action_steps}")
    config = PreTrainedConfig.from_pretrained(folder, cli_overrides=overrides)
    if config.use_peft:
        raise ValueError("merge its PEFT adapter first, or serve it at a URL")
    for name, value in _NO_DOWNLOADS.items():
        if name in vars(config):
            setattr(config, name, value)
    return config


def _as_batch(values: Array) -> torch.Tensor:
    """A vector or an image as LeRobot's dataset reader gives it, in a batch of one."""
    batch = torch.tensor(values)[None]
    if values.ndim < 3:
        return batch
    channels_first = batch.permute(0, 3, 1, 2).float()
    if values.dtype == np.uint8:
        return channels_first / 255
    depth_mm = 1000 * channels_first
    return depth_mm.clamp(NEAREST_MM, DEPTH_LIMIT_MM)


@contextlib.contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
