"""Decides, tick by tick, whether the robot moves: arming, trials, holding and going limp."""

from collections.abc import Collection, Sequence

from deploy_g1.control.legs import STEP_WITHIN_S, LegWatch
from deploy_g1.control.motion import Motion
from deploy_g1.control.operator import OperatorCommand
from deploy_g1.control.safety import GRACE_S, HUNG_S, Hazard, hazards
from deploy_g1.control.walking import Walking
from deploy_g1.link.services import Steps
from deploy_g1.link.state import Vitals
from deploy_g1.protocol.builds import locked_joints
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.phases import IN_TRIAL, MARKED_FAILURE, SUCCESS, Phase
from mate_envs.base.arrays import Array
from mate_envs.robot import action as layout

#: A confirmation counts only after this long without one, so that a held key or button confirms nothing.
_QUIET_S = 1.0
_SETTLING_S = 1.0
#: A robot that is silent for this long may have been restarted, so it must be armed again.
_SILENT_S = 10.0
_STOPS = {
    OperatorCommand.DAMP: Hazard("operator_damped", "The operator made the robot go limp.", damps=True),
    OperatorCommand.STOP: Hazard("operator_stopped", "The operator stopped the robot."),
}
_LEGS_STALLED = Hazard(
    "legs_stalled",
    f"The legs made no step in {STEP_WITHIN_S:g} s of walk commands. Check the mode and the ropes.",
)
_MARKS = {
    OperatorCommand.FAILURE: Hazard(MARKED_FAILURE, "The operator marked a failure."),
    OperatorCommand.SUCCESS: Hazard(SUCCESS, "The operator marked a success."),
}


class Supervisor:
    """Nothing is sent to a motor before the operator has confirmed it. In a dry run, nothing ever is."""

    def __init__(self, walking: Walking, motion: Motion, vitals: Vitals, dry_run: bool) -> None:
        self._walking, self.motion, self._vitals, self._dry_run = walking, motion, vitals, dry_run
        self.phase = Phase.IDLE
        #: Why the last trial, or the way to it, ended.
        self.ending = Hazard("", "")
        #: Whether we command the motors.
        self.engaged = False
        self._legs = LegWatch()
        self._work: Steps[None] | None = None
        self._wishes: Collection[OperatorCommand] = ()
        self._goal: Array | None = None
        self._now = self._fresh_until = self._confirmed_at = 0.0

    def start(self) -> None:
        """Ask the operator for a trial."""
        if self.phase == Phase.RELEASING:
            self.ending = Hazard("released", "The robot is being released.")
        elif self.phase != Phase.DAMPED:
            self.motion.stand()
            self._work, self.phase, self.ending = self._trial(), Phase.CHECKING, Hazard("", "")

    def act(self, action: Array, until: float) -> None:
        """``until`` is when its step ends, on the clock of ``tick``."""
        if self.phase in IN_TRIAL:
            self._goal, self._fresh_until = action, until + GRACE_S

    def stop(self, why: Hazard) -> None:
        """A robot that we do not command is left alone. One that has gone limp stays so."""
        if self.phase == Phase.DAMPED:
            return
        self.motion.stand()
        if why.damps and self.engaged:
            self._work, self.phase, self.ending = None, Phase.DAMPED, why
        elif self._work is not None:
            self._work, self.phase, self.ending = (
                None,
                Phase.HOLDING if self.engaged else Phase.IDLE,
                why,
            )

    def withdraw(self, why: Hazard) -> None:
        """The program's own stop, which does not undo the operator's release."""
        if self.phase != Phase.RELEASING:
            self.stop(why)

    def release(self) -> None:
        """Give the robot up: to Unitree's walking, or to the ropes. One that we walk in a trial is only stopped."""
        ours = self._walking.we_balance
        self.withdraw(
            Hazard("released", "The robot was released.", damps=ours and self.phase not in IN_TRIAL)
        )
        if self.phase == Phase.HOLDING and not ours:
            self._work, self.phase = self._hand_back(), Phase.RELEASING

    def tick(self, now: float, wishes: Collection[OperatorCommand], of_trial: Sequence[Hazard] = ()) -> None:
        """``of_trial`` has the hazards that matter only to a policy."""
        self._now, self._wishes = now, wishes
        found = hazards(self._vitals, self._walking.we_balance and self.engaged)
        found += self._hazards_of_walking() if self.engaged else []
        endings = _STOPS | _MARKS if self.phase in IN_TRIAL else _STOPS
        asked = [ending for wish, ending in endings.items() if wish in wishes]
        if (
            self.phase == Phase.RELEASING
        ):  # a fault must not keep the operator from giving the robot up
            found, of_trial = [hazard for hazard in found if hazard.damps], ()
        if causes := sorted([*found, *of_trial, *asked], key=lambda cause: not cause.damps):
            self.stop(causes[0])
        if self.engaged and (OperatorCommand.RELEASE in wishes or any(hazard.releases for hazard in found)):
            self.release()
        if self.engaged and self._vitals.state_age_s > _SILENT_S:
            self._disarm()
        try:
            if self._work is not None:
                next(self._work, None)
        except RobotError as error:
            self.stop(Hazard("refused", str(error)))
        self._send()
        self._confirmed_at = now if OperatorCommand.CONFIRM in wishes else self._confirmed_at

    def _hazards_of_walking(self) -> list[Hazard]:
        speeds, angles = self.motion.action[layout.VELOCITY], self._vitals.readings.joint_pos[0]
        stalled = [_LEGS_STALLED] if self._legs.is_stalled(speeds, angles) else []
        return self._walking.hazards() + stalled

    def _send(self) -> None:
        if self.phase == Phase.DAMPED:
            self._walking.damp()
        elif self.engaged:
            motion = self.motion
            self._walking.send(
                motion.command(self._vitals.readings), motion.weight, motion.action[layout.VELOCITY]
            )

    def _confirmation(self, phase: Phase) -> Steps[None]:
        self.phase = phase
        yield
        while not (OperatorCommand.CONFIRM in self._wishes and self._now - self._confirmed_at >= _QUIET_S):
            yield

    def _wait(self, seconds: float) -> Steps[None]:
        until = self._now + seconds
        while self._now < until:
            yield

    def _arm(self) -> Steps[None]:
        motion, walking = self.motion, self._walking
        if not (self.engaged and walking.we_balance):
            yield from walking.check()
        if not motion.at_start:
            yield from self._confirmation(Phase.CONFIRM_RAMP)
            self.phase = Phase.RAMPING
            if not self.engaged:
                yield from walking.check()  # the operator may have taken long
                yield from walking.take_over()
                walking.open()
                motion.engage(self._vitals.readings, bool(locked_joints(self._vitals.variant)))
                self.engaged = True
            while not motion.at_start:
                motion.ramp()
                yield
        if not motion.controlled:
            if walking.we_balance:
                yield from self._confirmation(Phase.CONFIRM_BALANCE)
            motion.start_controller()
        yield from self._confirmation(Phase.CONFIRM_TRIAL)

    def _trial(self) -> Steps[None]:
        if not self._dry_run:
            yield from self._arm()
        self._goal, self._fresh_until = None, self._now + GRACE_S
        while (late_s := self._now - self._fresh_until) < HUNG_S:
            self.phase = Phase.RUNNING if late_s <= 0 else Phase.PAUSED
            if self._goal is not None and late_s <= 0:
                self.motion.follow(self._goal)
            else:
                self.motion.stand()
            yield
        self.stop(Hazard("policy_hung", f"No action came for {HUNG_S:g} s."))

    def _hand_back(self) -> Steps[None]:
        yield from self._wait(_SETTLING_S)
        while self.motion.weight:
            self.motion.fade()
            yield
        yield from self._wait(0.1)  # so that the last weight is sure to arrive
        self._disarm()

    def _disarm(self) -> None:
        self.motion.reset()
        self._work, self.phase, self.engaged = None, Phase.IDLE, False
