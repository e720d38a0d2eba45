"""`--env.type=mate`: MATE's tasks in `lerobot-eval`, and in the evaluations of `lerobot-train`."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lerobot.configs import parser
from lerobot.envs import EnvConfig
from typing_extensions import override

from mate_data.datasets.description import FILE
from mate_data.datasets.tables import Tables
from mate_data.exports.private_paths import revealed
from mate_envs.base.errors import InputError
from mate_envs.envs.view import GymView
from mate_envs.tasks.registry import find_task
from mate_policies import LEROBOT_ENV_ID, hub
from mate_policies.contract import Contract
from mate_policies.contract_checks import check_env, check_look_is_known

#: The options that have a flag of their own.
_FLAGS = ("agent", "obs_mode", "cameras", "image_size")


@EnvConfig.register_subclass("mate")
@dataclass
class MateEnvConfig(EnvConfig):
    """The flags under `--env`.

    What is left out is taken from the checkpoint or the dataset. What differs from it is refused.

    Attributes:
        task: The task's name.
        fps: The policy's rate in Hz.
        agent: The robot that the policy drives.
        obs_mode: `"state"`, `"pixels"` or `"proprio"`.
        cameras: The cameras that the policy sees.
        image_size: The height and the width of their images.
        look: The room in the images.
        renderer: `"classic"` or `"filament"`.
        partner: The driver of the other robots.
        options: Further options of the environment.
        allow: The differences from the training data that are accepted.
    """

    task: str | None = None
    fps: int | None = None
    agent: str | None = None
    obs_mode: str | None = None
    cameras: list[str] | None = None
    image_size: list[int] | None = None
    look: str | None = None
    renderer: str | None = None
    partner: str = "expert"
    # draccus decodes the flag by this annotation, and only `Any` lets it take every JSON value.
    options: dict[str, Any] = field(default_factory=dict)
    allow: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        contract = _contract_of_command()
        task = self.task or (contract and contract.task)
        if not task:
            raise InputError("Name the task, as in --env.task=BottleRelay.")
        options = self._chosen_options(contract)
        self._env_options = {
            **options,
            "task": find_task(task).id,
            "partner": revealed(self.partner),
        }
        with closing(self._env_without_partner()) as env:
            if contract:
                check_env(contract, env, self.allow)
            self._fill_fields(task, env, options)
            self._layout = env.team.layout

    def check(self, contract: Contract) -> None:
        """Refuses a policy whose `contract` has other observations, actions or another rate."""
        with closing(self._env_without_partner()) as env:
            check_env(contract, env, self.allow)

    @override
    def sim_settings(self) -> dict[str, object]:
        return {
            "type": "gym",
            "task": self.task,
            "fps": self.fps,
            "state_names": self._layout.agent_pos_names,
            "action_names": self._layout.names,
            "kwargs": {
                "gym_id": LEROBOT_ENV_ID,
                "gym_kwargs": self._env_options,
            },
        }

    def _chosen_options(self, contract: Contract | None) -> dict[str, object]:
        """A flag of its own wins over `--env.options`, and that over the contract."""
        options: dict[str, object] = {"obs_mode": "pixels"}
        if contract:
            options = dict(contract.env_options)
        options.update(revealed(self.options))
        flags = {name: getattr(self, name) for name in _FLAGS}
        flags["control_hz"] = self.fps
        flags["look"] = revealed(self.look)
        flags["renderer"] = self.renderer
        options.update({name: value for name, value in flags.items() if value is not None})
        if contract:
            check_look_is_known(contract, options, "--env.look")
        if "control_hz" not in options:
            raise InputError(
                "Neither --policy.path nor --dataset.root gives the policy's rate. Give --env.fps."
            )
        return options

    def _env_without_partner(self) -> GymView:
        """One to look at, for which no partner's policy is loaded."""
        options = {**self._env_options, "partner": "zero"}
        return GymView(**options)  # type: ignore[arg-type]  # it checks them itself

    def _fill_fields(self, task: str, env: GymView, options: dict[str, object]) -> None:
        """LeRobot saves the fields, so a resumed run finds all that was chosen in them."""
        config = env.team.observation_config[env.agent]
        self.task = task
        self.fps = env.team.control_hz
        self.agent = env.agent
        self.obs_mode = config.obs_mode
        self.cameras = list(config.cameras) or None
        self.image_size = list(config.image_shape)
        self.options = {
            name: value for name, value in options.items() if name not in (*_FLAGS, "control_hz")
        }


def _contract_of_command() -> Contract | None:
    """That of the dataset or the checkpoint that the command line names."""
    dataset = parser.parse_arg("dataset.root")
    if dataset:
        return Contract.of_dataset(Tables(dataset))
    if parser.parse_arg("dataset.repo_id"):  # a policy that is fine-tuned follows its new data
        return None
    policy = parser.get_path_arg("policy") or parser.parse_arg("policy.pretrained_path")
    if not policy:
        return None
    if Path(policy).is_dir():
        return Contract.of_checkpoint(Path(policy))
    folder = hub.download(policy, parser.get_pretrained_revision("policy"), only=FILE)
    return Contract.of_hub_model(policy, folder)
