"""A driver that predicts a chunk of actions at once, and then executes them one by one."""

import functools
from collections import deque
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import gymnasium
import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import override

from mate_data.datasets.tables import DEPTH, ENVIRONMENT, IMAGES, STATE
from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import whole_number
from mate_envs.drivers.interface import Driver, DriverContext
from mate_envs.envs.view import GymView
from mate_envs.observations.spaces import PRIVILEGED_KEY, Observation
from mate_envs.rendering.options import RenderOptions
from mate_envs.robot.actions import STANDARD
from mate_envs.robot.actions.lookup import all_layouts
from mate_policies import contract_checks as checks
from mate_policies.contract import Contract

_MAX_ACTION_STEPS = 10_000


def by_dataset_key(observation: Observation) -> dict[str, Array]:
    """Give an observation the keys that it has in a LeRobot export.

    Args:
        observation: One robot's observation.

    Returns:
        Its arrays by key. Images keep the shape (height, width, 3). Depth images are in metres,
        with the shape (height, width, 1).
    """
    arrays = {STATE: observation["agent_pos"]}
    if PRIVILEGED_KEY in observation:
        arrays[ENVIRONMENT] = observation[PRIVILEGED_KEY]
    for camera, image in observation.get("pixels", {}).items():
        arrays[IMAGES + camera] = image
    for key, depth in observation.items():
        if key.startswith(DEPTH):
            arrays[IMAGES + key] = depth[..., None]
    return arrays


def checked_action_steps(n_action_steps: object) -> int:
    """Returns a user's `n_action_steps`, or raises an error that gives its range."""
    return whole_number("n_action_steps", n_action_steps, 1, _MAX_ACTION_STEPS)


class ChunkState(NamedTuple):
    """A `ChunkDriver`'s part of a snapshot.

    Attributes:
        queue: The actions that are yet to be executed.
        seed: The episode's seed.
        chunk_count: How many chunks were predicted in this episode.
        memory: What a network remembers of earlier steps.
    """

    queue: tuple[Array, ...]
    seed: int
    chunk_count: int
    memory: Mapping[str, object] | None = None


class ChunkDriver(Driver):
    """The base of every learned policy. A subclass writes `predict`.

    Images are rendered only for the steps in which `predict` is called.

    Args:
        name: Its name in episodes and results.
        contract: What it was trained on. With one, it observes and acts as that says, and refuses
            a robot that it was not trained for.
        allow: The differences from the contract that the user accepts.

    Attributes:
        n_action_steps: How many actions of each chunk are executed. None means all.
        layout: The layout of the actions that it must give.
        has_team: Whether its name stands for a driver of every robot.
    """

    n_action_steps: int | None = None
    has_team = False
    #: What the user has given as `n_action_steps`. A real robot changes that attribute.
    _chosen_steps: int | None = None

    def __init__(
        self, name: str, contract: Contract | None = None, allow: Collection[str] = ()
    ) -> None:
        self.name = name
        self.contract = contract
        self.allow = (allow,) if isinstance(allow, str) else tuple(allow)
        self._instruction: str | Callable[[], str] = ""
        self.layout = STANDARD
        if contract:
            self._adopt(contract)
        #: How the simulator renders. It stays None on a real robot.
        self._render_options: RenderOptions | None = None
        self._queue: deque[Array] = deque()
        self._seed = 0
        self._chunk_count = 0

    def _adopt(self, contract: Contract) -> None:
        checks.check_robot(contract)
        self.layout = contract.layout or self.layout
        self.action_mode = self.layout.mode
        self.obs_mode = contract.obs_mode
        self.control_hz = int(contract.control_hz)
        self.depth = contract.depth
        self.cameras = contract.cameras or None
        self.image_size = contract.image_size or self.image_size

    @property
    def instruction(self) -> str:
        """Its robot's instruction in the present episode, unless you have assigned another."""
        return self._instruction() if callable(self._instruction) else self._instruction

    @instruction.setter
    def instruction(self, text: str) -> None:
        self._instruction = text

    def __getstate__(self) -> dict[str, object]:
        """A copy does not take the environment along."""
        return vars(self) | {"_instruction": self.instruction}

    def set_action_steps(self, n_action_steps: int | None) -> None:
        """Execute `n_action_steps` actions of each chunk. None changes nothing."""
        if n_action_steps is not None:
            self.n_action_steps = checked_action_steps(n_action_steps)
            self._chosen_steps = self.n_action_steps

    def use_whole_chunks(self) -> int | None:
        """Make `chunk` give all the actions that the policy predicts.

        Returns:
            How many of them the policy is meant to execute, or None for all.
        """
        return self.n_action_steps

    def predict(self, observation: Observation, seed: int) -> ArrayLike:
        """Run the policy once.

        Args:
            observation: The robot's observation.
            seed: For a policy that samples. It differs from chunk to chunk.

        Returns:
            One action, or a chunk of shape (steps, action size).
        """
        raise NotImplementedError

    @override
    def attach(self, env: DriverContext, agent: str) -> None:
        if self.contract:
            checks.check_context(self.contract, env, agent, self.allow)
        self._instruction = functools.partial(env.instruction, agent)
        self.layout = env.layout
        self._render_options = env.render_options

    def attach_as_agent(self, env: gymnasium.Env) -> None:
        """Check and prepare it for a loop in which the caller steps `env` with its actions."""
        if self.contract:
            checks.check_env(self.contract, env, self.allow)
        inner = checks.single_robot_env(env)
        self._instruction = lambda: inner.task_description
        self.layout = inner.team.layout if isinstance(inner, GymView) else inner.layout
        self.layout.check_mode(self.action_mode, "The policy")

    def check_rendering(self) -> None:
        """Refuse another kind of image than the policy was trained on.

        This opens OpenGL, which does not survive a fork. So it waits for the first reset.
        """
        if self.obs_mode == "pixels" and self._render_options is not None:
            trained = self.contract.accepted_renderings if self.contract else []
            checks.check_rendering(trained, self._render_options, self.allow)

    @override
    def reset(self, seed: int) -> None:
        self.check_rendering()
        if self.contract:
            checks.check_options(self.contract, {"control_hz": self.control_hz})
        self._queue = deque()
        self._seed = seed
        self._chunk_count = 0

    @override
    def wants_images(self) -> bool:
        return not self._queue

    def chunk(self, observation: Observation) -> Array:
        """Predict the next chunk.

        Args:
            observation: The robot's observation.

        Returns:
            Float32 actions of shape (steps, action size).
        """
        seeds = np.random.SeedSequence([self._seed, self._chunk_count])
        predicted = self.predict(observation, int(seeds.generate_state(1)[0]))
        self._chunk_count += 1
        try:
            actions = np.atleast_2d(np.array(predicted, np.float32))
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{self.name} must give numbers as actions, not {predicted!r:.60}."
            ) from error
        size = self.layout.size
        if actions.shape[1:] != (size,) or len(actions) == 0:
            raise InputError(
                f"{self.name} gave the shape {np.shape(predicted)}, "
                f"not ({size},) or (steps, {size}).{self._mode_advice(actions.shape[-1])}"
            )
        return actions

    def _mode_advice(self, size: int) -> str:
        """A sentence on the other action mode that has actions of this size, if there is one."""
        for other in all_layouts():
            if other.size == size and other is not self.layout:
                return (
                    f" The environment has action_mode={self.layout.mode!r}. "
                    f"For actions of {size} numbers, give the option action_mode={other.mode}."
                )
        return ""

    @override
    def act(self, observation: Observation) -> Array:
        if not self._queue:
            self._queue.extend(self.chunk(observation)[: self.n_action_steps])
        return self._queue.popleft()

    @override
    def describe(self) -> JsonObject:
        description: JsonObject = {"kind": "policy", "name": self.name}
        if self._chosen_steps:
            description["n_action_steps"] = self._chosen_steps
        return description

    @override
    def get_state(self) -> ChunkState:
        return ChunkState(tuple(self._queue), self._seed, self._chunk_count)

    @override
    def set_state(self, state: ChunkState) -> None:
        self._queue = deque(state.queue)
        self._seed = state.seed
        self._chunk_count = state.chunk_count
