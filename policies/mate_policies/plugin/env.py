"""``--env.type=mate``: our tasks in ``lerobot-eval``, and in the evaluations of ``lerobot-train``."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lerobot.configs import parser
from lerobot.envs import EnvConfig

from mate_envs import ACTION_NAMES, AGENT_POS_NAMES
from mate_envs.envs.view import GymView
from mate_envs.errors import InputError
from mate_envs.registry import find_task
from mate_policies.contract import Contract
from mate_policies.tables import Tables


def _contract() -> Contract | None:
    """Of the dataset or the checkpoint that the command names."""
    if dataset := parser.parse_arg("dataset.root"):
        return Contract.of_dataset(Tables(dataset))
    path = parser.get_path_arg("policy")
    return Contract.of_checkpoint(Path(path)) if path and Path(path).is_dir() else None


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
        if not (task := self.task or (contract and contract.task)):
            raise InputError("Name the task, as in --env.task=BottleRelay.")
        given = {name: getattr(self, name) for name in ("agent", "obs_mode", "cameras", "image_size")}
        given = {name: value for name, value in (given | {"control_hz": self.fps}).items() if value is not None}
        self._options = (contract.env_options if contract else {"obs_mode": "pixels"}) | self.options | given
        self._id = find_task(task).id
        with closing(GymView(self._id, **self._options)) as env:
            if contract:
                contract.check_env(env, self.allow)
            self.task, self.fps, self._instruction = task, env.team.control_hz, env.task_description
            senses = env.team.senses[env.agent]
        self.agent, self.obs_mode = env.agent, senses.obs_mode  # so that a resumed run finds them in its configuration
        self.cameras, self.image_size = list(senses.cameras) or None, list(senses.image_shape)

    def sim_settings(self) -> dict[str, Any]:
        options = self._options | {"partner": self.partner}
        return {
            "type": "gym",
            "task": self.task,
            "fps": self.fps,
            "state_names": AGENT_POS_NAMES,
            "action_names": ACTION_NAMES,
            "kwargs": {"gym_id": self._id, "gym_kwargs": options, "instruction": self._instruction},
        }
