"""The fields that MATE uses of the messages of Unitree's SDK, which ships no types."""

from typing import Protocol


class MotorState(Protocol):
    """What one motor reports.

    Attributes:
        mode: 1 if it is switched on.
        q: Its angle (rad).
        dq: Its speed (rad/s).
        tau_est: Its torque (N m).
        temperature: Of its casing and its winding (°C).
        motorstate: 0 unless it has an error.
    """

    mode: int
    q: float
    dq: float
    tau_est: float
    temperature: list[int]
    motorstate: int


class MotorCmd(Protocol):
    """One motor's command: apply `kp * (q - angle) + kd * (dq - speed) + tau`."""

    mode: int
    q: float
    dq: float
    tau: float
    kp: float
    kd: float
    reserve: int


class ImuState(Protocol):
    """The pelvis's IMU. The quaternion is (w, x, y, z)."""

    quaternion: list[float]
    gyroscope: list[float]
    rpy: list[float]


class LowState(Protocol):
    """The body's state. `tick` is in milliseconds, and `wireless_remote` has 40 bytes."""

    version: list[int]
    mode_machine: int
    tick: int
    imu_state: ImuState
    motor_state: list[MotorState]
    wireless_remote: list[int]


class LowCmd(Protocol):
    """A command for the body's motors."""

    mode_pr: int
    mode_machine: int
    motor_cmd: list[MotorCmd]
    reserve: list[int]
    crc: int


class HandState(Protocol):
    """The state of a Dex3's seven motors."""

    motor_state: list[MotorState]


class HandCmd(Protocol):
    """A command for a Dex3's seven motors."""

    motor_cmd: list[MotorCmd]


class BmsState(Protocol):
    """The battery. `soc` is its charge in percent."""

    soc: int


class String(Protocol):
    """A text."""

    data: str


class _Identity(Protocol):
    id: int


class _Status(Protocol):
    code: int


class _ResponseHeader(Protocol):
    identity: _Identity
    status: _Status


class Response(Protocol):
    """A service's answer. Its header has the request's id, and a code that is 0 for a success."""

    header: _ResponseHeader
    data: str
