"""What an operator cannot judge by eye: whether a hand would get an object, and what is below it.

It only reads the simulation, so none of it reaches an episode.
"""

import mujoco
import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.robot import g1
from mate_envs.robot.model import COLLIDER_GROUP
from mate_envs.sim.simulation import Simulation
from mate_teleop.protocol import HandCue
from mate_web.words import in_words

#: Rays out of the palm: how far along the wrist's x axis each starts, and how long it is, in
#: metres. Closing fingers pull in what these meet, and push away what is further out. The lengths
#: are fitted to simulated grasps: see `benchmarks/teleop/in_reach.py`.
_PALM_RAYS_M = ((0.10, 0.065), (0.12, 0.05), (0.14, 0.035))
_PALM_M = 0.01
_PALM_SIGNS = {"left": -1, "right": 1}
_FIST = 0.95  # a hand that has closed this far on nothing gets nothing more
_NOT_ROBOTS = (np.arange(mujoco.mjNGROUP) != COLLIDER_GROUP).astype(np.uint8)
_DOWN = np.array([0.0, 0.0, -1.0])
_NO_BODY = -1


def prop_in_reach(simulation: Simulation, agent: str, side: str) -> str | None:
    """Returns the prop that the open hand `side` of `agent` in `simulation` would close on."""
    model = simulation.model
    data = simulation.data
    wrist = data.body(f"{agent}/{side}_wrist_yaw_link")
    along, across, _ = wrist.xmat.reshape(3, 3).T
    outward = _PALM_SIGNS[side] * across
    geom = np.zeros(1, np.int32)
    for along_m, length_m in _PALM_RAYS_M:
        start = wrist.xpos + along_m * along + _PALM_M * outward
        distance_m = mujoco.mj_ray(model, data, start, outward, _NOT_ROBOTS, False, _NO_BODY, geom)
        if 0 <= distance_m < length_m:
            prop: str = model.body(model.body_rootid[model.geom_bodyid[geom[0]]]).name
            if prop in simulation.index.movable:
                return prop
    return None


def _held_prop(simulation: Simulation, agent: str, side: str) -> str | None:
    index = simulation.index
    holds = simulation.world.holds[0, :, index.robots[agent], g1.SIDES.index(side)]
    return index.movable[holds.argmax()] if holds.any() else None


def _surface_m(simulation: Simulation, point: Array, ignored_prop: str | None) -> float:
    """The height of the first thing below `point` that is no robot."""
    model = simulation.model
    body = model.body(ignored_prop).id if ignored_prop else _NO_BODY
    distance_m = mujoco.mj_ray(model, simulation.data, point, _DOWN, _NOT_ROBOTS, True, body, None)
    return float(point[2] - distance_m) if distance_m >= 0 else 0.0


def hand_cues(simulation: Simulation, agent: str, touching: Array) -> list[HandCue]:
    """Describe a robot's hands to its operator.

    Args:
        simulation: After a tick.
        agent: The robot.
        touching: Whether its left and its right hand touch something.

    Returns:
        The cues of the left and the right hand. They are rounded, so that they change seldom.
    """
    action = simulation.holding_actions()[simulation.index.robots[agent]]
    cues = []
    for side, is_touching in zip(g1.SIDES, touching.tolist(), strict=True):
        grip = float(simulation.layout.grip(action, side))
        between_fingers = prop_in_reach(simulation, agent, side)
        held = _held_prop(simulation, agent, side)
        # An open hand that presses against something with thumb and finger does not hold it yet.
        holding = held if grip > 0 else None
        in_reach = between_fingers if grip < _FIST and not holding else None
        point = simulation.world.position(f"{agent}/{side}_hand")[0]
        cue = HandCue(
            grip=round(grip, 2),
            touching=is_touching,
            in_reach=in_reach and in_words(in_reach),
            holding=holding and in_words(holding),
            surface_m=round(_surface_m(simulation, point, held or between_fingers), 3),
        )
        cues.append(cue)
    return cues
