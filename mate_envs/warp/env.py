"""The vector environment of `physics="warp"`, which takes and gives tensors."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NoReturn

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor
from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, ResetNeeded
from mate_envs.base.options import whole_number
from mate_envs.control.walkers.finding import FALCON
from mate_envs.drivers.group import Drivers
from mate_envs.envs.parallel import start_milestone
from mate_envs.envs.snapshot import EnvSnapshot
from mate_envs.envs.view import ALL, GymDict
from mate_envs.observations.observer import Observer
from mate_envs.observations.spaces import Observation
from mate_envs.robot.actions import ActionSpace
from mate_envs.robot.actions.space import by_robot
from mate_envs.sim.physics import WARP
from mate_envs.sim.progress import possible_failures
from mate_envs.vector.base import BaseVectorEnv
from mate_envs.vector.shard import ShardOptions
from mate_envs.vector.sharded import Result
from mate_envs.warp.arrays.array import as_array, as_tensor, upload
from mate_envs.warp.arrays.nested import as_arrays, as_tensors, on_host
from mate_envs.warp.batch import WarpBatch
from mate_envs.warp.episodes import Episodes
from mate_envs.warp.mirror import Mirror, Mirrored
from mate_envs.warp.physics import Buffers, WarpPhysics, default_buffers, usable_device
from mate_envs.warp.rule_check import check_rules_on_device

_LEAST_DEFAULT_STARTS = 1024
_MOST_STARTS = 2**20
_LARGEST_BUFFER = 2**14
#: The scenes of these seeds are compared at once, so that most refusals come before a reset.
_TRIAL_SEEDS = range(3)


@contextmanager
def _plain_torch() -> Iterator[None]:
    """Keep the modes of a caller's training loop away from the simulation's tensors."""
    with (
        torch.inference_mode(False),
        torch.no_grad(),
        torch.autocast("cuda", enabled=False),
        torch.autocast("cpu", enabled=False),
    ):
        yield


class WarpVectorEnv(BaseVectorEnv[Tensor]):
    """Many environments of one task on a GPU. `gym.make_vec(..., physics="warp")` makes it.

    Observations, rewards and infos are PyTorch tensors on `device`. With `agent="all"`, a step
    copies nothing to the host, and does not wait for the device.

    Args:
        task: The task's name.
        num_envs: The number of environments, up to 65536.
        device: PyTorch's name of the device. By default, `"cuda"` if there is one, else `"cpu"`.
        num_starts: How many starts `reset` samples ahead, at least. By default, 1024, or two for
            each environment if that is more.
        nconmax: Room for contacts, as a mean per environment. The default follows from the task.
        njmax: Room for the constraint rows of each environment. The default follows from the task.
        autoreset_mode: `"NextStep"`, `"SameStep"` or `"Disabled"`.
        agent: The robot that you drive, by default `robot_1`, or `"all"`.
        partner: The driver of the other robots. It runs on the host, which is slow.
        **options: The environment's options, and the task's own arguments.

    Attributes:
        device: Where its tensors are.
        failure_names: What each number in `infos["failure"]` stands for.
    """

    physics = WARP
    max_envs = 2**16

    @_plain_torch()
    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        *,
        device: str | torch.device | None = None,
        num_starts: int | None = None,
        nconmax: int | None = None,
        njmax: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        agent: str | None = None,
        partner: Drivers = "expert",
        **options: object,
    ) -> None:
        _refuse_host_options(options)
        own_options = ("device", "num_starts", "nconmax", "njmax", "autoreset_mode", "agent")
        super().__init__(task, num_envs, autoreset_mode, agent, partner, options, *own_options)
        config = self.config
        self.device = usable_device(device)
        self.failure_names = possible_failures(config.task)
        if num_starts is None:
            num_starts = max(_LEAST_DEFAULT_STARTS, 2 * self.num_envs)
        starts = whole_number("num_starts", num_starts, 1, _MOST_STARTS)

        scene = self._example.simulation.scene
        buffers = _buffers(default_buffers(scene.index), nconmax=nconmax, njmax=njmax)
        physics = WarpPhysics(scene, self.num_envs, self.device, buffers)
        is_noisy = "sensor_noise" in config.sample_randomization(0)
        self._batch = WarpBatch(config.simulation, scene, physics, is_noisy)
        self._observer = Observer(self._batch)
        starts_per_env = math.ceil(starts / self.num_envs)
        self._episodes = Episodes(config, self._batch, self._example, starts_per_env)
        self._episodes.check_scenes(_TRIAL_SEEDS)
        check_rules_on_device(config.task, self._batch.world)

        shard_options = ShardOptions(self.own, partner, self.autoreset_mode, threads=1)
        self._mirror = Mirror(config, shard_options, self._episodes)
        self.sharded_envs = Mirrored(self._mirror, self._mirror.envs)
        if len(self.own) < len(config.task.agents):
            warnings.warn(
                "Partners run on the host, so each tick copies all states from the device. "
                "For speed with physics='warp', drive every robot with agent='all'.",
                stacklevel=1,
            )
            self._mirror.envs()

    @property
    @override
    def episode_seeds(self) -> list[int]:
        return self._episodes.seeds

    @_plain_torch()
    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: GymDict | None = None
    ) -> tuple[Observation, GymDict]:
        """Sample a new pool of starts on the host, and begin an episode in every environment.

        Args:
            seed: A number s seeds the environments with s, s + 1 and so on. A list gives each its
                own.
            options: `milestone` starts part of the way through, also in the autoresets that
                follow. `reset_mask` is a boolean per environment, and limits the reset to those.
                With a mask alone, the starts come from the present pool, and the host is not asked.

        Returns:
            The observations and the infos, whose tensors have one row per environment.
        """
        options = dict(options or {})
        is_partial = "reset_mask" in options
        mask = options.pop("reset_mask", np.ones(self.num_envs, bool))
        envs = self._on_device(mask)
        seeds = self._seeds(seed)
        milestone = start_milestone(options)
        episodes = self._episodes
        keeps_pool = is_partial and seed is None and "milestone" not in options
        if not (keeps_pool and episodes.have_begun):
            chosen = np.flatnonzero(on_host(mask)).tolist()
            if not episodes.have_begun and len(chosen) < self.num_envs:
                raise ResetNeeded("The first reset must be of all environments.")
            episodes.sample({env: seeds[env] for env in chosen}, milestone)
        self._restart(envs)
        return self._observations(), self._infos()

    def _on_device(self, mask: object) -> Array:
        if isinstance(mask, Tensor) and mask.dtype == torch.bool:
            self._check_mask(as_array(mask))
            return as_array(mask.to(self.device))
        values = np.asarray(on_host(mask))
        self._check_mask(values)
        return upload(values, self._batch.ticks)

    def _restart(self, envs: Array) -> None:
        self._episodes.restart(envs)
        if self._mirror.is_followed:
            self._mirror.envs()

    @_plain_torch()
    def step(self, actions: object) -> tuple[Observation, Tensor, Tensor, Tensor, GymDict]:
        """Hold the actions for one step, which lasts 1 / `control_hz` seconds.

        Args:
            actions: A tensor or an array of shape (num_envs, action), or with `agent="all"`, a
                dict of them by robot.

        Returns:
            The observations, rewards, terminations, truncations and infos, whose tensors have one
            row per environment. Later steps leave them as they are.
        """
        self._require_reset()
        episodes = self._episodes
        ended_before = ~episodes.running
        rewards = self._advance(actions).astype(np.float32)
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            self._restart(ended_before)
        outcome = as_tensor(rewards), as_tensor(episodes.terminated), as_tensor(episodes.truncated)

        final: GymDict = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            ended = ~episodes.running
            final = {"final_obs": self._observations(), "final_info": self._infos(ended)}
            final |= {f"_{key}": as_tensor(ended.copy()) for key in final}
            self._restart(ended)
        return self._observations(), *outcome, self._infos() | final

    def _require_reset(self) -> None:
        if not self._episodes.have_begun:
            raise ResetNeeded("No episode is in progress. Call reset() first.")

    def _advance(self, actions: object) -> Array:
        if self._mirror.is_followed:
            rewards = self._mirror.advance(self._checked(on_host(actions)))
            return upload(rewards, self._batch.ticks)
        checked = self._checked_on_device(actions, self.layout)
        team_actions = np.stack(list(checked.values()), axis=1)
        rewards = self._episodes.tick(team_actions)
        for _ in range(self.config.ticks_per_step - 1):
            rewards += self._episodes.tick(team_actions)
        return rewards

    def _checked_on_device(self, actions: object, space: ActionSpace) -> dict[str, Array]:
        """Each robot's actions within the bounds. In a tensor, what is not finite stays so."""
        given = by_robot(actions, self.own) if self.agent == ALL else {self.agent: actions}
        shape = (self.num_envs, space.size)
        checked = {}
        for agent in self.own:
            action = given[agent]
            if isinstance(action, Tensor) and action.is_floating_point() and action.shape == shape:
                values = as_array(action.detach().to(self.device, torch.float32))
                clipped = values.clip(space.low, space.high)
                checked[agent] = np.where(np.isfinite(values), clipped, values)
            else:
                values = space.checked_batch(on_host(action), self.num_envs, agent)
                checked[agent] = upload(values, self._batch.ticks)
        return checked

    @_plain_torch()
    def translated(
        self, actions: object, space: ActionSpace, translate: Callable[[Array, Array], Array]
    ) -> object:
        """Turn a wrapper's actions into this environment's, on the device.

        Args:
            actions: What the caller gave the wrapper.
            space: The wrapper's action.
            translate: As `Translation.translate`.

        Returns:
            The argument for `step`.
        """
        holding = self._batch.memory["actions"][:, 0].copy()
        holding[..., self.layout.velocity] = 0
        robots = self._batch.index.robots
        results = {
            agent: as_tensor(translate(action, holding[:, robots[agent]]))
            for agent, action in self._checked_on_device(actions, space).items()
        }
        return results if self.agent == ALL else results[self.agent]

    @override
    @_plain_torch()
    def apply(self, function: Callable[..., Result], *values: object) -> Result:
        return as_tensors(function(*map(as_arrays, values)))

    def _observations(self) -> Observation:
        configs = self.config.observation_config
        observations = {
            agent: self._observer.vectors_of(slice(None), agent, configs[agent])
            for agent in self.own
        }
        return as_tensors(self._for_caller(observations))

    def _infos(self, valid: Array | None = None) -> GymDict:
        if valid is None:
            valid = np.ones_like(self._episodes.running)
        infos = self._episodes.infos()
        return as_tensors(infos | {f"_{key}": valid.copy() for key in infos})

    @_plain_torch()
    def state(self) -> Tensor:
        """Returns each environment's global state for centralised critics, one per row."""
        return as_tensor(self._observer.global_states())

    @_plain_torch()
    def set_state(self, states: Sequence[EnvSnapshot]) -> None:
        """Return to snapshots. The episodes after these come from the pool of starts.

        Args:
            states: One per environment, from any environment with the same task, options and
                `agent`, on either back end.
        """
        self._check_count(states)
        self._mirror.set_states(states)
        if not self._episodes.have_begun:
            unseeded = dict.fromkeys(range(self.num_envs))
            self._episodes.sample(unseeded, states[0]["start_milestone"])

    def close_extras(self, **kwargs: object) -> None:
        """Free the renderers. Gymnasium's `close` calls this, with `kwargs` that are not used."""
        self._mirror.close()

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "An environment with physics='warp' cannot be pickled or copied. Make another, and "
            "give its set_state what this one's get_state returns."
        )


def _refuse_host_options(options: Mapping[str, object]) -> None:
    for name in ("num_workers", "num_threads"):
        if name in options:
            raise InputError(f"physics='warp' runs on one device. Leave out {name}.")
    if options.get("obs_mode") == "pixels":
        raise InputError(
            "physics='warp' observes no images, since they are rendered on the host. "
            "Use obs_mode='state' or 'proprio', or physics='mujoco' with num_workers."
        )
    if options.get("observe_instruction"):
        raise InputError(
            "With physics='warp', observations are tensors, and an instruction is text. "
            "Leave out observe_instruction, and read task_descriptions."
        )
    if str(options.get("walker")).lower() == FALCON:  # before it is downloaded
        raise InputError("FALCON runs only with physics='mujoco'. Leave out the option walker.")


def _buffers(defaults: Buffers, **given: int | None) -> Buffers:
    sizes = {
        name: whole_number(name, size, 1, _LARGEST_BUFFER)
        for name, size in given.items()
        if size is not None
    }
    return defaults._replace(**sizes)
