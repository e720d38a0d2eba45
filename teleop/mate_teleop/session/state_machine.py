"""The round that a session goes through.

    practice -> countdown -> recording -> review -> saving -> practice

Restoring a discarded episode leads from practice, through saving, to review.
"""

from collections.abc import Mapping

from mate_data.episode.joint_episode import JointEpisode
from mate_data.store.definitions import check_same_task
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.clock import TICK_HZ
from mate_envs.drivers.group import Drivers
from mate_teleop.protocol import Hello, Phase
from mate_teleop.session.archive import Archive, Outcome
from mate_teleop.session.episode_buffer import EpisodeBuffer
from mate_teleop.session.log import Log
from mate_teleop.session.operator import Operator
from mate_teleop.session.partner_process import PartnerError
from mate_teleop.session.partners import Partners
from mate_teleop.session.presses import Change
from mate_teleop.session.pseudonyms import Pseudonyms
from mate_teleop.session.scenes import fresh_seeds, make_env, practice_drivers
from mate_teleop.session.seats import Seats
from mate_web.words import in_words

COUNTDOWN_TICKS = 3 * TICK_HZ
_SAVE_RETRY_TICKS = 6 * TICK_HZ


class StateMachine:
    """One simulation, and the phases in which it is recorded. Call `tick` at 50 Hz.

    Args:
        task: The task's name.
        store: Where kept episodes go.
        options: For the environment.
        partner: The driver of the robots without an operator, or one driver per robot.
        seed: The first scene. Scenes that operators have recorded into `store` are skipped.
        time_limit_s: Of an episode. By default, three times the task's.
        real_time: Whether ticks follow a clock. Episodes are then encoded in another process, and
            no tick waits for a partner. Without it, equal inputs give equal episodes.

    Attributes:
        env: The environment.
        partners: The drivers that take empty seats.
        seats: The operators.
        archive: The episodes that have ended.
        log: What has happened.
        now: The number of the present frame.
        change: The last change of phase or of scene.
        seed: The present scene's seed.
        attended_ticks: For how long at least one operator has been connected.
        closed: Whether `close` has been called.
    """

    def __init__(
        self,
        task: str,
        store: EpisodeStore,
        options: Mapping[str, object] | None = None,
        partner: Drivers = "expert",
        seed: int = 0,
        time_limit_s: float | None = None,
        real_time: bool = True,
    ) -> None:
        self.real_time = real_time
        self.env = make_env(task, options or {}, time_limit_s)
        self.partners = Partners(self.env, partner, real_time)
        self.log = Log()
        self.archive = Archive(store, self.log, real_time)
        self.now = 0
        self.change = Change(Phase.PRACTICE, None, self.now)
        self.attended_ticks = 0
        self.closed = False
        self._buffer: EpisodeBuffer | None = None
        self._starters: dict[str, Operator] = {}
        self._seeds = fresh_seeds(self.env, store, seed)
        store.prepare()
        check_same_task(store, self.env.config)
        self.seats = Seats(self.env.layout, Pseudonyms(store), self.log)
        self.seed = next(self._seeds)
        self.reset_scene()

    @property
    def phase(self) -> Phase:
        """The present phase."""
        return self.change.phase

    @property
    def episode(self) -> JointEpisode | None:
        """The episode that waits to be kept or discarded, if there is one."""
        return self.archive.pending.episode if self.archive.pending else None

    def join(self, agent: str, hello: Hello) -> None:
        """Seat the sender of `hello` in the robot `agent`, as `Seats.join` does."""
        if self.seats.join(agent, hello):
            self._on_seats_changed()

    def leave(self, agent: str, for_good: bool) -> None:
        """The connection of `agent` has ended. Unless that is `for_good`, the seat is kept."""
        self.seats.leave(agent, for_good)
        if self.phase == Phase.COUNTDOWN and not self.closed:
            name = self.seats.operators[agent].name
            self._cancel_countdown(f"The countdown was cancelled: {name} was disconnected.")

    def tick(self, now: int) -> None:
        """Run the tick of the frame `now`. A server that is late may skip numbers."""
        if self.seats.anyone_connected:
            self.attended_ticks += now - self.now
        self.now = now
        if self.seats.tick(now):
            self._on_seats_changed()
        if self.phase == Phase.SAVING and self.archive.job_done:
            self._finish_saving()
        elif self.phase == Phase.REVIEW and self.seats.participants_gone:
            if not self.archive.save_failure or now - self.change.frame >= _SAVE_RETRY_TICKS:
                self._keep(name="")  # nobody is left to decide
        else:
            try:
                self._advance()
            except Exception as error:
                # A policy may raise anything, and the operators' work must outlive that.
                self._report_driver_failure(error)
                if self._buffer is None:
                    self._begin_practice()
                else:
                    self._stop_recording("a driver failed")

    def reset_scene(self) -> None:
        """Put everything back where the present scene starts."""
        self.env.begin(self.seed)
        self._practice_drivers = practice_drivers(self.env, self.seats.operators)

    def close(self) -> str:
        """Keep the episode that is being recorded or reviewed, and delete the discarded ones.

        Returns:
            What became of them, for the operators.
        """
        self.closed = True
        try:
            if self.phase == Phase.SAVING:
                self._finish_saving()
            if self._buffer is not None:
                self._stop_recording("the server was stopped")
            return self.archive.close()
        finally:
            self.partners.close()
            self.env.close()

    def _report_driver_failure(self, error: Exception) -> None:
        """Only the terminal gets the error's text, which may hold the server's paths or keys."""
        kind = error.kind if isinstance(error, PartnerError) else type(error).__name__
        news = f"A driver failed with {kind}. The server's terminal says more."
        if self.log.last(1) != [news]:
            self.log.add("fault", news)
            self.archive.journal.append(f"A driver failed: {error!r:.200}")

    def _on_seats_changed(self) -> None:
        if self.phase == Phase.COUNTDOWN:
            self._cancel_countdown("The countdown was cancelled: the operators have changed.")
        elif self.phase == Phase.PRACTICE:
            self._practice_drivers = practice_drivers(self.env, self.seats.operators)

    def _enter(self, phase: Phase) -> None:
        self.change = Change(phase, self.phase, self.now)
        for operator in self.seats.operators.values():
            operator.ready_at = None
            operator.playback = None
            operator.advise("")

    def _begin_practice(self) -> None:
        self.seats.participants = []
        self._enter(Phase.PRACTICE)
        self.reset_scene()

    def _next_scene(self) -> None:
        self.seed = next(self._seeds)
        self._begin_practice()

    def _cancel_countdown(self, news: str) -> None:
        self.log.add("cancelled", news)
        self._begin_practice()

    def _advance(self) -> None:
        if self.phase == Phase.PRACTICE and self.seats.operators:
            self._advance_practice()
        elif self.phase == Phase.COUNTDOWN:
            self._advance_countdown()
        elif self._buffer is not None:
            self._buffer.advance()
            if not self.env.agents:
                self._stop_recording(self._ending())
            elif self.seats.participants_gone:
                self._stop_recording("its operators had gone")

    def _ending(self) -> str:
        """Why the task has ended, in words."""
        return in_words(self.env.info()["failure"]) or "the task is done"

    def _advance_practice(self) -> None:
        if self.seats.all_ready:
            self._begin_countdown()
            return
        self.env.advance({}, self._practice_drivers)
        if not self.env.agents:
            self.log.add("scene", f"Practice starts again: {self._ending()}.")
            self.reset_scene()

    def _begin_countdown(self) -> None:
        self.log.add("countdown", f"The countdown to take {self.archive.next_number} began.")
        self._enter(Phase.COUNTDOWN)
        self.reset_scene()
        self._starters = self.seats.starters
        self.partners.prepare(operated=self._starters)
        self.archive.prepare()

    def _advance_countdown(self) -> None:
        """It lasts until every partner has given its first action."""
        has_run_out = self.now - self.change.frame >= COUNTDOWN_TICKS
        if self.seats.starters != self._starters:  # one has gone silent, or is back
            self._on_seats_changed()
        elif has_run_out and not self.partners.unprepared:
            self._start_recording()

    def _start_recording(self) -> None:
        operators = self._starters
        self._buffer = EpisodeBuffer(self.env, {**self.partners.drivers, **operators})
        self.seats.participants = list(operators.values())
        names = " and ".join(operator.name for operator in operators.values())
        take = f"take {self.archive.next_number}, in scene {self.seed}"
        self.log.add("recording", f"{names} began to record {take}.")
        self._enter(Phase.RECORDING)

    def _stop_recording(self, reason: str) -> None:
        assert self._buffer is not None
        buffer = self._buffer
        self._buffer = None  # first, so that an error below does not finish it twice
        episode = buffer.finish()
        take = f"Take {self.archive.next_number}"
        if episode is None:
            self.log.add("ended", f"{take} ended before anything was recorded: {reason}.")
            self._begin_practice()
        else:
            self.log.add("ended", f"{take} ended after {episode.duration_s:.0f} s: {reason}.")
            self.archive.review(episode)
            self._enter(Phase.REVIEW)

    def _keep(self, name: str) -> None:
        self.archive.start_keeping(name)
        self._enter(Phase.SAVING)

    def _finish_saving(self) -> None:
        # A restored episode may be of an earlier scene. Keeping it does not end the present one.
        of_this_scene = self.episode is not None and self.episode.provenance["seed"] == self.seed
        match self.archive.finish_job():
            case Outcome.KEPT if of_this_scene:
                self._next_scene()
            case Outcome.KEPT | Outcome.DISCARDED | Outcome.READ_FAILED:
                self._begin_practice()
            case Outcome.RESTORED:
                assert self.episode is not None
                self.env.begin(self.episode.provenance["seed"])  # so that it is seen in its room
                self.seats.participants = list(self.seats.present.values())
                self._enter(Phase.REVIEW)
            case Outcome.WRITE_FAILED:
                self._enter(Phase.REVIEW)
