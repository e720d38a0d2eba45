"""Which operator drives which robot, and how long a seat is kept for one who has gone."""

from mate_envs.base.clock import TICK_HZ
from mate_envs.robot.actions import ActionLayout
from mate_teleop.protocol import Hello, Refusal
from mate_teleop.session.operator import Operator

#: How long a session waits for an operator whose link broke.
SEAT_KEPT_TICKS = 30 * TICK_HZ


class Seats:
    """The operators of a session. Times are frame numbers.

    Args:
        layout: The layout of the robots' actions.

    Attributes:
        operators: By robot. An empty seat has no entry.
        participants: The operators of the episode that is being recorded or reviewed. Their seats
            are kept for them, and only their buttons count.
    """

    def __init__(self, layout: ActionLayout) -> None:
        self.operators: dict[str, Operator] = {}
        self.participants: list[Operator] = []
        self._layout = layout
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
    def all_ready(self) -> bool:
        """Whether somebody is present, and all who are are ready, linked and fully tracked."""
        present = self.present.values()
        if not present:
            return False
        return all(each.ready and each.linked and not each.untracked for each in present)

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
        seated = self.operators.get(agent)
        if seated and seated.is_same(hello):
            seated.reconnect(hello)
            return False
        if seated and seated in self.participants:
            reason = f"{agent} is kept for {seated.hello.name} until this episode ends."
            raise Refusal("seat_taken", reason)
        self.operators[agent] = Operator(hello, self._layout, self._now)
        return True

    def leave(self, agent: str, for_good: bool) -> None:
        """The connection of `agent` has ended. Unless that is `for_good`, the seat is kept."""
        operator = self.operators[agent]
        operator.ready = False
        operator.gone_at = self._now - SEAT_KEPT_TICKS if for_good else self._now

    def tick(self, now: int) -> bool:
        """Advance to the frame `now`. Returns whether an abandoned seat has become empty."""
        self._now = now
        emptied = False
        for agent, operator in list(self.operators.items()):
            operator.tick(now)
            if self._has_abandoned(operator) and operator.log is None:
                del self.operators[agent]
                emptied = True
        return emptied

    def _has_abandoned(self, operator: Operator) -> bool:
        return operator.gone_at is not None and self._now - operator.gone_at >= SEAT_KEPT_TICKS
