"""What the operators' buttons do to a session."""

from mate_teleop.protocol import Input, Phase, Watch
from mate_teleop.session.advice import JUST_JOINED, ONLY_WATCHING, advice_for
from mate_teleop.session.buttons import Button, Press
from mate_teleop.session.operator import Operator
from mate_teleop.session.playback import Playback
from mate_teleop.session.presses import follows_joining
from mate_teleop.session.state_machine import StateMachine


class Session(StateMachine):
    """A `StateMachine` that operators drive with their inputs."""

    def receive(self, agent: str, tracking: Input) -> None:
        """Take the input `tracking` from the operator of `agent`, and act on its buttons."""
        if self.closed:
            return  # inputs still arrive while the sockets close
        operator = self.seats.operators[agent]
        already_held = set(operator.buttons.holding)
        for press in operator.receive(tracking):
            if press.button == Button.X and tracking.head:
                self._calibrate(operator, tracking)
            elif press.button not in (Button.X, Button.Y):
                self._on_press(agent, press)
        # Even a tap is answered at once if holding on would do nothing.
        for press in operator.buttons.holding.keys() - already_held:
            if not self.accepts(agent, press):
                self._refuse(agent, press)
        if self.phase == Phase.PRACTICE:
            operator.learning = tracking.learning and not operator.ready

    def watch(self, agent: str, request: Watch) -> None:
        """Show the operator of `agent` the episode in review, as in the `request`."""
        pending = self.archive.pending
        if self.phase != Phase.REVIEW or pending is None or pending.number != request.take:
            return
        playback = None
        if request.tick is not None:
            last_tick = len(pending.episode)
            playback = Playback(last_tick, min(request.tick, last_tick), request.playing)
        self.seats.operators[agent].playback = playback

    def meanings(self, agent: str) -> dict[Button, str]:
        """Returns what A, B and the held buttons of the operator of `agent` do at present."""
        operator = self.seats.operators[agent]
        meanings = {}
        if self.phase == Phase.PRACTICE:
            meanings[Button.A] = "not ready" if operator.ready else "ready"
            meanings[Button.B] = "next scene"
            if self.archive.discarded:
                meanings[Button.RESTORE] = f"restore take {self.archive.discarded.first.number}"
        elif self.phase == Phase.COUNTDOWN:
            meanings[Button.B] = "cancel"
        elif self.phase == Phase.RECORDING and self.seats.takes_part(agent):
            meanings[Button.B] = "stop"
        elif self.phase == Phase.REVIEW and self.seats.takes_part(agent):
            meanings[Button.A] = "keep"
            meanings[Button.DISCARD] = "discard"
            if operator.hello.assisted:
                meanings[Button.B] = "stop watching" if operator.playback else "watch"
        return meanings

    def accepts(self, agent: str, press: Press) -> bool:
        """Whether `press` has a meaning for the operator of `agent`, and they had seen it."""
        operator = self.seats.operators[agent]
        return press.button in self.meanings(agent) and self.change.counts(press, operator)

    def _on_press(self, agent: str, press: Press) -> None:
        if not self.accepts(agent, press):
            self._refuse(agent, press)
            return
        operator = self.seats.operators[agent]
        name = operator.name
        operator.advise("")
        match self.phase, press.button:
            case Phase.PRACTICE, Button.A:
                self._toggle_ready(operator)
            case Phase.PRACTICE, Button.B:
                self.log.add("scene", f"{name} skipped scene {self.seed}.")
                self._next_scene()
            case Phase.PRACTICE, Button.RESTORE:
                self.archive.start_restoring(name)
                self._enter(Phase.SAVING)
            case Phase.COUNTDOWN, Button.B:
                self._cancel_countdown(f"{name} cancelled the countdown.")
            case Phase.RECORDING, Button.B:
                self._stop_recording(f"{name} stopped it")
            case Phase.REVIEW, Button.A:
                self._keep(name)
            case Phase.REVIEW, Button.B:
                assert self.episode is not None
                operator.playback = None if operator.playback else Playback(len(self.episode))
            case Phase.REVIEW, Button.DISCARD:
                self._discard(name)

    def _refuse(self, agent: str, press: Press) -> None:
        operator = self.seats.operators[agent]
        is_clutch = press.button == Button.DISCARD and operator.presses_clutch
        if is_clutch and self.phase != Phase.REVIEW:
            return
        if not self.seats.takes_part(agent):
            operator.advise(ONLY_WATCHING)
        elif follows_joining(press, operator):
            operator.advise(JUST_JOINED)
        else:
            operator.advise(advice_for(press.button, self.change, self.archive))

    def _toggle_ready(self, operator: Operator) -> None:
        operator.ready_at = None if operator.ready else self.now
        state = "ready" if operator.ready else "no longer ready"
        self.log.add("ready", f"{operator.name} is {state}.")

    def _calibrate(self, operator: Operator, tracking: Input) -> None:
        if operator.calibrate(tracking):
            self.log.add("calibrated", f"{operator.name} calibrated.")
        else:
            news = f"{operator.name} recentred, but the arms were not stretched."
            self.log.add("calibrated", news)

    def _discard(self, name: str) -> None:
        assert self.archive.pending is not None
        if self.archive.pending.restored:
            self.archive.discard_again(name)
            self._begin_practice()
        else:
            self.archive.start_discarding(name)
            self._enter(Phase.SAVING)
