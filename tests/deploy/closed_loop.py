"""The control process's decisions, in a closed loop with the stand-in's body, without a network."""

from collections import deque

import numpy as np

from deploy_g1.control.motion import DAMPING
from deploy_g1.standin.body import Body, WalkCommand
from deploy_g1.standin.options import Options
from mate_envs.base.arrays import quat_to_matrix
from mate_envs.robot.actions import WHOLE_BODY
from mate_envs.scene.build import SUBSTEPS
from tests.deploy.test_supervisor import Bench

STAND = WalkCommand(np.zeros(3), 0, 0)
#: In the ready pose, the hands would rest on the thighs of a robot that squats and leans.
ARMS_APART = {"left_shoulder_yaw": 0.9, "right_shoulder_yaw": -0.9}


def action(layout=WHOLE_BODY, **values):
    result = layout.ready().astype(float)
    for name, value in values.items():
        result[layout.names.index(name)] = value
    return result


class ClosedLoop(Bench):
    """A trial has just begun. Each command takes effect one tick late."""

    def __init__(self, layout=WHOLE_BODY, **standin_options):
        super().__init__(we_balance=True, latency_s=0.02, layout=layout)
        self.body = Body(Options("BottleRelay", hanging=True, **standin_options))
        self._underway = deque(maxlen=2)
        self._sense()
        self.begin()

    @property
    def world(self):
        return self.body.simulation.world

    @property
    def fallen(self):
        return bool(self.world.fallen(self.body.agent)[0])

    def measured(self, name):
        agent_pos = self.motion.proprioception(self.state.readings)["agent_pos"]
        return agent_pos[self.motion.layout.agent_pos_names.index(name)]

    def follow(self, goal, seconds):
        for _ in range(round(50 * seconds)):
            self.supervisor.act(goal, self.now + 0.02)
            self.run(0.02)
        return self.supervisor.phase

    def push(self, newtons):
        """On the chest, along the x and y axes of the room, until the next call."""
        torso = self.body.simulation.data.body(f"{self.body.agent}/torso_link")
        torso.xfrc_applied[:2] = newtons

    def damp(self):
        super().damp()
        self._simulate(DAMPING)

    def send(self, command, weight, speeds):
        super().send(command, weight, speeds)
        if self.motion.controlled:  # until then, it hangs
            self._simulate(command)

    def _simulate(self, command):
        at_rest = np.zeros_like(command.position)
        columns = [command.position, at_rest, command.torque, command.kp, command.kd]
        self._underway.append(np.column_stack(columns))
        self.body.control(STAND, in_trial=False)
        self.body.drive(self._underway[0])
        self.body.simulation.integrate(SUBSTEPS)
        self.body.simulation.finish_tick(apply_rules=False)
        self._sense()

    def _sense(self):
        readings = self.state.readings
        readings.joint_pos[0], readings.joint_vel[0], self.torques = self.body.encoders().T
        quat, readings.gyro[0] = self.body.imu()
        readings.gravity[0] = -quat_to_matrix(quat)[2]
