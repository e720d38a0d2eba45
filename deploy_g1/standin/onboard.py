"""What Unitree's own computer does: its modes, its walking, and whose commands the motors get."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from deploy_g1.standin import tables
from deploy_g1.standin.body import BODY, HANDS, KD, KP, Q
from deploy_g1.standin.delay import Delay
from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import towards
from mate_envs.robot import action as layout

#: Our walker plays Unitree's, made to differ: it stands lower, and reaches only part of a speed, late.
HEIGHT_M, SPEED_SHARE, SPEED_LAG_S = -0.02, 0.85, 0.15
_LEANING_RAD_S = 0.3
_ARMS, _BLENDED = (
    slice(tables.FIRST_ARM_MOTOR, BODY.stop),
    slice(tables.FIRST_WAIST_MOTOR, BODY.stop),
)


def _table(motors: Any, on: Callable[[int, int], bool]) -> Array:
    """A motor that is not switched on applies nothing."""
    return np.array(
        [
            (m.q, m.dq, m.tau, m.kp, m.kd) if on(i, m.mode) else (0.0,) * 5
            for i, m in enumerate(motors)
        ]
    )


class Onboard:
    """Every command takes ``latency_s`` to take effect. ``ranges`` has each motor's lowest and highest angle.

    A command that a robot would not take is counted in ``rejected``. One that drives a joint against its stop or its
    lock is obeyed, and counted in ``strained``.
    """

    def __init__(self, variant: int, latency_s: float, ranges: Array) -> None:
        self._variant, self._latency_s, self.now = variant, latency_s, 0.0
        self._ranges = ranges
        self._locked = tables.LOCKED_MOTORS if variant in tables.LOCKED_BUILDS else []
        self.restart(tables.WALKING_STATES[0])

    def restart(self, state: int) -> None:
        self._inbox = Delay[Callable[[], None]](self._latency_s)
        self.builtin, self.state = True, state
        self.rejected, self.strained = Counter[str](), Counter[str]()
        #: Two faults: whether it ignores speeds in every state, and how far the waist gives way forwards.
        self.stalled, self.lean_rad = False, 0.0
        self._leaned_rad = 0.0
        self._speed, self._wanted, self._wanted_until = np.zeros(3), np.zeros(3), 0.0
        self._limp = np.zeros((BODY.stop, 5))
        self._limp[:, KD] = tables.DAMPING_KD
        self._low, self._arm, self._own, self.weight = (
            self._limp,
            self._limp,
            self._limp.copy(),
            0.0,
        )
        self._own[_ARMS, Q], self._own[_ARMS, KP], self._own[_ARMS, KD] = (
            tables.HANGING_ARMS,
            tables.ARM_KP,
            tables.ARM_KD,
        )
        self._fingers = {side: np.tile([0, 0, 0, 0, tables.FINGER_KD], (7, 1)) for side in HANDS}

    def _later(self, **changes: Any) -> None:
        self._inbox.put(lambda: vars(self).update(changes), self.now)

    def switch(self, builtin: bool) -> None:
        if builtin != self.builtin:
            self.builtin, self.state, self._low = builtin, tables.DAMP, self._limp

    def set_state(self, parameter: dict[str, Any]) -> None:
        self._later(state=int(parameter["data"]))

    def set_velocity(self, parameter: dict[str, Any]) -> None:
        speed, duration = (
            np.array(parameter["velocity"], float).reshape(3),
            float(parameter["duration"]),
        )
        if not self.balances or not math.isfinite(speed.sum() + duration):
            raise ValueError
        self._later(_wanted=speed, _wanted_until=self.now + duration)

    def _accepted(self, command: Any, low_level: bool) -> Array | None:
        motors = _table(command.motor_cmd[BODY], lambda _, mode: mode == 1 or not low_level)
        problems = {
            "wrong CRC": command.crc != tables.checksum(command),
            "wrong mode_machine": low_level and command.mode_machine != self._variant,
            "mode_pr is not 0": command.mode_pr != 0,
            "not a number": not np.isfinite(motors).all()
            or not math.isfinite(command.motor_cmd[tables.WEIGHT].q),
            "rt/lowcmd before the built-in controller is released": low_level and self.builtin,
            "rt/arm_sdk without the built-in controller": not low_level and not self.builtin,
        }
        self.rejected.update(problem for problem, found in problems.items() if found)
        self._count_strain(motors, BODY)
        motors[_ARMS, KP] = np.minimum(motors[_ARMS, KP], tables.ARM_KP)
        return None if any(problems.values()) else motors

    def _count_strain(self, motors: Array, which: slice) -> None:
        low, high = self._ranges[which].T
        beyond = (motors[:, Q] < low - 1e-6) | (motors[:, Q] > high + 1e-6)
        if (beyond & (motors[:, KP] > 0)).any():
            self.strained["a target beyond a joint's stop"] += 1
        if which == BODY and motors[self._locked, KP].any():
            self.strained["a target for the locked waist"] += 1

    def take_low(self, command: Any) -> None:
        if (motors := self._accepted(command, low_level=True)) is not None:
            self._later(_low=motors)

    def take_arm(self, command: Any) -> None:
        if (motors := self._accepted(command, low_level=False)) is not None:
            self._later(_arm=motors, weight=min(1.0, max(0.0, command.motor_cmd[tables.WEIGHT].q)))

    def take_hand(self, side: str, command: Any) -> None:
        motors = _table(
            command.motor_cmd, lambda index, mode: mode & 0x0F == index and mode >> 4 & 0x07 == 1
        )
        if len(motors) != 7 or not np.isfinite(motors).all():
            self.rejected["a hand command that is not 7 motors' numbers"] += 1
        else:
            self._count_strain(motors, HANDS[side])
            motors[:, KP] = np.minimum(motors[:, KP], tables.FINGER_KP)
            self._inbox.put(lambda: self._fingers.update({side: motors}), self.now)

    @property
    def balances(self) -> bool:
        return self.builtin and self.state in (*tables.WALKING_STATES, *tables.RUN_STATES)

    @property
    def _follows_speeds(self) -> bool:
        return self.state in tables.WALKING_STATES and not self.stalled

    def hear(self, buttons: Collection[str]) -> None:
        """Unitree's own uses of the remote."""
        if {"L2", "B"} <= {*buttons}:
            self.state = tables.DAMP
        for pair, state in tables.STATE_BUTTONS.items():
            if {*pair} == {*buttons} and self.balances:
                self.state = state

    def advance(self, now: float) -> None:
        self.now = now
        for change in self._inbox.arrived(now):
            change()

    def walk(self) -> Array:
        """Once in each tick: the first five entries of an action, for the walker that plays Unitree's."""
        wanted = (
            SPEED_SHARE * self._wanted * (self._follows_speeds and self.now < self._wanted_until)
        )
        self._speed += (wanted - self._speed) * TICK_S / SPEED_LAG_S
        self._leaned_rad = towards(self._leaned_rad, self.lean_rad, _LEANING_RAD_S * TICK_S)
        action = np.array(
            [*self._speed, HEIGHT_M, self.weight * self._arm[tables.FIRST_WAIST_MOTOR, Q]]
        )
        return clamp(action, layout.LOW[: len(action)], layout.HIGH[: len(action)])

    def balance(self, lower_body: Array) -> None:
        self._own[: len(lower_body)] = lower_body

    def commands(self) -> Array:
        """What the motors are to do now."""
        body = self._limp if self.builtin else self._low
        if self.balances:
            body = self._own.copy()
            body[_BLENDED] += self.weight * (self._arm[_BLENDED] - body[_BLENDED])
        motors = np.concatenate([body, *self._fingers.values()])
        motors[tables.WAIST_PITCH_MOTOR, Q] += self._leaned_rad
        motors[self._locked] = 0
        return motors
