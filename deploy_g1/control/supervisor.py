"""Decides, tick by tick, whether the robot moves: arming, trials, holding and going limp."""

from collections.abc import Collection, Sequence

import numpy as np

from deploy_g1.control.legs import STEP_WITHIN_S, LegWatch
from deploy_g1.control.motion import Motion
from deploy_g1.control.operator import OperatorCommand
from deploy_g1.control.safety import GRACE_S, HUNG_S, Hazard, gravest_first, hazards
from deploy_g1.control.walking import Walking
from deploy_g1.link.services import Steps
from deploy_g1.link.state import RobotState
from deploy_g1.protocol.builds import locked_joints
from deploy_g1.protocol.errors import RobotError
from deploy_g1.protocol.phases import IN_TRIAL, MARKED_FAILURE, SUCCESS, Phase
from mate_envs.base.arrays import Array

#: A confirmation counts only after this long without one, so a held key or button confirms nothing.
_QUIET_S = 1.0
#: On a release, the robot stands for this long before its arms fade back to Unitree's.
_SETTLING_S = 1.0
#: The last blend weight is repeated for this long, so that it is sure to arrive.
_LAST_WEIGHT_S = 0.1
#: A robot that is silent for this long may have been restarted, so it must be armed again.
_SILENT_S = 10.0

_NOT_ENDED = Hazard("", "")
_LEGS_STALLED = Hazard(
    "legs_stalled",
    f"The legs made no step in {STEP_WITHIN_S:g} s of walk commands. Check the mode and the ropes.",
)
#: These commands count in every phase.
_STOPS = {
    OperatorCommand.DAMP: Hazard(
        "operator_damped", "The operator made the robot go limp.", damps=True
    ),
    OperatorCommand.STOP: Hazard("operator_stopped", "The operator stopped the robot."),
}
#: These count only in a trial.
_MARKS = {
    OperatorCommand.FAILURE: Hazard(MARKED_FAILURE, "The operator marked a failure."),
    OperatorCommand.SUCCESS: Hazard(SUCCESS, "The operator marked a success."),
}


class Supervisor:
    """The state machine of the control process.

    Nothing is sent to a motor before the operator has confirmed it. What takes many ticks, such as
    arming and then running a trial, is a *procedure*: a generator that `tick` advances by one step.
    A stop drops the procedure.

    Args:
        walking: The way of walking, which sends the commands.
        motion: What computes the commands.
        state: What the robot reports. The caller keeps it up to date.
        dry_run: Whether trials run without arming, so that no command is ever sent.

    Attributes:
        phase: What it is doing.
        ending: Why the last trial, or the way to it, ended. Its reason is `""` before that.
        engaged: Whether we command the motors.
    """

    def __init__(self, walking: Walking, motion: Motion, state: RobotState, dry_run: bool) -> None:
        self._walking = walking
        self.motion = motion
        self._state = state
        self._dry_run = dry_run
        self.phase = Phase.IDLE
        self.ending = _NOT_ENDED
        self.engaged = False
        self._legs = LegWatch()
        self._procedure: Steps[None] | None = None
        self._commands: Collection[OperatorCommand] = ()
        self._now = 0.0
        self._confirmed_at = 0.0
        self._may_rise = False
        self._goal: Array | None = None
        self._goal_expires_at = 0.0

    def start(self) -> None:
        """Ask the operator for a trial."""
        if self.phase == Phase.RELEASING:
            self.ending = Hazard("released", "The robot is being released.")
        elif self.phase != Phase.DAMPED:
            self.motion.stand()
            self._procedure = self._run_trial()
            self.phase = Phase.CHECKING
            self.ending = _NOT_ENDED

    def act(self, action: Array, until: float) -> None:
        """Follow an action, if a trial is running.

        Args:
            action: The policy's action.
            until: When its step ends, on the clock of `tick`.
        """
        if self.phase in IN_TRIAL:
            self._goal = action
            self._goal_expires_at = until + GRACE_S

    def stop(self, cause: Hazard) -> None:
        """Hold, or go limp if `cause` damps.

        A robot that we do not command is left alone. One that has gone limp stays so.
        """
        if self.phase == Phase.DAMPED:
            return
        self.motion.stand()
        if cause.damps and self.engaged:
            self._procedure = None
            self.phase = Phase.DAMPED
            self.ending = cause
        elif self._procedure is not None:
            self._procedure = None
            self.phase = Phase.HOLDING if self.engaged else Phase.IDLE
            self.ending = cause

    def withdraw(self, cause: Hazard) -> None:
        """Stop for the client's own `cause`, which does not undo the operator's release."""
        if self.phase != Phase.RELEASING:
            self.stop(cause)

    def release(self) -> None:
        """Give the robot up: to Unitree's walking, or to the ropes.

        A robot that our walker balances in a trial is only stopped.
        """
        we_balance = self._walking.we_balance
        goes_limp = we_balance and self.phase not in IN_TRIAL
        self.withdraw(Hazard("released", "The robot was released.", damps=goes_limp))
        if self.phase == Phase.HOLDING and not we_balance:
            self._procedure = self._give_arms_back()
            self.phase = Phase.RELEASING

    def tick(
        self,
        now: float,
        commands: Collection[OperatorCommand],
        client_hazards: Sequence[Hazard] = (),
    ) -> None:
        """Stop if there is a cause, advance the procedure, and command the motors.

        Args:
            now: The time in seconds.
            commands: What the operator asks for in this tick.
            client_hazards: What is wrong with the client's keyboard and camera.
        """
        self._now = now
        self._commands = commands
        robot_hazards = self._robot_hazards()
        if self.phase == Phase.RELEASING:
            # A fault must not keep the operator from giving the robot up.
            robot_hazards = [hazard for hazard in robot_hazards if hazard.damps]
            client_hazards = ()
        causes = gravest_first([*robot_hazards, *client_hazards, *self._operator_stops()])
        if causes:
            self.stop(causes[0])

        must_release = any(hazard.releases for hazard in robot_hazards)
        if self.engaged and (OperatorCommand.RELEASE in commands or must_release):
            self.release()
        if self.engaged and self._state.state_age_s > _SILENT_S:
            self._disarm()

        self._rise_on_command()
        self._advance_procedure()
        self._send()
        if OperatorCommand.CONFIRM in commands:
            self._confirmed_at = now

    def _robot_hazards(self) -> list[Hazard]:
        motion = self.motion
        we_balance = self._walking.we_balance and self.engaged
        found = hazards(self._state, we_balance, motion.layout, motion.bend)
        if self.engaged:
            found += self._walking.hazards()
            # No step is due while the robot straightens up to walk.
            speeds = np.zeros_like(motion.speeds) if motion.is_bent else motion.speeds
            if self._legs.is_stalled(speeds, self._state.readings.joint_pos[0]):
                found.append(_LEGS_STALLED)
        return found

    def _operator_stops(self) -> list[Hazard]:
        endings = (_STOPS | _MARKS) if self.phase in IN_TRIAL else _STOPS
        return [ending for command, ending in endings.items() if command in self._commands]

    def _rise_on_command(self) -> None:
        """A robot that holds straightens up for as long as the operator keeps the button down.

        This needs no client, and works despite a fault: a squat heats the motors, and a hot motor
        refuses the next trial. After a stop, the button must be pressed anew.
        """
        is_holding = self.phase in (Phase.HOLDING, Phase.CONFIRM_RAMP)
        if not is_holding or self._operator_stops():
            self._may_rise = False
        elif OperatorCommand.RISE not in self._commands:
            self._may_rise = True
        elif self._may_rise:
            self.motion.rise(self._state.readings)

    def _advance_procedure(self) -> None:
        if self._procedure is None:
            return
        try:
            next(self._procedure, None)
        except RobotError as error:
            self.stop(Hazard("refused", str(error)))

    def _send(self) -> None:
        if self.phase == Phase.DAMPED:
            self._walking.damp()
        elif self.engaged:
            command = self.motion.command(self._state.readings)
            self._walking.send(command, self.motion.weight, self.motion.speeds)

    def _is_newly_confirmed(self) -> bool:
        was_quiet = self._now - self._confirmed_at >= _QUIET_S
        return OperatorCommand.CONFIRM in self._commands and was_quiet

    def _wait_for_confirmation(self, phase: Phase) -> Steps[None]:
        self.phase = phase
        yield
        while not self._is_newly_confirmed():
            yield

    def _wait(self, seconds: float) -> Steps[None]:
        until = self._now + seconds
        while self._now < until:
            yield

    def _engage(self) -> Steps[None]:
        yield from self._walking.check()  # again, since the operator may have taken long
        yield from self._walking.take_over()
        self._walking.open()
        locked_waist = bool(locked_joints(self._state.mode_machine))
        self.motion.engage(self._state.readings, locked_waist)
        self.engaged = True

    def _arm(self) -> Steps[None]:
        motion = self.motion
        walking = self._walking
        if not (self.engaged and walking.we_balance):
            yield from walking.check()
        if not motion.at_start:
            yield from self._wait_for_confirmation(Phase.CONFIRM_RAMP)
            self.phase = Phase.RAMPING
            if not self.engaged:
                yield from self._engage()
            while not motion.at_start:
                motion.ramp(self._state.readings)
                yield
        if not motion.controlled:
            if walking.we_balance:
                yield from self._wait_for_confirmation(Phase.CONFIRM_BALANCE)
            motion.start_controller()
        yield from self._wait_for_confirmation(Phase.CONFIRM_TRIAL)

    def _run_trial(self) -> Steps[None]:
        if not self._dry_run:
            yield from self._arm()
        self._goal = None
        self._goal_expires_at = self._now + GRACE_S
        while (late_s := self._now - self._goal_expires_at) < HUNG_S:
            is_in_time = late_s <= 0
            self.phase = Phase.RUNNING if is_in_time else Phase.PAUSED
            if self._goal is not None and is_in_time:
                self.motion.follow(self._goal)
            else:
                self.motion.stand()
            yield
        self.stop(Hazard("policy_hung", f"No action came for {HUNG_S:g} s."))

    def _give_arms_back(self) -> Steps[None]:
        yield from self._wait(_SETTLING_S)
        while self.motion.weight:
            self.motion.fade()
            yield
        yield from self._wait(_LAST_WEIGHT_S)
        self._disarm()

    def _disarm(self) -> None:
        self.motion.reset()
        self._procedure = None
        self.phase = Phase.IDLE
        self.engaged = False
