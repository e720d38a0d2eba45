"""A partner that no tick waits for, and what its robot does while an answer is late."""

from concurrent.futures import Future

from typing_extensions import override

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.interface import Driver, DriverDescription, DriverLike
from mate_envs.envs.parallel import TeamEnv
from mate_envs.observations.spaces import Observation
from mate_teleop.session.operator import SILENT_TICKS
from mate_teleop.session.partner_process import Answer, Beginning, PartnerProcess, Profile


class BackgroundPartner(Driver):
    """Stands in for a driver that runs in its own process.

    The driver is asked at the end of a tick, for the action of the next one. If it answers in time,
    the robot does exactly what it would do in an environment. If not, the robot keeps its last
    action. It stops walking after as long a silence as an operator's robot does, and its arms and
    hands stay as they are. A late action is executed when it comes.

    Args:
        env: The session's environment.
        agent: The robot.
        driver: As `PartnerProcess` takes it.
    """

    obs_mode = None

    def __init__(self, env: TeamEnv, agent: str, driver: DriverLike) -> None:
        self._env = env
        self._agent = agent
        self._driver = driver
        self._process = PartnerProcess(env, agent, driver)
        self._first_profile = self._process.profile()
        self._beginning = Future[Beginning]()
        self._episode_profile: Profile | None = None
        self._awaited: Future[Answer] | None = None
        self._waited_ticks = 0
        self._longest_wait_ticks = 0
        self._late_ticks = 0

    @property
    def stopped(self) -> bool:
        """Whether the answer is so late that the robot has stopped walking."""
        return self._waited_ticks > SILENT_TICKS

    @property
    def lateness(self) -> JsonObject:
        """For the provenance: how late the answers of this episode were."""
        longest_wait_s = round(self._longest_wait_ticks * TICK_S, 2)
        return {"late_ticks": self._late_ticks, "longest_wait_s": longest_wait_s}

    @property
    def prepared(self) -> bool:
        """Whether the driver has answered `prepare`, with an action or with an error."""
        return self._beginning.done()

    def prepare(self) -> None:
        """Have the driver reset, and ask for its first action. The scene must be at its start."""
        if self._process.died:
            self._process.close()
            self._process = PartnerProcess(self._env, self._agent, self._driver)
        self._beginning.cancel()  # that of a cancelled countdown, unless the driver is at it
        state = self._env.simulation.snapshot()
        self._beginning = self._process.begin(self._env.episode_seed, state)

    def ask(self) -> None:
        """Call it after each tick. It asks the driver, if that is free and its turn has come."""
        simulation = self._env.simulation
        is_its_turn = simulation.tick % self._profile.ticks_per_step == 0
        if is_its_turn and self._awaited is None:
            self._awaited = self._process.act(simulation.snapshot())

    def close(self) -> None:
        """End the driver's process."""
        self._process.close()

    @override
    def reset(self, seed: int) -> None:
        """Begin the episode for which it is `prepared`, or raise the error of that."""
        self._episode_profile, self._answer = self._beginning.result()
        self._awaited = None  # an answer to an earlier episode is never executed
        self._waited_ticks = 0
        self._longest_wait_ticks = 0
        self._late_ticks = 0

    @override
    def act(self, observation: Observation) -> Array:
        if self._awaited is not None and self._awaited.done():
            self._answer = self._awaited.result()
            self._awaited = None
            self._waited_ticks = 0
        elif self._awaited is not None:
            self._late_ticks += 1
            self._waited_ticks += 1
            self._longest_wait_ticks = max(self._longest_wait_ticks, self._waited_ticks)
        if self.stopped:
            for action in self._answer:
                action[self._env.layout.velocity] = 0
        self.intended_action = self._answer.intended
        return self._answer.action

    @override
    def describe(self) -> DriverDescription:
        """The first call waits for the process to start, and raises if the driver is refused."""
        return self._profile.description

    @property
    def _profile(self) -> Profile:
        return self._episode_profile or self._first_profile.result()
