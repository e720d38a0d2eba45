"""What Unitree's own computer does: its modes, its walking, and whose commands the motors get."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from deploy_g1.protocol.dds_types import HandCmd, LowCmd, MotorCmd
from deploy_g1.standin import tables
from deploy_g1.standin.body import WalkCommand
from deploy_g1.standin.delay import Delay
from deploy_g1.standin.motors import (
    ARMS,
    BODY,
    HANDS,
    KD,
    KP,
    LOWER_BODY,
    MOTORS_PER_HAND,
    Q,
    command_table,
)
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import towards

# Our walker plays Unitree's, and is made to differ: it stands lower, and reaches only part of a
# speed, late.
HEIGHT_M = -0.02
SPEED_SHARE = 0.85
SPEED_LAG_S = 0.15

_LEANING_RAD_S = 0.3
#: The motors that `rt/arm_sdk` blends in.
_BLENDED = slice(tables.FIRST_WAIST_MOTOR, BODY.stop)


def _as_table(motors: Sequence[MotorCmd], is_on: Sequence[bool]) -> Array:
    """A motor that is not switched on applies nothing."""
    table = command_table(len(motors))
    for index, motor in enumerate(motors):
        if is_on[index]:
            table[index] = [motor.q, motor.dq, motor.tau, motor.kp, motor.kd]
    return table


def _damped(count: int, kd: float) -> Array:
    table = command_table(count)
    table[:, KD] = kd
    return table


def _finger_is_on(slot: int, mode: int) -> bool:
    """A Dex3 motor's mode has its slot in the low four bits, and its status in the next three."""
    named_slot = mode & 0x0F
    status = (mode >> 4) & 0x07
    return named_slot == slot and status == 1


class Onboard:
    """The robot's own computer.

    Args:
        variant: The robot's build, as `mode_machine`.
        latency_s: How long every command takes to have an effect.
        ranges: Each motor's lowest and highest angle (rad), of shape (43, 2).

    Attributes:
        builtin: Whether Unitree's controller runs. Otherwise it is released.
        state: That controller's state.
        weight: How far waist and arms follow `rt/arm_sdk`, from 0 to 1.
        rejected: How many commands a robot would not have taken, by cause.
        strained: How many commands drove a joint against its stop or its lock, by cause. These
            are obeyed.
        stalled: A fault: whether it ignores speeds in every state.
        lean_rad: A fault: how far the waist gives way forwards.
    """

    def __init__(self, variant: int, latency_s: float, ranges: Array) -> None:
        self._variant = variant
        self._latency_s = latency_s
        self._ranges = ranges
        self._locked = tables.locked_motors(variant)
        self._limp = _damped(BODY.stop, tables.DAMPING_KD)
        self._now = 0.0
        self.restart(tables.WALKING_STATES[0])

    def restart(self, state: int) -> None:
        """Forget every command and fault, and run Unitree's controller in `state`."""
        self._pending: Delay[Callable[[], None]] = Delay(self._latency_s)
        self.builtin = True
        self.state = state
        self.weight = 0.0
        self.rejected: Counter[str] = Counter()
        self.strained: Counter[str] = Counter()
        self.stalled = False
        self.lean_rad = 0.0
        self._leaned_rad = 0.0
        self._velocity = np.zeros(3)
        self._wanted_velocity = np.zeros(3)
        self._wanted_until = 0.0

        self._low_commands = self._limp
        self._arm_commands = self._limp
        self._builtin_commands = self._limp.copy()
        self._builtin_commands[ARMS, Q] = tables.HANGING_ARMS
        self._builtin_commands[ARMS, KP] = tables.ARM_KP
        self._builtin_commands[ARMS, KD] = tables.ARM_KD
        self._hand_commands = {side: _damped(MOTORS_PER_HAND, tables.FINGER_KD) for side in HANDS}

    @property
    def balances(self) -> bool:
        """Whether Unitree's controller keeps the robot up."""
        return self.builtin and self.state in (*tables.WALKING_STATES, *tables.RUN_STATES)

    def switch(self, builtin: bool) -> None:
        """Start Unitree's controller if `builtin`, or release it. A change damps the robot."""
        if builtin != self.builtin:
            self.builtin = builtin
            self.state = tables.DAMP
            self._low_commands = self._limp

    def set_state(self, state: int) -> None:
        """Put Unitree's controller into `state`."""

        def apply() -> None:
            self.state = state

        self._pending.put(apply, self._now)

    def set_velocity(self, velocity: Sequence[float], duration_s: float) -> None:
        """Walk at `velocity` (forward, leftward, turning) for `duration_s`."""
        wanted = np.array(velocity, float).reshape(3)
        if not self.balances or not math.isfinite(wanted.sum() + duration_s):
            raise ValueError("The robot does not stand, or a number is not finite.")
        until = self._now + duration_s

        def apply() -> None:
            self._wanted_velocity = wanted
            self._wanted_until = until

        self._pending.put(apply, self._now)

    def receive_low(self, message: LowCmd) -> None:
        """Take a `message` of `rt/lowcmd`."""
        commands = self._check_body_message(message, low_level=True)
        if commands is None:
            return

        def apply() -> None:
            self._low_commands = commands

        self._pending.put(apply, self._now)

    def receive_arm(self, message: LowCmd) -> None:
        """Take a `message` of `rt/arm_sdk`."""
        commands = self._check_body_message(message, low_level=False)
        if commands is None:
            return
        weight = min(1.0, max(0.0, message.motor_cmd[tables.WEIGHT].q))

        def apply() -> None:
            self._arm_commands = commands
            self.weight = weight

        self._pending.put(apply, self._now)

    def receive_hand(self, side: str, message: HandCmd) -> None:
        """Take a `message` for the hand on `side`."""
        is_on = [_finger_is_on(slot, motor.mode) for slot, motor in enumerate(message.motor_cmd)]
        commands = _as_table(message.motor_cmd, is_on)
        if len(commands) != MOTORS_PER_HAND or not np.isfinite(commands).all():
            self.rejected["a hand command that is not 7 motors' numbers"] += 1
            return
        self._count_strain(commands, HANDS[side])
        commands[:, KP] = np.minimum(commands[:, KP], tables.FINGER_KP)

        def apply() -> None:
            self._hand_commands[side] = commands

        self._pending.put(apply, self._now)

    def _check_body_message(self, message: LowCmd, low_level: bool) -> Array | None:
        """Returns the message's commands, or None if a robot would reject it."""
        motors = message.motor_cmd[BODY]
        commands = _as_table(motors, [motor.mode == 1 or not low_level for motor in motors])
        weight = message.motor_cmd[tables.WEIGHT].q
        problems = {
            "wrong CRC": message.crc != tables.checksum(message),
            "wrong mode_machine": low_level and message.mode_machine != self._variant,
            "mode_pr is not 0": message.mode_pr != 0,
            "not a number": not (np.isfinite(commands).all() and math.isfinite(weight)),
            "rt/lowcmd before the built-in controller is released": low_level and self.builtin,
            "rt/arm_sdk without the built-in controller": not low_level and not self.builtin,
        }
        self.rejected.update(problem for problem, is_found in problems.items() if is_found)
        self._count_strain(commands, BODY)
        commands[ARMS, KP] = np.minimum(commands[ARMS, KP], tables.ARM_KP)
        return None if any(problems.values()) else commands

    def _count_strain(self, commands: Array, motors: slice) -> None:
        low, high = self._ranges[motors].T
        is_beyond = (commands[:, Q] < low - 1e-6) | (commands[:, Q] > high + 1e-6)
        if (is_beyond & (commands[:, KP] > 0)).any():
            self.strained["a target beyond a joint's stop"] += 1
        if motors == BODY and commands[self._locked, KP].any():
            self.strained["a target for the locked waist"] += 1

    def receive_buttons(self, buttons: Collection[str]) -> None:
        """Apply Unitree's own uses of the `buttons` that are held down on the remote."""
        if "L2" in buttons and "B" in buttons:
            self.state = tables.DAMP
        for pair, state in tables.STATE_BUTTONS.items():
            if set(pair) == set(buttons) and self.balances:
                self.state = state

    def advance(self, now: float) -> None:
        """Let the commands take effect that have arrived by the time `now`."""
        self._now = now
        for apply in self._pending.arrived(now):
            apply()

    def walk(self) -> WalkCommand:
        """Returns the command for the walker that plays Unitree's. Call this once in each tick."""
        follows_speeds = self.state in tables.WALKING_STATES and not self.stalled
        wanted = np.zeros(3)
        if follows_speeds and self._now < self._wanted_until:
            wanted = SPEED_SHARE * self._wanted_velocity
        self._velocity = self._velocity + (wanted - self._velocity) * TICK_S / SPEED_LAG_S
        self._leaned_rad = towards(self._leaned_rad, self.lean_rad, _LEANING_RAD_S * TICK_S)
        waist_yaw = self.weight * self._arm_commands[tables.FIRST_WAIST_MOTOR, Q]
        return WalkCommand(self._velocity, HEIGHT_M, waist_yaw)

    def balance(self, lower_body: Array) -> None:
        """Take that walker's table of commands for the `lower_body`."""
        self._builtin_commands[LOWER_BODY] = lower_body

    def commands(self) -> Array:
        """Returns the table of commands that all 43 motors are to follow at present."""
        if self.balances:
            body = self._builtin_commands.copy()
            body[_BLENDED] += self.weight * (self._arm_commands[_BLENDED] - body[_BLENDED])
        elif self.builtin:
            body = self._limp
        else:
            body = self._low_commands
        commands = np.concatenate([body, *self._hand_commands.values()])
        commands[tables.WAIST_PITCH_MOTOR, Q] += self._leaned_rad
        commands[self._locked] = 0
        return commands
