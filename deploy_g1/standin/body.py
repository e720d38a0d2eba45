"""The task's scene, in which one robot's motors obey commands in Unitree's form."""

from typing import NamedTuple

import mujoco
import numpy as np

from deploy_g1.standin import tables
from deploy_g1.standin.motors import ARMS, DQ, HANDS, KD, KP, LOWER_BODY, TAU, Q, command_table
from deploy_g1.standin.options import Options
from mate_envs.base.arrays import Array, clamp, yaw_matrix, yaw_quat
from mate_envs.base.json_types import JsonObject
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv
from mate_envs.robot import g1
from mate_envs.scene.build import SUBSTEPS
from mate_envs.scene.randomization import MAX_LEVEL, SENSOR_NOISE
from mate_envs.tasks.registry import find_task

_ENCODER_ERROR_RAD = 0.01
_IMU_ERROR_RAD = 0.005


class WalkCommand(NamedTuple):
    """What the walker that plays Unitree's is to do.

    Attributes:
        velocity: The forward and leftward speed (m/s), and the yaw rate (rad/s).
        height_m: The pelvis height relative to standing.
        waist_yaw_rad: The waist's yaw.
    """

    velocity: Array
    height_m: float
    waist_yaw_rad: float


class _Posture(NamedTuple):
    """All that a robot needs to go on balancing at another place."""

    angles: Array
    speeds: Array
    base_pose: Array
    base_velocity: Array
    heading: float
    controller_memory: dict[str, Array]


def _new_env(options: Options) -> TeamEnv:
    find_task(options.task).task(options.task_options)  # refuses the options of the environment
    env = TeamEnv(
        options.task,
        randomize=MAX_LEVEL if options.model_error else 0,
        locked_waist=options.variant in tables.LOCKED_BUILDS,
        torque_limits="urdf",
        **options.task_options,
    )
    env.begin(options.seed)
    if options.hanging:
        # A robot is not told its client's action mode, and a client that drives the legs may squat.
        env.simulation.batch.fallen_height_m = g1.FALLEN_FROM_SQUAT_M
    randomization = env.simulation.randomization.copy()
    randomization.pop("latency", None)  # the stand-in delays the messages themselves
    env.load_scene(randomization)
    env.simulation.reset(options.seed)
    return env


class Body:
    """The simulated robot, with its partners and its room.

    A tick is the simulation's own, in its three phases. `control` runs the first. Then come `drive`
    and `simulation.integrate(1)` for each physics step, and last `simulation.finish_tick`.

    Args:
        options: The stand-in's options.

    Attributes:
        agent: The robot that the stand-in plays.
        names: The joint of each motor, in Unitree's order. All arrays of motors have this order.
        ranges: Each motor's lowest and highest angle (rad), of shape (43, 2).
    """

    def __init__(self, options: Options) -> None:
        self.env = _new_env(options)
        self.agent = self.env.task.default_agent if options.agent is None else options.agent
        self.env.task.role(self.agent)  # refuses an unknown robot
        self.simulation = self.env.simulation
        self._model = self.simulation.model
        self._data = self.simulation.data
        self._robot = self.simulation.index.robots[self.agent]
        self._base = self._data.joint(f"{self.agent}/floating_base_joint")
        partners = [agent for agent in self.env.possible_agents if agent != self.agent]
        self._partners = DriverGroup(self.env, partners, "expert")
        self._actions = self.simulation.holding_actions().astype(float)

        self.names = [tables.MOTORS[index] for index in range(len(tables.MOTORS))]
        for side in HANDS:
            self.names += tables.fingers(side, options.index_first)
        self._set_up_joints()
        self._set_up_motors()

        self._rng = np.random.default_rng([options.seed, 4])
        self._noise = options.noise
        error_share = 1.0 if options.model_error else 0.0
        motors = len(self.names)
        self._encoder_error = error_share * _ENCODER_ERROR_RAD * self._rng.uniform(-1, 1, motors)
        self._imu_error = error_share * _IMU_ERROR_RAD * self._rng.uniform(-1, 1, 3)
        self._warm_up(options.seed)

    def _set_up_joints(self) -> None:
        joints = [self._model.joint(f"{self.agent}/{name}_joint") for name in self.names]
        for name, stops in tables.THUMB_RANGES.items():
            joints[self.names.index(name)].range = stops
        self.ranges = np.array([joint.range for joint in joints])
        self._qpos = np.array([joint.qposadr[0] for joint in joints])
        self._qvel = np.array([joint.dofadr[0] for joint in joints])

    def _set_up_motors(self) -> None:
        """Turn the position servos into motors whose gains each command sets."""
        model = self._model
        actuators = [model.actuator(f"{self.agent}/{name}") for name in self.names]
        self._actuators = np.array([actuator.id for actuator in actuators])
        #: Where the simulation's controller has each motor.
        self._controller_joints = [g1.JOINT_NAMES.index(name) for name in self.names]
        # Randomisation has scaled the servos' gains. The commanded gains get the same errors.
        self._kp_error = model.actuator_gainprm[self._actuators, 0] / g1.KP[self._controller_joints]
        damping = -model.actuator_biasprm[self._actuators, 2]
        self._kd_error = damping / g1.KD[self._controller_joints]
        model.actuator_gainprm[self._actuators, 0] = 1

    def _warm_up(self, seed: int) -> None:
        """Run one tick, since Numba compiles or loads a function when it is first called."""
        self.set_scene(seed, keep_posture=False)
        self.control(WalkCommand(np.zeros(3), 0.0, 0.0), in_trial=True)
        self.drive(command_table(len(self.names)))
        self.simulation.integrate(SUBSTEPS)
        self.simulation.finish_tick()
        self.set_scene(seed, keep_posture=False)

    @property
    def step_s(self) -> float:
        """The length of a physics step."""
        return float(self._model.opt.timestep)

    def set_scene(self, seed: int, keep_posture: bool, arms: Array | None = None) -> None:
        """Put everything at its start, between trials.

        Args:
            seed: The seed of the start.
            keep_posture: Whether the robot is put there as it stands, to go on balancing.
            arms: Without `keep_posture`, the 14 arm angles, if not those of the start pose.
        """
        posture = self._posture()
        self.simulation.reset(seed)
        if keep_posture:
            self._restore_posture(posture)
        elif arms is not None:
            self._data.qpos[self._qpos[ARMS]] = arms
        for name, (low, high) in tables.THUMB_RANGES.items():
            address = self._qpos[self.names.index(name)]
            self._data.qpos[address] = np.clip(self._data.qpos[address], low, high)
        self.simulation.restart_rules()
        # The partners take their seed from the environment.
        self.env.start_from(self.simulation.randomization, self.simulation.snapshot(), seed)
        self._actions[:] = self.simulation.layout.ready()
        self._partners.reset()

    def _heading(self) -> float:
        return float(self.simulation.world.yaw(self.agent)[0])

    def _posture(self) -> _Posture:
        self.simulation.sense()
        memory = self.simulation.batch.controller.memory
        return _Posture(
            angles=self._data.qpos[self._qpos],
            speeds=self._data.qvel[self._qvel],
            base_pose=self._base.qpos.copy(),
            base_velocity=self._base.qvel.copy(),
            heading=self._heading(),
            controller_memory={name: values[self._robot].copy() for name, values in memory.items()},
        )

    def _restore_posture(self, posture: _Posture) -> None:
        """The robot keeps its new place on the floor, and its new heading."""
        turn = self._heading() - posture.heading
        base = self._base
        base.qpos[2] = posture.base_pose[2]
        mujoco.mju_mulQuat(base.qpos[3:], yaw_quat(turn), posture.base_pose[3:])
        base.qvel[:3] = yaw_matrix(turn) @ posture.base_velocity[:3]
        base.qvel[3:] = posture.base_velocity[3:]  # in the pelvis frame, so it does not turn
        self._data.qpos[self._qpos] = posture.angles
        self._data.qvel[self._qvel] = posture.speeds
        for name, values in self.simulation.batch.controller.memory.items():
            values[self._robot] = posture.controller_memory[name]

    def control(self, walk: WalkCommand, in_trial: bool) -> Array:
        """Begin a tick: run the controller for all robots, and command the partners' motors.

        Args:
            walk: The command for our robot's walker.
            in_trial: Whether the partners act. Otherwise they stand.

        Returns:
            The walker's table of commands for our legs and waist. It is not applied.
        """
        self._update_actions(walk, in_trial)
        command = self.simulation.control(self._actions)
        our_controls = self._data.ctrl[self._actuators]
        self._data.ctrl[self.simulation.index.motors] = command.servo_target.ravel()
        self._data.ctrl[self._actuators] = our_controls

        joints = self._controller_joints[LOWER_BODY]
        table = command_table(len(joints))
        table[:, Q] = command.position[self._robot, joints] + self._encoder_error[LOWER_BODY]
        table[:, KP] = g1.KP[joints]
        table[:, KD] = g1.KD[joints]
        return table

    def _update_actions(self, walk: WalkCommand, in_trial: bool) -> None:
        layout = self.simulation.layout
        self._actions[:, layout.velocity] = 0
        if in_trial:
            self._partners.act(self._actions)
        ours = self._actions[self._robot]
        ours[layout.velocity] = walk.velocity
        ours[layout.height] = walk.height_m
        ours[layout.waist_yaw] = walk.waist_yaw_rad
        ours[:] = clamp(ours, layout.low, layout.high)

    def drive(self, commands: Array) -> None:
        """Make our motors follow a table of `commands` from here on, within their torque limits."""
        kp = commands[:, KP] * self._kp_error
        kd = commands[:, KD] * self._kd_error
        true_targets = commands[:, Q] - self._encoder_error
        # MuJoCo's actuator applies ctrl + biasprm[1] * angle + biasprm[2] * speed.
        self._model.actuator_biasprm[self._actuators, 1] = -kp
        self._model.actuator_biasprm[self._actuators, 2] = -kd
        controls = kp * true_targets + kd * commands[:, DQ] + commands[:, TAU]
        self._data.ctrl[self._actuators] = controls

    def shove(self, newtons: float) -> None:
        """Push the chest backwards with that many `newtons`, until the next call."""
        forward = self.simulation.world.rotation(self.agent)[0, :, 0]
        self._data.body(f"{self.agent}/torso_link").xfrc_applied[:3] = -newtons * forward

    def _with_noise(self, kind: str, values: Array) -> Array:
        return values + self._noise * SENSOR_NOISE[kind] * self._rng.uniform(-1, 1, len(values))

    def encoders(self) -> Array:
        """Returns each motor's angle, speed and torque as it measures them, of shape (43, 3)."""
        angles = self._with_noise("joint_pos", self._data.qpos[self._qpos] + self._encoder_error)
        speeds = self._with_noise("joint_vel", self._data.qvel[self._qvel])
        return np.column_stack([angles, speeds, self._data.qfrc_actuator[self._qvel]])

    def imu(self) -> tuple[Array, Array]:
        """Returns the pelvis's quaternion and its angular velocity, as the IMU measures them."""
        quat = self._base.qpos[3:].copy()
        mujoco.mju_quatIntegrate(quat, self._with_noise("gravity", self._imu_error), 1)
        return quat, self._with_noise("gyro", self._base.qvel[3:])

    def true_state(self) -> JsonObject:
        """Returns what somebody who watches the robot would see, for the command `status`."""
        x, y, height = self._base.qpos[:3].round(3).tolist()
        angles = self._data.qpos[self._qpos].round(3).tolist()
        return {
            "place": [x, y, round(self._heading(), 3)],
            "height": height,
            "fallen": bool(self.simulation.world.fallen(self.agent)[0]),
            "joints": dict(zip(self.names, angles, strict=True)),
        }
