"""Which operator drives which robot, and how long a seat is kept for one who has gone."""

from enum import Enum, auto

from msgspec.structs import replace

from mate_envs.base.clock import TICK_HZ
from mate_envs.robot.actions import ActionLayout
from mate_teleop.protocol import Hello, Refusal
from mate_teleop.session.log import Log
from mate_teleop.session.operator import Operator
from mate_teleop.session.pseudonyms import Pseudonyms

_SEAT_KEPT_S = 30
#: How long a session waits for an operator whose link broke.
SEAT_KEPT_TICKS = _SEAT_KEPT_S * TICK_HZ
#: How long operators who are ready wait for one who is in the guided practice.
LEARNER_AWAITED_TICKS = 60 * TICK_HZ
_BRIEF_GAP_TICKS = TICK_HZ  # a page reconnects to change its device, which is no news


class _Presence(Enum):
    HERE = auto()
    DISCONNECTED = auto()
    SILENT = auto()
    GONE = auto()


_NEWS = {
    _Presence.HERE: "is back in {}.",
    _Presence.DISCONNECTED: f"lost the connection. {{}} is kept for them for {_SEAT_KEPT_S} s.",
    _Presence.SILENT: f"has sent nothing for {_SEAT_KEPT_S} s. Nobody waits for {{}} any longer.",
    _Presence.GONE: "left {}.",
}


class Seats:
    """The operators of a session. Times are frame numbers.

    Args:
        layout: The layout of the robots' actions.
        pseudonyms: They spell the operators' names.
        log: It is told who comes and goes.

    Attributes:
        operators: By robot. An empty seat has no entry.
        participants: The operators of the episode that is being recorded or reviewed. Their seats
            are kept for them, and only their buttons count.
    """

    def __init__(self, layout: ActionLayout, pseudonyms: Pseudonyms, log: Log) -> None:
        self.operators: dict[str, Operator] = {}
        self.participants: list[Operator] = []
        self._layout = layout
        self._pseudonyms = pseudonyms
        self._log = log
        self._logged: dict[str, _Presence] = {}
        self._now = 0

    @property
    def present(self) -> dict[str, Operator]:
        """The operators that the session waits for, by robot.

        That leaves out one who is connected but has long been silent, as with the headset off.
        """
        return {
            agent: operator
            for agent, operator in self.operators.items()
            if operator.silent_ticks < SEAT_KEPT_TICKS and not self._has_abandoned(operator)
        }

    @property
    def anyone_connected(self) -> bool:
        """Whether one of the present operators has a connection."""
        return any(operator.gone_at is None for operator in self.present.values())

    @property
    def starters(self) -> dict[str, Operator]:
        """Those who are present and not in the guided practice, by robot."""
        return {agent: each for agent, each in self.present.items() if not each.learning}

    @property
    def learners_awaited_ticks(self) -> int | None:
        """For how much longer the others wait for learners, or None unless they are all ready."""
        starters = self.starters.values()
        ready_at = [each.ready_at for each in starters if each.ready_at is not None]
        if not starters or len(ready_at) < len(starters):
            return None
        if len(starters) == len(self.present):
            return 0
        return max(0, max(ready_at) + LEARNER_AWAITED_TICKS - self._now)

    @property
    def all_ready(self) -> bool:
        """Whether all who are waited for, at least one, are ready, linked and fully tracked."""
        if self.learners_awaited_ticks != 0:
            return False
        return all(each.linked and not each.untracked for each in self.starters.values())

    @property
    def participants_gone(self) -> bool:
        """Whether none of the participants is present."""
        return not any(operator in self.participants for operator in self.present.values())

    def takes_part(self, agent: str) -> bool:
        """Whether the operator of `agent` takes part. One who joined in the recording does not."""
        return not self.participants or self.operators[agent] in self.participants

    def join(self, agent: str, hello: Hello) -> bool:
        """Seat an operator. The seat must have no other connection.

        Args:
            agent: The robot.
            hello: The client's first message.

        Returns:
            True for a new operator, and False for one who has come back.

        Raises:
            Refusal: If the seat is kept for a participant with another pseudonym.
        """
        hello = replace(hello, name=self._pseudonyms.spelling(hello.name))
        seated = self.operators.get(agent)
        if seated and seated.is_same(hello):
            seated.reconnect(hello)
            return False
        if seated and seated in self.participants:
            raise Refusal(
                "seat_taken",
                f"{agent} is kept for {seated.name} until this take is kept or discarded. "
                "If that is you, join with that pseudonym. If not, join again afterwards.",
            )
        if seated:
            self._log_presence(agent, _Presence.GONE)
        self._pseudonyms.remember(hello.name)
        self.operators[agent] = Operator(hello, self._layout, self._now)
        self._logged[agent] = _Presence.HERE
        self._log.add("joined", f"{hello.name} joined as {agent}.")
        return True

    def leave(self, agent: str, for_good: bool) -> None:
        """The connection of `agent` has ended. Unless that is `for_good`, the seat is kept."""
        operator = self.operators[agent]
        operator.ready_at = None
        operator.playback = None
        operator.gone_at = self._now - SEAT_KEPT_TICKS if for_good else self._now

    def tick(self, now: int) -> bool:
        """Advance to the frame `now`. Returns whether an abandoned seat has become empty."""
        self._now = now
        emptied = False
        for agent, operator in list(self.operators.items()):
            operator.tick(now)
            self._log_presence(agent, self._presence(agent))
            if self._has_abandoned(operator) and operator.log is None:
                del self.operators[agent]
                emptied = True
        return emptied

    def _presence(self, agent: str) -> _Presence:
        operator = self.operators[agent]
        if self._has_abandoned(operator):
            return _Presence.GONE
        if operator.gone_at is None:
            is_silent = operator.silent_ticks >= SEAT_KEPT_TICKS
            return _Presence.SILENT if is_silent else _Presence.HERE
        if self._now - operator.gone_at < _BRIEF_GAP_TICKS:
            return self._logged[agent]
        return _Presence.DISCONNECTED

    def _log_presence(self, agent: str, presence: _Presence) -> None:
        if presence == self._logged[agent]:
            return
        self._logged[agent] = presence
        text = f"{self.operators[agent].name} {_NEWS[presence].format(agent)}"
        self._log.add("joined" if presence == _Presence.HERE else "left", text)

    def _has_abandoned(self, operator: Operator) -> bool:
        return operator.gone_at is not None and self._now - operator.gone_at >= SEAT_KEPT_TICKS
