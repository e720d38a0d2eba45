"""The device forms of the loops that fill the vectors of an observation."""

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.control import controller
from mate_envs.observations import privileged
from mate_envs.robot import g1
from mate_envs.robot.actions.modes import standard
from mate_envs.robot.readings import GYRO, JOINT_POS
from mate_envs.warp.forms.body import measured_grips
from mate_envs.warp.forms.registry import form_of


@form_of(standard.write_measured)
def _write_measured(rows: Array, pelvis_heights: Array, measured: Array) -> None:
    angles = rows[:, JOINT_POS]
    height = pelvis_heights - g1.STANDING_HEIGHT_M
    grips = measured_grips(angles[:, g1.FINGERS])
    measured[:] = np.column_stack([height, angles[:, g1.WAIST.start], angles[:, g1.ARMS], grips])


@form_of(controller.insert_after_gyro)
def _insert_after_gyro(rows: Array, measured: Array, result: Array) -> None:
    result[:] = np.hstack([rows[:, GYRO], measured, rows[:, GYRO.stop :]])


def _rounded(values: Array) -> Array:
    return np.rint(values / privileged.RESOLUTION) * privileged.RESOLUTION


@form_of(privileged.write_own)
def _write_own(
    states: Array, sources: Array, pelvises: Array, headings: Array, entries: Array
) -> None:
    starts, axes, is_position = np.moveaxis(sources, -1, 0)
    x, y, z = (
        states[:, starts + axis] - is_position * states[:, pelvises[:, [axis]]] for axis in range(3)
    )
    yaw = np.arctan2(states[:, headings[:, [1]]], states[:, headings[:, [0]]])
    cos = np.cos(yaw)
    sin = np.sin(yaw)
    level = np.where(axes == 0, cos * x + sin * y, cos * y - sin * x)
    entries[..., : starts.shape[1]] = _rounded(np.where(axes == 2, z, level))


@form_of(privileged.write_shared)
def _write_shared(
    states: Array, holds: Array, joints: Array, clocks: Array, entries: Array
) -> None:
    shared = np.hstack([holds.reshape(len(holds), -1), states[:, joints], clocks])
    entries[..., -shared.shape[1] :] = _rounded(shared)[:, None]
