"""A driver that predicts several actions at once and plays them out."""

from collections import deque
from collections.abc import Collection
from typing import Any

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.options import whole_number
from mate_envs.drivers.interface import Driver, DriverContext
from mate_envs.observations.spaces import PRIVILEGED_KEY, Observation
from mate_envs.robot import action as layout
from mate_policies.contract import Contract
from mate_policies.contract_checks import check_context, check_options, check_rendering, check_robot
from mate_policies.tables import DEPTH, ENVIRONMENT, IMAGES, STATE


def by_dataset_key(observation: Observation) -> dict[str, Array]:
    """The observation under the names that a LeRobot export gives it. Images stay height, width, colour."""
    named = {STATE: observation["agent_pos"]}
    if PRIVILEGED_KEY in observation:
        named[ENVIRONMENT] = observation[PRIVILEGED_KEY]
    named |= {IMAGES + camera: image for camera, image in observation.get("pixels", {}).items()}
    return named | {
        IMAGES + key: depth[..., None]
        for key, depth in observation.items()
        if key.startswith(DEPTH)
    }


class ChunkDriver(Driver):
    """Subclasses write ``predict``. Images are drawn only for the steps in which it is called."""

    #: How many actions of each chunk are executed. None is all of them.
    n_action_steps: int | None = None

    def __init__(
        self, name: str, contract: Contract | None = None, allow: Collection[str] = ()
    ) -> None:
        """With a contract, it observes and acts as that says, and refuses a robot that it was not trained for."""
        self.name, self.contract, self.allow = (
            name,
            contract,
            (allow,) if isinstance(allow, str) else tuple(allow),
        )
        if contract:
            check_robot(contract)
            self.obs_mode, self.control_hz, self.depth = (
                contract.obs_mode,
                int(contract.control_hz),
                contract.depth,
            )
            self.cameras, self.image_size = (
                contract.cameras or None,
                contract.image_size or self.image_size,
            )
        #: The role's instruction, for policies that read one.
        self.instruction = ""
        #: The simulator's ``fine_images``. It stays None on a real robot.
        self._fine_images: bool | None = None
        self._queue: deque[Array] = deque()
        self._seed = self._chunks = 0

    def execute(self, n_action_steps: int | None) -> None:
        """Execute that many actions of each chunk."""
        if n_action_steps is not None:
            self.n_action_steps = whole_number("n_action_steps", n_action_steps, 1, 10_000)

    def look_ahead(self) -> int | None:
        """Make ``chunk`` as long as it can be. Returns how many of its actions the policy means to execute."""
        return self.n_action_steps

    def predict(self, observation: Observation, seed: int) -> Any:
        """One action or a chunk of them. ``seed`` is for a policy that samples."""
        raise NotImplementedError

    def attach(self, env: DriverContext, agent: str) -> None:
        if self.contract:
            check_context(self.contract, env, agent, self.allow)
        self.instruction = env.task.role(agent).instruction
        self._fine_images = env.fine_images

    def check_rendering(self) -> None:
        """This opens OpenGL, which does not survive a fork. So it waits for the first reset."""
        if self.obs_mode == "pixels" and self._fine_images is not None:
            check_rendering(
                self.contract.renderings if self.contract else (), self._fine_images, self.allow
            )

    def reset(self, seed: int) -> None:
        self.check_rendering()
        if self.contract:
            check_options(self.contract, {"control_hz": self.control_hz})
        self._queue, self._seed, self._chunks = deque(), seed, 0

    def wants_images(self) -> bool:
        return not self._queue

    def chunk(self, observation: Observation) -> Array:
        """The next prediction, with one row per step."""
        seed = int(np.random.SeedSequence([self._seed, self._chunks]).generate_state(1)[0])
        predicted, self._chunks = self.predict(observation, seed), self._chunks + 1
        try:
            actions = np.atleast_2d(np.array(predicted, np.float32))
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{self.name} must give numbers as actions, not {predicted!r:.60}."
            ) from error
        if actions.shape[1:] != (layout.SIZE,) or not len(actions):
            raise InputError(
                f"{self.name} gave the shape {np.shape(predicted)}, not (21,) or (steps, 21)."
            )
        return actions

    def act(self, observation: Observation) -> Array:
        if not self._queue:
            self._queue.extend(self.chunk(observation)[: self.n_action_steps])
        return self._queue.popleft()

    def describe(self) -> dict[str, Any]:
        return {"kind": "policy", "name": self.name}

    def get_state(self) -> Any:
        return tuple(self._queue), self._seed, self._chunks

    def set_state(self, state: Any) -> None:
        self._queue, self._seed, self._chunks = deque(state[0]), state[1], state[2]
