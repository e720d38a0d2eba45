"""The stand-in's side of the robot's topics."""

import functools
import math
from typing import Any

from deploy_g1.protocol import sdk
from deploy_g1.standin import tables
from deploy_g1.standin.body import BODY, HANDS, Body
from deploy_g1.standin.onboard import Onboard
from mate_envs.base.arrays import Array, quat_to_matrix

_MILD_C, _BATTERY_PERCENT = 35, 90
#: The stand-in's own time in seconds, as text. It goes on while the state stream is cut.
CLOCK_TOPIC = "rt/mate/clock"


class Topics:
    def __init__(self, bus: sdk.Bus, body: Body, onboard: Onboard, variant: int) -> None:
        def kind(name: str) -> Any:
            return sdk.message("unitree_hg", name)

        self._body = body
        self._readers = [
            (bus.reader("rt/lowcmd", kind("LowCmd")), onboard.take_low),
            (bus.reader("rt/arm_sdk", kind("LowCmd")), onboard.take_arm),
        ]
        for side in HANDS:
            reader = bus.reader(f"rt/dex3/{side}/cmd", kind("HandCmd"))
            self._readers.append((reader, functools.partial(onboard.take_hand, side)))
        self._state, self._hand, self._battery = (
            sdk.blank(name) for name in ("LowState", "HandState", "BmsState")
        )
        self._state.version, self._state.mode_machine, self._battery.soc = (
            [tables.MARK, 0],
            variant,
            _BATTERY_PERCENT,
        )
        for motor in self._hand.motor_state:
            motor.temperature = [_MILD_C] * 2
        self._state_writer = bus.writer("rt/lowstate", kind("LowState"))
        self._hand_writers = [
            (bus.writer(f"rt/dex3/{side}/state", kind("HandState")), at)
            for side, at in HANDS.items()
        ]
        self._battery_writer = bus.writer("rt/lf/bmsstate", kind("BmsState"))
        self._text = sdk.message("std_msgs", "String")
        self._clock_writer = bus.writer(CLOCK_TOPIC, self._text)
        self._locked = tables.LOCKED_MOTORS if variant in tables.LOCKED_BUILDS else []
        #: The joints whose motors report an error.
        self.faulty: set[str] = set()
        self.heat(_MILD_C)

    def heat(self, winding_c: int = _MILD_C) -> None:
        """Of the left knee."""
        for index, motor in enumerate(self._state.motor_state[BODY]):
            motor.mode, motor.temperature = (
                1,
                [_MILD_C, winding_c if tables.MOTORS[index] == "left_knee" else _MILD_C],
            )

    def listen(self) -> None:
        for reader, take in self._readers:
            for command in reader.take():
                take(command)

    def _fill(self, motors: list[Any], readings: Array, which: slice) -> None:
        for motor, name, reading in zip(
            motors, self._body.names[which], readings[which].tolist(), strict=False
        ):
            motor.q, motor.dq, motor.tau_est = reading
            motor.motorstate = int(name in self.faulty)

    def publish_clock(self, now: float) -> None:
        self._clock_writer.write(self._text(f"{now:.3f}"))

    def publish(self, step: int, now: float, buttons: list[str] | None) -> None:
        """The body in each physics step, and each hand in every fourth. ``buttons`` is None if the remote is off."""
        state, readings, (quat, gyro) = self._state, self._body.encoders(), self._body.imu()
        (x_x, _, _), (y_x, _, _), (z_x, z_y, z_z) = quat_to_matrix(quat).tolist()
        state.imu_state.rpy = [
            math.atan2(z_y, z_z),
            math.atan2(-z_x, math.hypot(z_y, z_z)),
            math.atan2(y_x, x_x),
        ]
        state.imu_state.quaternion, state.imu_state.gyroscope = quat.tolist(), gyro.tolist()
        state.tick, state.wireless_remote = round(1000 * now) % 2**32, [0] * 40
        if buttons is not None:
            state.wireless_remote[:2] = tables.REMOTE_HEADER
            for byte, value in (tables.BUTTONS[name] for name in buttons):
                state.wireless_remote[byte] |= value
        self._fill(state.motor_state, readings, BODY)
        for (
            index
        ) in self._locked:  # Unitree only says that these slots are invalid, so they hold nonsense
            state.motor_state[index].q, state.motor_state[index].motorstate = 1.0, 1
        self._state_writer.write(state)
        if step % 2:
            writer, motors = self._hand_writers[step // 2 % 2]
            self._fill(self._hand.motor_state, readings, motors)
            writer.write(self._hand)
        elif step % 100 == 2:
            self._battery_writer.write(self._battery)
