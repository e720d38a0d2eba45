"""MATE's own walker around its two networks: what they see, and what their output does.

Training runs this same code, with the networks that it is training.

A *frame* is what the walker measures of its lower body in one tick, and the *context* is the upper
body and the gait. The networks' inputs are:

    estimator: frame, context, a fast and a slow average of the frame
    actor:     frame, context, the estimator's output, the drift
"""

import math

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_S
from mate_envs.base.compiled import compiled
from mate_envs.base.dispatch import dispatched
from mate_envs.control.gait import COMMAND_SIZE, Gaits, advance_gaits, fill_poses
from mate_envs.control.walkers.network import Activation, Network, forward
from mate_envs.robot import g1
from mate_envs.robot.readings import GRAVITY, GYRO, JOINT_POS, JOINT_VEL, Readings

#: The arm joints that the networks see: the shoulders and the elbows.
SEEN_ARM_JOINTS = (15, 16, 17, 18, 22, 23, 24, 25)
#: The share of the newest velocity error in the drift, which is an average over 0.8 s.
DRIFT_SHARE = TICK_S / 0.8
#: How far a leg's target moves for an output of 1.
RAD_PER_OUTPUT = 0.25

FRAME_SIZE = 44
_CONTEXT_SIZE = 28
SENSED_SIZE = FRAME_SIZE + _CONTEXT_SIZE
_DRIFT_SIZE = 3
#: The estimate starts with the pelvis's velocity (m/s) and the force on the hands (N).
ESTIMATE_SIZE = 12
OUTPUT_SIZE = g1.LEGS.stop
ESTIMATOR_INPUT_SIZE = SENSED_SIZE + 2 * FRAME_SIZE
ACTOR_INPUT_SIZE = SENSED_SIZE + ESTIMATE_SIZE + _DRIFT_SIZE

# The share of the newest frame in each average.
FAST_SHARE = 0.4
SLOW_SHARE = 0.06
USUAL_HEIGHT_M = 0.72
# The output is fed back, and would grow without bound if the legs were stuck.
LARGEST_OUTPUT = 8.0
_SILU = Activation.SILU.value


class WalkerState:
    """What the walker remembers of some robots.

    In each tick, call `tick`. Training, which runs its own networks, calls `estimator_input`,
    `actor_input` and `targets` in this order. Each returns a new float32 array, a row per robot.

    Args:
        count: The number of robots.
        like: An array on the device that it is to run on. By default, it uses NumPy.

    Attributes:
        gaits: The commands in force, and the gait clocks.
        pose: The 15 angles of the legs and the waist at the commanded posture, in rad.
        output: The actor's latest output.
        memory: All that passes from one tick to the next, as live arrays.
    """

    def __init__(self, count: int, like: Array | None = None) -> None:
        self.gaits = Gaits(count, like)
        self.pose = self.gaits.poses()
        self.output = np.zeros((count, OUTPUT_SIZE), np.float32, like=like)
        # A slow average of the forward speed, leftward speed and yaw rate, less their commands.
        self._drift = np.zeros((count, _DRIFT_SIZE), np.float32, like=like)
        self._averages = np.zeros((count, 2 * FRAME_SIZE), np.float32, like=like)
        self._estimator_input = np.zeros((count, ESTIMATOR_INPUT_SIZE), np.float32, like=like)
        # What callers give is copied here, so that the compiled loops get only one kind of array.
        self._commands = np.zeros((count, COMMAND_SIZE), like=like)
        self._estimate = np.zeros((count, ESTIMATE_SIZE), np.float32, like=like)
        self.memory: dict[str, Array] = {
            "gait": self.gaits.values,
            "output": self.output,
            "drift": self._drift,
            "averages": self._averages,
        }

    def reset(self, robots: Array | slice = slice(None)) -> None:
        """Make some `robots` start again, standing."""
        self.gaits.reset(robots)
        self.output[robots] = 0
        self._drift[robots] = 0
        self._averages[robots] = 0

    def estimator_input(self, commands: Array, readings: Readings) -> Array:
        """Begin a tick: advance the gaits, and take in the readings.

        Args:
            commands: The speeds and the posture, of shape (robots, 5), as in `Walker.targets`.
            readings: The robots' sensor readings.

        Returns:
            The estimator's input.
        """
        self._set_commands(commands, readings)
        self.pose, self._estimator_input = begin_tick(
            self._commands, readings.rows, self.gaits.records, self.output, self._averages
        )
        return self._estimator_input

    def actor_input(self, estimate: Array) -> Array:
        """Take in the estimator's output, `estimate`. Returns the actor's input."""
        self._estimate[:] = estimate
        return actor_inputs(self._estimator_input, self._estimate, self.gaits.records, self._drift)

    def targets(self, output: Array) -> Array:
        """End a tick with the actor's `output`. Returns the 15 target angles, in rad."""
        self.output[:] = output
        targets = self.pose.copy()
        clip_and_add(self.output, targets)
        return targets

    def tick(
        self, commands: Array, readings: Readings, estimator: Network, actor: Network
    ) -> Array:
        """The three phases in one call, which costs much less for a few robots.

        Args:
            commands: As in `estimator_input`.
            readings: As in `estimator_input`.
            estimator: The estimator, with SiLU.
            actor: The actor, with SiLU.

        Returns:
            As `targets`.
        """
        self._set_commands(commands, readings)
        targets = np.empty_like(self.pose)
        whole_tick(
            self._commands,
            readings.rows,
            self.gaits.records,
            self.output,
            self._averages,
            self._drift,
            estimator.weights,
            estimator.biases,
            actor.weights,
            actor.biases,
            targets,
        )
        return targets

    def _set_commands(self, commands: Array, readings: Readings) -> None:
        if len(readings.rows) != len(self._commands):
            raise ValueError(f"The readings must be those of {len(self._commands)} robots.")
        self._commands[:] = commands


@compiled
def _tick(
    commands: Array,
    rows: Array,
    gaits: Array,
    outputs: Array,
    averages: Array,
    drift: Array,
    estimator_weights: tuple[Array, ...],
    estimator_biases: tuple[Array, ...],
    actor_weights: tuple[Array, ...],
    actor_biases: tuple[Array, ...],
    targets: Array,
) -> None:
    poses, estimator_inputs = _begin_tick(commands, rows, gaits, outputs, averages)
    estimates = np.empty((len(rows), ESTIMATE_SIZE), np.float32)
    forward(estimator_inputs, estimator_weights, estimator_biases, _SILU, estimates)
    inputs = _actor_inputs(estimator_inputs, estimates, gaits, drift)
    forward(inputs, actor_weights, actor_biases, _SILU, outputs)
    for robot, joint in np.ndindex(poses.shape):
        targets[robot, joint] = poses[robot, joint]
    _clip_and_add(outputs, targets)


@compiled
def _begin_tick(
    commands: Array, rows: Array, gaits: Array, outputs: Array, averages: Array
) -> tuple[Array, Array]:
    """Returns the poses that the actor's output is added to, and the estimator's inputs."""
    advance_gaits(gaits, commands)
    poses = np.zeros((len(rows), g1.LOWER_BODY.stop), np.float32)
    fill_poses(gaits, poses)
    inputs = np.empty((len(rows), ESTIMATOR_INPUT_SIZE), np.float32)
    _sense(rows, gaits, poses, outputs, inputs)
    _recall_and_update_averages(averages, inputs)
    return poses, inputs


@compiled
def _actor_inputs(estimator_inputs: Array, estimates: Array, gaits: Array, drift: Array) -> Array:
    _update_drift(drift, estimator_inputs, estimates, gaits)
    inputs = np.empty((len(estimates), ACTOR_INPUT_SIZE), np.float32)
    _join(estimator_inputs, estimates, drift, inputs)
    return inputs


@compiled
def _sense(rows: Array, gaits: Array, poses: Array, outputs: Array, inputs: Array) -> None:
    """Write the frame and the context to the start of `inputs`."""
    for robot in range(len(inputs)):
        _write_frame(inputs[robot], rows[robot], poses[robot], outputs[robot])
        _write_context(inputs[robot, FRAME_SIZE:], rows[robot], gaits[robot])


@compiled
def _write_frame(frame: Array, readings: Array, pose: Array, output: Array) -> None:
    angles = readings[JOINT_POS]
    speeds = readings[JOINT_VEL]
    end = 0
    for angular_velocity in readings[GYRO]:
        end = _append(frame, end, angular_velocity)
    for tilt in readings[GRAVITY][:2]:
        end = _append(frame, end, tilt)
    for joint in range(g1.LEGS.stop):
        end = _append(frame, end, angles[joint] - pose[joint])
    for speed in speeds[g1.LEGS]:
        end = _append(frame, end, speed)
    for value in output:
        end = _append(frame, end, value)
    for joint in range(g1.WAIST.start, g1.WAIST.stop):
        end = _append(frame, end, angles[joint] - pose[joint])


@compiled
def _write_context(context: Array, readings: Array, gait: np.void) -> None:
    angles = readings[JOINT_POS]
    speeds = readings[JOINT_VEL]
    end = 0
    end = _append(context, end, angles[g1.WAIST.start])
    for speed in speeds[g1.WAIST]:
        end = _append(context, end, speed)
    for joint in SEEN_ARM_JOINTS:
        end = _append(context, end, angles[joint])
    for joint in SEEN_ARM_JOINTS:
        end = _append(context, end, speeds[joint])

    phase_rad = 2 * math.pi * gait["phase"]
    clock = (
        gait["forward"],
        gait["leftward"],
        gait["turn"],
        gait["height"] - USUAL_HEIGHT_M,
        gait["stride"] * math.sin(phase_rad),
        gait["stride"] * math.cos(phase_rad),
        gait["stride"],
        1.0 if gait["quiet_ticks"] == 0 else 0.0,
    )
    for value in clock:
        end = _append(context, end, value)


@compiled
def _append(values: Array, end: int, value: float) -> int:
    """Write `value` after the `end` entries that are filled. Returns how many are filled then."""
    values[end] = value
    return end + 1


@compiled
def _recall_and_update_averages(averages: Array, inputs: Array) -> None:
    """Write the averages of the earlier frames to `inputs`, then take its frame into them."""
    for robot in range(len(inputs)):
        for entry in range(averages.shape[1]):
            inputs[robot, SENSED_SIZE + entry] = averages[robot, entry]
        for entry in range(FRAME_SIZE):
            newest = inputs[robot, entry]
            slow_entry = FRAME_SIZE + entry
            averages[robot, entry] += FAST_SHARE * (newest - averages[robot, entry])
            averages[robot, slow_entry] += SLOW_SHARE * (newest - averages[robot, slow_entry])


@compiled
def _update_drift(drift: Array, frames: Array, estimates: Array, gaits: Array) -> None:
    for robot in range(len(drift)):
        gait = gaits[robot]
        yaw_rate = frames[robot, 2]  # a frame starts with the gyro
        errors = (
            estimates[robot, 0] - gait["forward"],
            estimates[robot, 1] - gait["leftward"],
            yaw_rate - gait["turn"],
        )
        for axis, error in enumerate(errors):
            drift[robot, axis] += DRIFT_SHARE * (error - drift[robot, axis])


@compiled
def _join(estimator_inputs: Array, estimates: Array, drift: Array, actor_inputs: Array) -> None:
    for robot in range(len(actor_inputs)):
        end = 0
        for part in (estimator_inputs[robot, :SENSED_SIZE], estimates[robot], drift[robot]):
            for value in part:
                end = _append(actor_inputs[robot], end, value)


@compiled
def _clip_and_add(outputs: Array, targets: Array) -> None:
    for robot in range(len(outputs)):
        for joint in range(OUTPUT_SIZE):
            output = min(max(outputs[robot, joint], -LARGEST_OUTPUT), LARGEST_OUTPUT)
            outputs[robot, joint] = output
            targets[robot, joint] += RAD_PER_OUTPUT * output


# The loops that `WalkerState` calls.
whole_tick = dispatched(_tick)
begin_tick = dispatched(_begin_tick)
actor_inputs = dispatched(_actor_inputs)
clip_and_add = dispatched(_clip_and_add)
