"""A LeRobot checkpoint as a driver."""

import functools
import hashlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, cast

import gymnasium
import numpy as np
from typing_extensions import override

from mate_data.datasets.tables import ENVIRONMENT, IMAGES
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.extras import require_lerobot
from mate_envs.base.files import user_path
from mate_envs.base.json_file import read_json
from mate_envs.base.json_types import JsonObject
from mate_envs.observations.spaces import Observation
from mate_policies import hub
from mate_policies.contract import Contract
from mate_policies.contract_checks import Mismatch
from mate_policies.drivers.chunks import ChunkDriver, ChunkState, by_dataset_key

if TYPE_CHECKING:
    from mate_policies.drivers.model import Model
    from mate_policies.perception.detector import Detector

_SHIPPED = Path("policies")
_CONFIG = "config.json"
_ROBOT = re.compile(r"robot_(\d+)")
#: Where the model lies in its own folder, in a checkpoint, and in a training run.
_MODEL_FOLDERS = (".", "pretrained_model", "checkpoints/last/pretrained_model")


class ChunkConfig(TypedDict, total=False):
    """The entries of a LeRobot policy's `config.json` that say how it predicts chunks."""

    n_action_steps: int | None
    n_obs_steps: int
    #: The length of a chunk. Some policies call it `horizon`.
    chunk_size: int
    horizon: int
    temporal_ensemble_coeff: float | None


def checkpoint_folder(path: str | Path) -> Path:
    """Find a LeRobot model.

    Args:
        path: A training run, one of its checkpoints, or the model's own folder.

    Returns:
        The absolute path of the folder that holds the model's `config.json`.
    """
    if models := _models_in(user_path(path)):
        return models[0].resolve()
    check_is_in_clone(path)
    if not user_path(path).exists():
        raise InputError(f"{path}: there is no such folder.")
    if members := members_of(user_path(path)):
        raise InputError(
            f"{path} holds a team. Name one robot's folder in it, such as {min(members)}."
        )
    raise InputError(
        f"{path} holds no LeRobot checkpoint: it has no {_CONFIG} and no checkpoints/last."
    )


def check_is_in_clone(path: str | Path) -> None:
    """Refuse the `path` of one of the repository's policies, if the user works somewhere else."""
    if Path(path).is_relative_to(_SHIPPED) and not _SHIPPED.exists():
        raise InputError(
            f"{path}: there is no such folder. The trained policies are in the root of a clone of "
            "MATE, and not in the installed package."
        )


def is_checkpoint(folder: Path) -> bool:
    """Whether `checkpoint_folder` finds a model in `folder`."""
    return bool(_models_in(folder))


def _models_in(folder: Path) -> list[Path]:
    return [folder / inside for inside in _MODEL_FOLDERS if (folder / inside / _CONFIG).is_file()]


def members_of(folder: Path) -> dict[str, Path]:
    """Returns each robot's folder in the `folder` of a team, in order. Any other has none."""
    numbers = {path: _ROBOT.fullmatch(path.name) for path in folder.glob("robot_*/")}
    ordered = sorted(
        (int(match[1]), path) for path, match in numbers.items() if match and is_checkpoint(path)
    )
    return {path.name: path for _, path in ordered}


def read_chunk_config(folder: Path) -> ChunkConfig:
    """Returns the configuration of the model in `folder`. LeRobot checks it when it loads it."""
    return cast(ChunkConfig, read_json(folder / _CONFIG))


class Located(NamedTuple):
    """A checkpoint or a team that is on this machine.

    Attributes:
        folder: The folder that the user has named, or the one that it was downloaded to.
        name: Its name in episodes and results.
        is_from_hub: Whether it was downloaded.
    """

    folder: Path
    name: str
    is_from_hub: bool

    def contract(self) -> Contract:
        """Returns what the checkpoint was trained on."""
        model = checkpoint_folder(self.folder)
        if self.is_from_hub:
            return Contract.of_hub_model(self.name, model)
        return Contract.of_checkpoint(model)


def locate(path: str | Path) -> Located:
    """Returns where the folder or the Hub id `path` is. A model on the Hub is downloaded."""
    if isinstance(path, str) and hub.is_hub_id(path):
        return Located(hub.download(path), path, is_from_hub=True)
    return Located(user_path(path), user_path(path).resolve().name, is_from_hub=False)


class Checkpoint(ChunkDriver):
    """A trained LeRobot policy, as a driver.

    It observes and acts as it was trained to, and refuses a robot that it was not trained for.

    Args:
        path: A folder, or a model on the Hugging Face Hub: `USER/MODEL` or `USER/MODEL@REVISION`.
        allow: The differences from its training that you accept: any of `"task"`, `"agent"`,
            `"walker"` and `"rendering"`.
        n_action_steps: How many actions of each chunk to execute. By default, the checkpoint's.

    Attributes:
        contract: What it was trained on, from its `mate.json`.
        folder: The folder that holds the model.
    """

    contract: Contract

    def __init__(
        self,
        path: str | Path | Located,
        allow: Collection[str] = (),
        n_action_steps: int | None = None,
    ) -> None:
        located = path if isinstance(path, Located) else locate(path)
        self.folder = checkpoint_folder(located.folder)
        super().__init__(located.name, self._own_contract(located.contract()), allow)
        require_lerobot()
        self.set_action_steps(n_action_steps)
        self._loaded_model: Model | None = None

    def _own_contract(self, trained: Contract) -> Contract:
        """What this driver's robot observes and does, of all that the model was `trained` on."""
        return trained

    @property
    def env_options(self) -> JsonObject:
        """For `gymnasium.make`: the agent, observations, action mode and rate of its training."""
        return self.contract.env_options

    def check(self, env: gymnasium.Env) -> None:
        """Refuse an environment that the policy was not trained for, and read its instruction.

        Call this before the policy drives the agent in a loop of your own.

        Args:
            env: An environment from `gymnasium.make`, with one robot as its agent.

        Raises:
            InputError: If the environment differs from the policy's training. The message says how.
        """
        self.attach_as_agent(env)

    def load(self) -> None:
        """Read the network from its files. Otherwise, the first reset does."""
        self._model.reset()

    def detector(self) -> "Detector | None":
        """Returns the network with which it finds keypoints. Only `mate_keypoint` has one."""
        return self._model.detector

    @property
    def _model(self) -> "Model":
        if self._loaded_model is None:
            from mate_policies.drivers.model import Model  # PyTorch is slow to import

            self._loaded_model = Model(self.folder, self.n_action_steps)
        return self._loaded_model

    @override
    def use_whole_chunks(self) -> int | None:
        config = read_chunk_config(self.folder)
        executed_steps = self.n_action_steps or config.get("n_action_steps")
        chunk_size = config.get("chunk_size") or config.get("horizon")
        # A policy that looks back, or averages its chunks, must be asked at every step.
        looks_back = config.get("n_obs_steps", 1) != 1
        averages_chunks = config.get("temporal_ensemble_coeff") is not None
        if chunk_size and not looks_back and not averages_chunks:
            self.n_action_steps = chunk_size
            self._loaded_model = None
        return executed_steps

    @override
    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._model.reset()

    @override
    def predict(self, observation: Observation, seed: int) -> Array:
        arrays = by_dataset_key(observation)
        for key, shape in self._input_shapes().items():
            if key not in arrays or np.shape(arrays[key]) != shape:
                raise Mismatch(
                    f"The policy needs {key} of shape {shape}. "
                    "Make the environment with its env_options."
                )
        return self._model.predict(arrays, self.instruction, seed)

    def _input_shapes(self) -> dict[str, tuple[int, ...]]:
        contract = self.contract
        shapes = {IMAGES + camera: (*contract.image_size, 3) for camera in contract.cameras}
        if contract.environment_state_names:
            shapes[ENVIRONMENT] = (len(contract.environment_state_names),)
        return shapes

    @functools.cached_property
    def _sha256(self) -> str:
        """A hash of the weights, the configuration and the processors."""
        paths = [
            *self.folder.glob("*.safetensors"),
            self.folder / _CONFIG,
            *self.folder.glob("policy_*.json"),
        ]
        digest = hashlib.sha256()
        for path in sorted(paths):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    @override
    def describe(self) -> JsonObject:
        return super().describe() | {"checkpoint_sha256": self._sha256}

    @override
    def get_state(self) -> ChunkState:
        return super().get_state()._replace(memory=self._model.get_state())

    @override
    def set_state(self, state: ChunkState) -> None:
        super().set_state(state)
        self._model.set_state(state.memory or {})

    def __getstate__(self) -> dict[str, object]:
        """A copy loads the network again."""
        return super().__getstate__() | {"_loaded_model": None}
