"""The round that a session goes through.

    practice -> countdown -> recording -> review -> saving -> practice

Restoring a discarded episode leads from practice, through saving, to review.
"""

from collections.abc import Mapping

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import describe_drivers
from mate_data.store.definitions import check_same_task
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.clock import TICK_HZ
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import DriverLike
from mate_teleop.protocol import Hello, Input, Phase
from mate_teleop.session.archive import Archive, Outcome
from mate_teleop.session.buttons import Button, Press
from mate_teleop.session.episode_buffer import EpisodeBuffer
from mate_teleop.session.operator import Operator
from mate_teleop.session.scenes import fresh_seeds, make_env
from mate_teleop.session.seats import Seats

COUNTDOWN_TICKS = 3 * TICK_HZ
_REACTION_TICKS = 15  # a press this soon after a phase began was meant for the phase before
_NOTICE_TICKS = 6 * TICK_HZ


class Session:
    """One simulation that operators drive and record. Call `tick` at 50 Hz.

    Args:
        task: The task's name.
        store: Where kept episodes go.
        options: For the environment.
        partner: The driver of the robots without an operator, or one driver per robot.
        seed: The first scene. Scenes that operators have recorded into `store` are skipped.
        time_limit_s: Of an episode. By default, three times the task's.

    Attributes:
        env: The environment.
        partners: By robot, the driver that takes an empty seat.
        seats: The operators.
        archive: The episodes that have ended.
        now: The number of the present frame.
        phase: The present phase, which began in the frame `phase_began`.
        seed: The present scene's seed.
        attended_ticks: For how long at least one operator has been connected.
    """

    def __init__(
        self,
        task: str,
        store: EpisodeStore,
        options: Mapping[str, object] | None = None,
        partner: DriverLike | Mapping[str, DriverLike] = "expert",
        seed: int = 0,
        time_limit_s: float | None = None,
    ) -> None:
        self.env = make_env(task, options or {}, time_limit_s)
        self.partners = DriverGroup(self.env, self.env.possible_agents, partner).drivers
        # A bad description is refused here, and not when the first recording begins.
        descriptions = {agent: driver.describe() for agent, driver in self.partners.items()}
        describe_drivers(self.env, descriptions)
        self.seats = Seats(self.env.layout)
        self.archive = Archive(store, self._notify)
        self.now = 0
        self.attended_ticks = 0
        self._notice = ""
        self._notice_began = 0
        self._buffer: EpisodeBuffer | None = None
        self._seeds = fresh_seeds(self.env, store, seed)
        store.prepare()
        check_same_task(store, self.env.config)
        self._next_scene()

    @property
    def episode(self) -> JointEpisode | None:
        """The episode that waits to be kept or discarded, if there is one."""
        return self.archive.pending.episode if self.archive.pending else None

    @property
    def notice(self) -> str:
        """What operators were last notified of, or `""` once that is a few seconds old."""
        return self._notice if self.now - self._notice_began < _NOTICE_TICKS else ""

    def join(self, agent: str, hello: Hello) -> None:
        """Seat the sender of `hello` in the robot `agent`, as `Seats.join` does."""
        if self.seats.join(agent, hello):
            self._on_seats_changed()

    def leave(self, agent: str, for_good: bool) -> None:
        """The connection of `agent` has ended. Unless that is `for_good`, the seat is kept."""
        self.seats.leave(agent, for_good)
        if self.phase == Phase.COUNTDOWN:
            self.begin_practice()

    def receive(self, agent: str, tracking: Input) -> None:
        """Take the input `tracking` from the operator of `agent`, and act on its buttons."""
        operator = self.seats.operators[agent]
        for press in operator.receive(tracking):
            if press.button == Button.X and tracking.head:
                self._calibrate(operator, tracking)
            elif self.accepts(agent, press):
                self._on_press(operator, press.button)

    def accepts(self, agent: str, press: Press) -> bool:
        """Whether `press` began in the present phase, and the operator of `agent` takes part."""
        return press.frame >= self.phase_began + _REACTION_TICKS and self.seats.takes_part(agent)

    def tick(self, now: int) -> None:
        """Run the tick of the frame `now`. A server that is late may skip numbers."""
        if self.seats.anyone_connected:
            self.attended_ticks += now - self.now
        self.now = now
        if self.seats.tick(now):
            self._on_seats_changed()
        if self.phase == Phase.SAVING and self.archive.job_done:
            self._finish_saving()
        elif self.phase == Phase.REVIEW and self.seats.participants_gone and not self.notice:
            self._keep()  # nobody is left to decide
        else:
            try:
                self._advance()
            except Exception as error:
                # A policy may raise anything, and the operators' work must outlive that.
                self._notify(f"A driver failed: {error!r:.200}")
                if self._buffer is None:
                    self.begin_practice()
                else:
                    self._stop_recording()

    def begin_practice(self) -> None:
        """Reset the present scene, and let the operators move freely in it."""
        self.seats.participants = []
        self._enter(Phase.PRACTICE)
        self._reset_scene()

    def close(self) -> None:
        """Keep the episode that is being recorded or reviewed, and delete the discarded ones."""
        try:
            if self.phase == Phase.SAVING:
                self._finish_saving()
            if self._buffer is not None:
                self._stop_recording()
            self.archive.close()
        finally:
            self.env.close()

    def _notify(self, notice: str) -> None:
        self._notice = notice
        self._notice_began = self.now

    def _calibrate(self, operator: Operator, tracking: Input) -> None:
        if operator.calibrate(tracking):
            self._notify(f"{operator.hello.name}: calibrated")
        else:
            self._notify(f"{operator.hello.name}: recentred, but the arms were not stretched")

    def _on_press(self, operator: Operator, button: Button) -> None:
        match self.phase, button:
            case Phase.PRACTICE, Button.A:
                operator.ready = not operator.ready
            case Phase.PRACTICE, Button.B:
                self._next_scene()
            case Phase.PRACTICE, Button.RESTORE if self.archive.discarded:
                self.archive.start_restoring(operator.hello.name)
                self._enter(Phase.SAVING)
            case Phase.COUNTDOWN, Button.B:
                self.begin_practice()
            case Phase.RECORDING, Button.B:
                self._stop_recording()
            case Phase.REVIEW, Button.A:
                self._keep()
            case Phase.REVIEW, Button.B if self.archive.pending and not self.notice:
                number = self.archive.pending.number
                self._notify(
                    f"Take {number} has stopped already. It waits to be kept or discarded."
                )
            case Phase.REVIEW, Button.DISCARD:
                self._discard(operator.hello.name)

    def _on_seats_changed(self) -> None:
        if self.phase == Phase.COUNTDOWN:
            self.begin_practice()
        elif self.phase == Phase.PRACTICE:
            self._assign_practice_drivers()

    def _enter(self, phase: Phase) -> None:
        self.phase = phase
        self.phase_began = self.now
        for operator in self.seats.operators.values():
            operator.ready = False

    def _next_scene(self) -> None:
        self.seed = next(self._seeds)
        self.begin_practice()

    def _reset_scene(self) -> None:
        self.env.begin(self.seed)
        self._assign_practice_drivers()

    def _assign_practice_drivers(self) -> None:
        """Operators go on from their robots' poses, and the other robots stand."""
        agents = self.env.possible_agents
        standing = self.env.layout.ready()
        drivers: dict[str, DriverLike] = {}
        for agent, action in zip(agents, self.env.simulation.holding_actions(), strict=True):
            operator = self.seats.operators.get(agent)
            if operator is None:
                drivers[agent] = lambda observation: standing
            else:
                operator.retargeter.restart(action)
                drivers[agent] = operator
        self._practice_drivers = DriverGroup(self.env, agents, drivers)

    def _advance(self) -> None:
        if self.phase == Phase.PRACTICE and self.seats.operators:
            self._advance_practice()
        elif self.phase == Phase.COUNTDOWN and self.now - self.phase_began >= COUNTDOWN_TICKS:
            self._start_recording()
        elif self._buffer is not None:
            self.env.advance({}, self._buffer.drivers)
            if not self.env.agents or self.seats.participants_gone:
                self._stop_recording()

    def _advance_practice(self) -> None:
        if self.seats.all_ready:
            self._enter(Phase.COUNTDOWN)
            self._reset_scene()
            return
        self.env.advance({}, self._practice_drivers)
        if not self.env.agents:
            self._notify(f"Practice starts again: {self.env.info()['failure'] or 'done'}")
            self._reset_scene()

    def _start_recording(self) -> None:
        operators = self.seats.present
        self._buffer = EpisodeBuffer(self.env, {**self.partners, **operators})
        self.seats.participants = list(operators.values())
        self._enter(Phase.RECORDING)

    def _stop_recording(self) -> None:
        assert self._buffer is not None
        buffer = self._buffer
        self._buffer = None  # first, so that an error below does not finish it twice
        episode = buffer.finish()
        if episode is None:
            self.begin_practice()
        else:
            self.archive.review(episode)
            self._enter(Phase.REVIEW)

    def _keep(self) -> None:
        self.archive.start_keeping()
        self._enter(Phase.SAVING)

    def _discard(self, name: str) -> None:
        assert self.archive.pending is not None
        if self.archive.pending.restored:
            self.archive.discard_again(name)
            self.begin_practice()
        else:
            self.archive.start_discarding(name)
            self._enter(Phase.SAVING)

    def _finish_saving(self) -> None:
        # A restored episode may be of an earlier scene. Keeping it does not end the present one.
        of_this_scene = self.episode is not None and self.episode.provenance["seed"] == self.seed
        match self.archive.finish_job():
            case Outcome.KEPT if of_this_scene:
                self._next_scene()
            case Outcome.KEPT | Outcome.DISCARDED | Outcome.READ_FAILED:
                self.begin_practice()
            case Outcome.RESTORED:
                self.seats.participants = list(self.seats.present.values())
                self._enter(Phase.REVIEW)
            case Outcome.WRITE_FAILED:
                self._enter(Phase.REVIEW)
