"""The one simulation, its seats, and the round of ready, countdown, record, keep or discard. It knows no network."""

import functools
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from mate_data.episode.joint_episode import JointEpisode, StoreError
from mate_data.episode.provenance import describe_drivers
from mate_data.store.definitions import check_same_task
from mate_data.store.episode_store import EpisodeStore
from mate_envs.base.cache import cache_folder
from mate_envs.base.clock import TICK_HZ
from mate_envs.drivers.group import DriverGroup
from mate_envs.drivers.interface import Driver
from mate_envs.robot.action import ready_action
from mate_teleop.buttons import Press
from mate_teleop.discarded import DiscardedTake, DiscardedTakes
from mate_teleop.operator import Operator
from mate_teleop.protocol import (
    COUNTDOWN,
    PRACTICE,
    RECORDING,
    REVIEW,
    SAVING,
    Hello,
    Input,
    Refusal,
)
from mate_teleop.scenes import environment, fresh_seeds
from mate_teleop.take import Take

COUNTDOWN_TICKS = 3 * TICK_HZ
#: How long a session waits for an operator whose link broke.
SEAT_KEPT_TICKS = 30 * TICK_HZ
_REACTION_TICKS = 15  # a press this soon after a phase began was meant for the one before
_NOTICE_TICKS = 6 * TICK_HZ
_MOST_UNREAD_LINES = 100


class Session:
    """Call ``tick`` at 50 Hz with the number of the frame. Robots without an operator are driven by ``partner``."""

    def __init__(
        self,
        task: str,
        store: EpisodeStore,
        options: Mapping[str, Any] | None = None,
        partner: str | Mapping[str, str] = "expert",
        seed: int = 0,
        time_limit_s: float | None = None,
    ) -> None:
        self.env = env = environment(task, options or {}, time_limit_s)
        self.partners = DriverGroup(env, env.possible_agents, partner).drivers
        describe_drivers(
            env, {agent: each.describe() for agent, each in self.partners.items()}
        )  # or it raises later
        self.operators: dict[str, Operator] = {}
        self.now = self.kept = self.successes = self.attended_ticks = 0
        #: The episode that waits for a verdict.
        self.episode: JointEpisode | None = None
        #: Its number among this session's takes, and whether it had been discarded.
        self.take_number = 0
        self.restored = False
        #: Why that episode could not be saved, if it could not.
        self.save_failure = ""
        self.discarded = DiscardedTakes(store)
        #: Lines for the server's terminal, on what was discarded and restored. Whoever prints one removes it.
        self.journal = deque[str](maxlen=_MOST_UNREAD_LINES)
        self._takes = 0
        self._store, self._disk = store, ThreadPoolExecutor(1)
        #: The reading or writing that the phase ``saving`` waits for, and what takes its result.
        self._job: Future[Any] = Future()
        self._after_job: Callable[[], None] = self._after_keeping
        self._notice, self._noticed_at = "", 0
        self._take: Take | None = None
        self._recorders: list[Operator] = []
        self._seeds = fresh_seeds(env, store, seed)
        store.prepare()
        check_same_task(store, env.entry)
        self._next_scene()

    @property
    def notice(self) -> str:
        return self._notice if self.now - self._noticed_at < _NOTICE_TICKS else ""

    def _tell(self, notice: str) -> None:
        self._notice, self._noticed_at = notice, self.now

    def has_say(self, agent: str) -> bool:
        """Not an operator who came after the recording began."""
        return not self._recorders or self.operators[agent] in self._recorders

    def join(self, agent: str, hello: Hello) -> None:
        """The seat has no other connection."""
        seated = self.operators.get(agent)
        if seated and seated.is_same(hello):
            seated.reconnect(hello)
            return
        if seated and seated in self._recorders:
            raise Refusal(
                "seat_taken", f"{agent} is kept for {seated.hello.name} until this episode ends."
            )
        self.operators[agent] = Operator(hello, self.now)
        self._reseat()

    def leave(self, agent: str, for_good: bool) -> None:
        operator = self.operators[agent]
        operator.gone_at, operator.ready = self.now - SEAT_KEPT_TICKS * for_good, False
        if self.phase == COUNTDOWN:
            self._practise()

    def receive(self, agent: str, tracking: Input) -> None:
        operator = self.operators[agent]
        for press in operator.receive(tracking):
            if press.button == "x" and tracking.head:
                outcome = (
                    "calibrated"
                    if operator.calibrate(tracking)
                    else "recentred, but the arms were not stretched"
                )
                self._tell(f"{operator.hello.name}: {outcome}")
            elif self.counts(agent, press):
                self._press(operator, press.button)

    def counts(self, agent: str, press: Press) -> bool:
        """Whether the press began in the present phase, and comes from an operator who has a say."""
        return press.frame >= self.phase_began + _REACTION_TICKS and self.has_say(agent)

    def _press(self, operator: Operator, button: str) -> None:
        match self.phase, button:
            case "practice", "a":
                operator.ready = not operator.ready
            case "practice", "b":
                self._next_scene()
            case "practice", "restore" if self.discarded:
                self._restore(operator.hello.name)
            case "countdown", "b":
                self._practise()
            case "recording", "b":
                self._review()
            case "review", "a":
                self._keep()
            case "review", "b" if not self.notice:
                self._tell(
                    f"Take {self.take_number} has stopped already. It waits to be kept or discarded."
                )
            case "review", "discard":
                self._discard(operator.hello.name)

    def _enter(self, phase: str) -> None:
        self.phase, self.phase_began = phase, self.now
        for operator in self.operators.values():
            operator.ready = False

    def _reset(self) -> None:
        self.env.begin(self.seed)
        self._seat_crew()

    def _seat_crew(self) -> None:
        """For practice, in which the other robots stand."""
        env, standing = self.env, ready_action()
        for agent, action in zip(
            env.possible_agents, env.simulation.holding_actions(), strict=True
        ):
            if agent in self.operators:
                self.operators[agent].retargeter.restart(action)
        drivers = {
            agent: self.operators.get(agent, lambda _: standing) for agent in env.possible_agents
        }
        self._crew = DriverGroup(env, env.possible_agents, drivers)

    def _reseat(self) -> None:
        if self.phase == COUNTDOWN:
            self._practise()
        elif self.phase == PRACTICE:
            self._seat_crew()

    def _practise(self) -> None:
        self.episode, self._recorders, self.save_failure = None, [], ""
        self.restored = False
        self._enter(PRACTICE)
        self._reset()

    def _next_scene(self) -> None:
        self.seed = next(self._seeds)
        self._practise()

    def _review(self) -> None:
        assert self._take is not None
        take, self._take = self._take, None
        self.episode = take.finish()
        if self.episode is None:
            self._practise()
        else:
            self._takes += 1
            self.take_number = self._takes
            self._enter(REVIEW)

    def _start_job(self, job: Callable[[], object], after: Callable[[], None]) -> None:
        """Use the disk without holding up the ticks."""
        self._job = self._disk.submit(job)
        self._after_job = after
        self._enter(SAVING)

    def _back_to_review(self, failure: str) -> None:
        self.save_failure = failure
        self._tell(failure)
        self._enter(REVIEW)

    def _keep(self) -> None:
        assert self.episode is not None
        self._start_job(functools.partial(self._store.add, self.episode), self._after_keeping)

    def _count(self) -> None:
        """An episode counts as kept only once it is on the disk."""
        assert self.episode is not None
        self.kept += 1
        self.successes += self.episode.success
        self.episode = None
        if self.restored:
            self.discarded.delete_first()

    def _after_keeping(self) -> None:
        if error := self._job.exception():
            self._back_to_review(f"Not saved. {error}")
            return
        assert self.episode is not None
        of_this_scene = self.episode.provenance["seed"] == self.seed
        self._tell(f"Take {self.take_number} is kept.")
        self._count()
        if of_this_scene:
            self._next_scene()
        else:
            self._practise()

    def _discard(self, name: str) -> None:
        assert self.episode is not None
        if self.restored:
            take = self.discarded.first
            self.discarded.pass_over_first()
            self._announce_discarded(name, take)
        else:
            write = functools.partial(self.discarded.add, self.take_number, self.episode)
            self._start_job(write, functools.partial(self._after_discarding, name))

    def _after_discarding(self, name: str) -> None:
        if error := self._job.exception():
            self._back_to_review(f"Not discarded, since it could not be set aside. {error}")
        else:
            self._announce_discarded(name, self._job.result())

    def _announce_discarded(self, name: str, take: DiscardedTake) -> None:
        notice = f"{name} discarded take {take.number}. It can be restored until the server stops."
        self._tell(notice)
        self.journal.append(f"{notice} Its file is {take.path}")
        self._practise()

    def _restore(self, name: str) -> None:
        self._start_job(self.discarded.read_first, functools.partial(self._after_restoring, name))

    def _after_restoring(self, name: str) -> None:
        number = self.discarded.first.number
        if error := self._job.exception():
            self._tell(f"Take {number} cannot be restored. {error}")
            self.discarded.pass_over_first()
            self._practise()
        else:
            self._tell(f"{name} restored take {number}. It waits to be kept or discarded.")
            self.episode = self._job.result()
            self.take_number = number
            self.restored = True
            self._recorders = list(self._present.values())
            self._enter(REVIEW)
        self.journal.append(self.notice)

    def _abandoned(self, operator: Operator) -> bool:
        return operator.gone_at is not None and self.now - operator.gone_at >= SEAT_KEPT_TICKS

    @property
    def _present(self) -> dict[str, Operator]:
        """Not one who is connected but has long been silent, such as with the headset off. Nobody waits for them."""
        return {
            agent: operator
            for agent, operator in self.operators.items()
            if operator.silent_ticks < SEAT_KEPT_TICKS and not self._abandoned(operator)
        }

    @property
    def _deserted(self) -> bool:
        return not any(operator in self._recorders for operator in self._present.values())

    def tick(self, now: int) -> None:
        self.attended_ticks += (now - self.now) * any(
            each.gone_at is None for each in self._present.values()
        )
        self.now = now
        for agent, operator in list(self.operators.items()):
            operator.watch(now)
            if self._abandoned(operator) and not operator.log:
                del self.operators[agent]
                self._reseat()
        if self.phase == SAVING and self._job.done():
            self._after_job()
        elif self.phase == REVIEW and self._deserted and not self.notice:
            self._keep()  # nobody is left to judge it
        else:
            try:
                self._drive()
            except (
                Exception
            ) as error:  # a policy may raise anything, and the operators' work must outlive that
                self._tell(f"A driver failed: {error!r:.200}")
                (self._review if self._take else self._practise)()

    def _drive(self) -> None:
        if self.phase == PRACTICE and self.operators:
            self._tick_practice()
        elif self.phase == COUNTDOWN and self.now - self.phase_began >= COUNTDOWN_TICKS:
            present = self._present
            drivers: dict[str, Driver] = {**self.partners, **present}
            self._take, self._recorders = Take(self.env, drivers), list(present.values())
            self._enter(RECORDING)
        elif self._take is not None:
            self.env.advance({}, self._take.crew)
            if not self.env.agents or self._deserted:
                self._review()

    def _tick_practice(self) -> None:
        present = self._present.values()
        if present and all(each.ready and each.linked and not each.untracked for each in present):
            self._enter(COUNTDOWN)
            self._reset()
            return
        self.env.advance({}, self._crew)
        if not self.env.agents:
            self._tell(f"Practice starts again: {self.env.info()['failure'] or 'done'}")
            self._reset()

    def _keep_last(self) -> None:
        assert self.episode is not None
        try:
            self._store.add(self.episode)
        except StoreError as error:
            path = EpisodeStore(cache_folder() / "unsaved").add(self.episode)
            raise StoreError(f"{error} The last one is in {path}. Move it into a store.") from error
        self._count()

    def close(self) -> None:
        """Keep the take that has not been discarded, if there is one, and delete those that have."""
        try:
            self._disk.shutdown()
            if self.phase == SAVING:
                self._after_job()
            if self._take is not None:
                self._review()
            if self.episode is not None:
                self._keep_last()
            if self.discarded:
                self.journal.append(f"Discarded takes deleted: {len(self.discarded)}.")
            self.discarded.close()
        finally:
            self.env.close()
