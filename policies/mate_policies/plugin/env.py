"""``--env.type=mate``: our tasks in ``lerobot-eval``, and in the evaluations of ``lerobot-train``."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lerobot.configs import parser
from lerobot.envs import EnvConfig

from mate_data.exports.private_paths import revealed
from mate_envs import ACTION_NAMES, AGENT_POS_NAMES
from mate_envs.base.errors import InputError
from mate_envs.envs.view import GymView
from mate_envs.tasks.registry import find_task
from mate_policies import LEROBOT_ENV_ID, hub
from mate_policies.contract import FILE, Contract
from mate_policies.drivers.checks import check_env
from mate_policies.tables import Tables

#: The options that have a flag of their own.
_FLAGS = ("agent", "obs_mode", "cameras", "image_size")


def _contract() -> Contract | None:
    """Of the dataset or the checkpoint that the command names."""
    if dataset := parser.parse_arg("dataset.root"):
        return Contract.of_dataset(Tables(dataset))
    path = parser.get_path_arg("policy") or parser.parse_arg("policy.pretrained_path")
    if not path or parser.parse_arg(
        "dataset.repo_id"
    ):  # a policy that is fine-tuned follows its new data
        return None
    if Path(path).is_dir():
        return Contract.of_checkpoint(Path(path))
    return Contract.of_hub_model(
        path, hub.download(path, parser.get_pretrained_revision("policy"), only=FILE)
    )


@EnvConfig.register_subclass("mate")
@dataclass
class MateEnvConfig(EnvConfig):
    """What is left out is taken from the checkpoint or the dataset. What differs from it is refused."""

    task: str | None = None
    fps: int | None = None
    agent: str | None = None
    obs_mode: str | None = None
    cameras: list[str] | None = None
    #: Height and width.
    image_size: list[int] | None = None
    partner: str = "expert"
    #: Further options of the environment.
    options: dict[str, Any] = field(default_factory=dict)
    allow: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        contract = _contract()
        task = self.task or (contract and contract.task)
        if not task:
            raise InputError("Name the task, as in --env.task=BottleRelay.")
        given = {name: getattr(self, name) for name in _FLAGS} | {"control_hz": self.fps}
        given = {name: value for name, value in given.items() if value is not None}
        options = (
            (contract.env_options if contract else {"obs_mode": "pixels"})
            | revealed(self.options)
            | given
        )
        if "control_hz" not in options:
            raise InputError(
                "Neither --policy.path nor --dataset.root gives the policy's rate. Give --env.fps."
            )
        self._options = options | {"task": find_task(task).id, "partner": revealed(self.partner)}
        with closing(GymView(**self._options | {"partner": "zero"})) as env:
            if contract:
                check_env(contract, env, self.allow)
            self._keep(task, env, options)

    def _keep(self, task: str, env: GymView, options: dict[str, Any]) -> None:
        """Put all that was chosen into the fields, so that a resumed run finds it in its configuration."""
        senses = env.team.observation_config[env.agent]
        self.task = task
        self.fps = env.team.control_hz
        self.agent = env.agent
        self.obs_mode = senses.obs_mode
        self.cameras = list(senses.cameras) or None
        self.image_size = list(senses.image_shape)
        self.options = {
            name: value for name, value in options.items() if name not in (*_FLAGS, "control_hz")
        }
        self._instruction = env.task_description

    def check(self, contract: Contract) -> None:
        """Refuse to evaluate a policy that is trained on other observations, or at another rate."""
        with closing(GymView(**self._options | {"partner": "zero"})) as env:
            check_env(contract, env, self.allow)

    def sim_settings(self) -> dict[str, Any]:
        return {
            "type": "gym",
            "task": self.task,
            "fps": self.fps,
            "state_names": AGENT_POS_NAMES,
            "action_names": ACTION_NAMES,
            "kwargs": {
                "gym_id": LEROBOT_ENV_ID,
                "gym_kwargs": self._options,
                "instruction": self._instruction,
            },
        }
