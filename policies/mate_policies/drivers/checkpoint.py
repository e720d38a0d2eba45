"""A LeRobot checkpoint as a driver."""

import functools
import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.extras import require_lerobot
from mate_envs.base.files import user_path
from mate_envs.observations.spaces import Observation
from mate_policies import hub
from mate_policies.contract import Contract
from mate_policies.contract_checks import Mismatch, check_env
from mate_policies.drivers.chunks import ChunkDriver, by_dataset_key
from mate_policies.json_file import read_json
from mate_policies.tables import ENVIRONMENT, IMAGES

if TYPE_CHECKING:
    from mate_policies.drivers.model import Model

_INSIDE = (".", "pretrained_model", "checkpoints/last/pretrained_model")


def checkpoint_folder(path: str | Path) -> Path:
    """``path`` is a training run, one of its checkpoints, or the model's own folder."""
    for inside in _INSIDE:
        if ((folder := user_path(path) / inside) / "config.json").is_file():
            return folder.resolve()
    raise InputError(
        f"{path} holds no LeRobot checkpoint: it has no config.json and no checkpoints/last."
    )


class Checkpoint(ChunkDriver):
    """It observes and acts as it was trained to, and refuses a robot that it was not trained for.

    ``path`` is a folder, or a model on the Hugging Face Hub: ``USER/MODEL`` or ``USER/MODEL@REVISION``.
    ``allow`` accepts another ``task``, ``agent``, ``walker`` or ``rendering``.
    ``n_action_steps`` replaces the checkpoint's.
    """

    contract: Contract

    def __init__(
        self, path: str | Path, allow: Collection[str] = (), n_action_steps: int | None = None
    ) -> None:
        if isinstance(path, str) and hub.is_hub_id(path):
            self.folder = checkpoint_folder(hub.download(path))
            super().__init__(path, Contract.of_hub_model(path, self.folder), allow)
        else:
            self.folder = checkpoint_folder(path)
            super().__init__(Path(path).resolve().name, Contract.of_checkpoint(self.folder), allow)
        require_lerobot()
        self.execute(n_action_steps)

    @property
    def env_options(self) -> dict[str, Any]:
        """For ``gymnasium.make``: the agent, the observations and the rate that it was trained with."""
        return self.contract.env_options

    def check(self, env: Any) -> None:
        """Call this before it drives the agent of a Gymnasium environment in a loop of your own."""
        check_env(self.contract, env, self.allow)
        self.instruction = env.unwrapped.task_description

    def look_ahead(self) -> int | None:
        """Only a policy that predicts from one observation, and plays the result out, can look further."""
        config = read_json(self.folder / "config.json")
        executed: int | None = self.n_action_steps or config.get("n_action_steps")
        length = config.get("chunk_size") or config.get("horizon")
        if (
            length
            and config.get("n_obs_steps", 1) == 1
            and config.get("temporal_ensemble_coeff") is None
        ):
            self.n_action_steps = length
            vars(self).pop("_model", None)
        return executed

    @functools.cached_property
    def _model(self) -> "Model":
        from mate_policies.drivers.model import Model  # with it comes PyTorch

        return Model(self.folder, self.n_action_steps)

    def load(self) -> None:
        """Read the network now rather than at the first reset."""
        self._model.reset()

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._model.reset()

    def predict(self, observation: Observation, seed: int) -> Array:
        named, contract = by_dataset_key(observation), self.contract
        shapes = {IMAGES + camera: (*contract.image_size, 3) for camera in contract.cameras}
        shapes |= (
            {ENVIRONMENT: (len(names),)} if (names := contract.environment_state_names) else {}
        )
        for key, shape in shapes.items():
            if key not in named or np.shape(named[key]) != shape:
                raise Mismatch(
                    f"The policy needs {key} of shape {shape}. Make the environment with its env_options."
                )
        return self._model.predict(named, self.instruction, seed)

    @functools.cached_property
    def _sha256(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(
            [
                *self.folder.glob("*.safetensors"),
                self.folder / "config.json",
                *self.folder.glob("policy_*.json"),
            ]
        ):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"checkpoint_sha256": self._sha256}

    def get_state(self) -> Any:
        return *super().get_state(), self._model.get_state()

    def set_state(self, state: Any) -> None:
        super().set_state(state)
        self._model.set_state(state[3])

    def __getstate__(self) -> dict[str, Any]:
        """A copy loads the network anew."""
        return {name: value for name, value in vars(self).items() if name != "_model"}
