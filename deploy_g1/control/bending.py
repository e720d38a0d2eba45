"""The squat and the lean of a real robot: what is in force, how it stops, and how it rises."""

import numpy as np

from deploy_g1.control.clearance import ArmClearance
from deploy_g1.control.safety import JOINT_MARGIN_RAD, RAMP_RAD_S
from deploy_g1.link.state import Bend
from mate_envs.base.arrays import Array, clamp
from mate_envs.base.clock import TICK_S
from mate_envs.control.gait import towards
from mate_envs.control.posture import CROUCH_HEIGHT_M
from mate_envs.control.walkers.bending import BendingState
from mate_envs.robot import g1
from mate_envs.robot.actions import ActionLayout
from mate_envs.robot.actions.layout import LEAN
from mate_envs.robot.readings import Readings

# How fast a robot straightens up outside a trial.
RISE_M_S = 0.1
RISE_RAD_S = 0.25


class Bending:
    """Reads the posture that the whole-body walker has in force, and edits actions to suit it.

    That posture is not the action's: a robot that is told to walk straightens up first, whatever
    height and lean the action has.

    Args:
        walker: The walker's state, for one robot.
        layout: An action mode with a lean.
    """

    def __init__(self, walker: BendingState, layout: ActionLayout) -> None:
        self._walker = walker
        self._height = layout.height
        self._lean = layout.names.index(LEAN)
        self._arms = layout.arms
        self._clearance = ArmClearance()

    @property
    def bend(self) -> Bend:
        """How far the pelvis and the waist are meant to tip forward."""
        posture = self._walker.posture
        return Bend(float(posture.pelvis_pitch[0]), float(posture.angles[0, g1.WAIST_PITCH]))

    @property
    def is_bent(self) -> bool:
        """Whether it leans, or is lower than the standard action's crouch. It cannot step then."""
        heights, leans = self._walker.holding_commands
        return bool(leans[0] > 0 or heights[0] < CROUCH_HEIGHT_M - g1.STANDING_HEIGHT_M)

    def hold(self, action: Array) -> None:
        """Make `action` keep the posture in force, or a robot that stops walking would bend."""
        heights, leans = self._walker.holding_commands
        action[self._height] = heights[0]
        action[self._lean] = leans[0]

    def rise(self, action: Array, readings: Readings) -> bool:
        """Move an action one tick towards standing upright.

        The hands keep their grip. An arm moves only to give way to a leg or to the floor.

        Args:
            action: The action in force, which is edited.
            readings: The robot's present readings.

        Returns:
            False if the action was upright already.
        """
        height = action[self._height]
        lean = action[self._lean]
        if height == 0 and lean == 0:
            return False
        action[self._height] = towards(height, 0.0, RISE_M_S * TICK_S)
        action[self._lean] = towards(lean, 0.0, RISE_RAD_S * TICK_S)

        speeds = self._clearance.joint_speeds(readings)
        speeds /= max(1.0, np.abs(speeds).max() / RAMP_RAD_S)
        low, high = g1.ARM_RANGE.T
        arms = action[self._arms] + speeds * TICK_S
        action[self._arms] = clamp(arms, low + JOINT_MARGIN_RAD, high - JOINT_MARGIN_RAD)
        return True
