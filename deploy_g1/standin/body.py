"""The task's scene, in which one robot's motors obey commands in Unitree's form."""

import mujoco
import numpy as np

from deploy_g1.standin import tables
from deploy_g1.standin.options import Options
from mate_envs.base.arrays import Array, yaw_matrix, yaw_quat
from mate_envs.drivers.group import DriverGroup
from mate_envs.envs.parallel import TeamEnv
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.scene.randomization import MAX_LEVEL, SENSOR_NOISE
from mate_envs.tasks.registry import find_task

#: The columns of a table of motor commands.
Q, DQ, TAU, KP, KD = range(5)
BODY, HANDS = slice(0, 29), {"left": slice(29, 36), "right": slice(36, 43)}
_ENCODER_ERROR_RAD, _IMU_ERROR_RAD = 0.01, 0.005


class Body:
    """Its arrays have the motors in Unitree's order: the body's 29, then each hand's 7."""

    def __init__(self, options: Options) -> None:
        find_task(options.task).task(
            options.task_options
        )  # which refuses the options of the environment
        self.env = env = TeamEnv(
            options.task,
            randomize=MAX_LEVEL * options.model_error,
            locked_waist=options.variant in tables.LOCKED_BUILDS,
            torque_limits="urdf",
            **options.task_options,
        )
        self.agent = env.task.default_agent if options.agent is None else options.agent
        env.task.role(self.agent)
        env.takes_snapshots = False
        env.begin(options.seed)
        randomization = env.simulation.randomization.copy()
        randomization.pop("latency", None)  # the stand-in delays the messages themselves
        env.load_scene(randomization)
        env.simulation.reset(options.seed)
        self.simulation, self._model, self._data = env.simulation, env.model, env.data
        self._row = env.simulation.index.robots[self.agent]
        self._partners = DriverGroup(
            env, [other for other in env.possible_agents if other != self.agent], "expert"
        )
        self._actions = env.simulation.holding_actions().astype(float)

        self.names = [tables.MOTORS[index] for index in range(len(tables.MOTORS))]
        self.names += [name for side in HANDS for name in tables.fingers(side, options.index_first)]
        joints = [env.model.joint(f"{self.agent}/{name}_joint") for name in self.names]
        for name, stops in tables.THUMB_RANGES.items():
            joints[self.names.index(name)].range = stops
        #: Each motor's lowest and highest angle.
        self.ranges = np.array([joint.range for joint in joints])
        self._angles, self._speeds = (
            [getattr(each, key)[0] for each in joints] for key in ("qposadr", "dofadr")
        )
        self._motors = np.array(
            [env.model.actuator(f"{self.agent}/{name}").id for name in self.names]
        )
        self._base = env.data.joint(f"{self.agent}/floating_base_joint")
        #: Where the simulator's own controller has each motor.
        self._own = [g1.JOINT_NAMES.index(name) for name in self.names]
        self._kp_error = env.model.actuator_gainprm[self._motors, 0] / g1.KP[self._own]
        self._kd_error = -env.model.actuator_biasprm[self._motors, 2] / g1.KD[self._own]
        env.model.actuator_gainprm[self._motors, 0] = 1

        self._rng, self._noise = np.random.default_rng([options.seed, 4]), options.noise
        self._encoder_error = (
            options.model_error * _ENCODER_ERROR_RAD * self._rng.uniform(-1, 1, len(joints))
        )
        self._imu_error = options.model_error * _IMU_ERROR_RAD * self._rng.uniform(-1, 1, 3)

    @property
    def step_s(self) -> float:
        return float(self._model.opt.timestep)

    def set_scene(self, seed: int, keep_posture: bool, arms: Array | None = None) -> None:
        """Between trials. With ``keep_posture`` the robot is put at its start as it stands, to go on balancing."""
        data, base, simulation = self._data, self._base, self.simulation
        angles, speeds, pose, twist = (
            data.qpos[self._angles],
            data.qvel[self._speeds],
            base.qpos.copy(),
            base.qvel.copy(),
        )
        memory = {
            name: rows[self._row].copy()
            for name, rows in simulation.batch.controller.memory.items()
        }
        simulation.sense()
        heading = simulation.world.yaw(self.agent)[0]
        simulation.reset(seed)
        if keep_posture:
            turn = simulation.world.yaw(self.agent)[0] - heading
            mujoco.mju_mulQuat(base.qpos[3:], yaw_quat(turn), pose[3:])
            base.qpos[2], base.qvel = pose[2], np.r_[yaw_matrix(turn) @ twist[:3], twist[3:]]
            data.qpos[self._angles], data.qvel[self._speeds] = angles, speeds
            for name, rows in simulation.batch.controller.memory.items():
                rows[self._row] = memory[name]
        elif arms is not None:
            data.qpos[self._angles[tables.FIRST_ARM_MOTOR : BODY.stop]] = arms
        thumbs = [self.names.index(name) for name in tables.THUMB_RANGES]
        thumb_angles = np.take(self._angles, thumbs)
        data.qpos[thumb_angles] = np.clip(data.qpos[thumb_angles], *self.ranges[thumbs].T)
        simulation.restart_rules()
        self.env.episode_seed, self._actions[:] = seed, layout.ready_action()
        self._partners.reset()

    def think(self, walk: Array, playing: bool) -> Array:
        """Once in each tick: judge, and command the partners. Returns the walker's commands for our legs and waist.

        ``walk`` is the first five entries of our robot's action.
        """
        simulation, actions = self.simulation, self._actions
        simulation.finish_tick(apply_rules=playing)
        actions[:, layout.VELOCITY] = 0
        if playing:
            self._partners.act()
            for agent, action in self._partners.actions.items():
                actions[simulation.index.robots[agent]] = action
        actions[self._row, : len(walk)] = walk
        command, ours = (
            simulation.control(actions),
            self._data.ctrl[self._motors],
        )
        self._data.ctrl[simulation.index.motors] = command.servo_target.ravel()
        self._data.ctrl[self._motors] = ours
        lower = self._own[: tables.FIRST_ARM_MOTOR]
        table = np.zeros((len(lower), 5))
        table[:, Q] = command.position[self._row, lower] + self._encoder_error[: len(lower)]
        table[:, KP], table[:, KD] = g1.KP[lower], g1.KD[lower]
        return table

    def drive(self, commands: Array) -> None:
        """Each motor applies ``kp * (q - angle) + kd * (dq - speed) + tau`` from now on, within its torque limit."""
        kp, kd = commands[:, KP] * self._kp_error, commands[:, KD] * self._kd_error
        self._model.actuator_biasprm[self._motors, 1:3] = -np.column_stack([kp, kd])
        aim = commands[:, Q] - self._encoder_error
        self._data.ctrl[self._motors] = kp * aim + kd * commands[:, DQ] + commands[:, TAU]

    def shove(self, newtons: float) -> None:
        """A push on the chest, for as long as it is not 0."""
        self._data.body(f"{self.agent}/torso_link").xfrc_applied[:3] = (
            -newtons * self.simulation.world.rotation(self.agent)[0, :, 0]
        )

    def step(self) -> None:
        self.simulation.integrate(1)

    def _noisy(self, kind: str, values: Array) -> Array:
        return values + self._noise * SENSOR_NOISE[kind] * self._rng.uniform(-1, 1, len(values))

    def encoders(self) -> Array:
        """Each motor's angle, speed and torque, as it measures them."""
        angles = self._noisy("joint_pos", self._data.qpos[self._angles] + self._encoder_error)
        speeds = self._noisy("joint_vel", self._data.qvel[self._speeds])
        return np.column_stack([angles, speeds, self._data.qfrc_actuator[self._speeds]])

    def imu(self) -> tuple[Array, Array]:
        """The pelvis's quaternion and its gyro."""
        quat = self._base.qpos[3:].copy()
        mujoco.mju_quatIntegrate(quat, self._noisy("gravity", self._imu_error), 1)
        return quat, self._noisy("gyro", self._base.qvel[3:])

    def truth(self) -> dict[str, object]:
        """What somebody who watches the robot would see."""
        world, angles = self.simulation.world, self._data.qpos[self._angles].round(3).tolist()
        return {
            "place": [
                *self._base.qpos[:2].round(3).tolist(),
                round(float(world.yaw(self.agent)[0]), 3),
            ],
            "height": round(float(self._base.qpos[2]), 3),
            "fallen": bool(world.fallen(self.agent)[0]),
            "joints": dict(zip(self.names, angles, strict=True)),
        }
