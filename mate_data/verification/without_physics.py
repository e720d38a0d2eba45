"""The checks that need no simulation, and so apply to the episodes of a real robot too."""

import numpy as np

from mate_data.episode.camera_frames import check_frames
from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.provenance import actions_sha256
from mate_data.verification.columns import OBSERVATION_TOLERANCE
from mate_data.verification.mismatch import Mismatch, refuse_rows
from mate_envs.control.controller import AGENT_POS_NAMES, PROPRIO_PARTS, Controller
from mate_envs.robot import action
from mate_envs.robot.readings import Readings

_GYRO = [AGENT_POS_NAMES.index(f"gyro_{axis}") for axis in "xyz"]
_GRAVITY = [AGENT_POS_NAMES.index(f"gravity_{axis}") for axis in "xyz"]


def check_numbers(episode: JointEpisode) -> None:
    """Actions must be within their bounds, and observations finite."""
    for rows in (*episode.actions.values(), *episode.intended_actions.values()):
        within = (rows >= action.LOW) & (rows <= action.HIGH)
        refuse_rows(~within.all(axis=1), "an action is out of bounds or not a number")
    for agent, observations in episode.observations.items():
        for key, rows in observations.items():
            refuse_rows(~np.isfinite(rows).all(axis=1), f"{key} of {agent} is not a number")


def check_labels(episode: JointEpisode) -> None:
    """Physics cannot confirm what a driver intended, nor an action that the controller's rate limit cut short."""
    for agent, driver in episode.provenance.get("drivers", {}).items():
        is_noisy = driver.get("noise") or driver.get("veer")
        if agent in episode.actions and driver.get("kind") == "expert" and not is_noisy:
            differs = (episode.intended_actions[agent] != episode.actions[agent]).any(axis=1)
            refuse_rows(
                differs,
                f"the intended action of {agent} is not the executed one, though it had no noise",
            )
    recorded = episode.provenance.get("actions_sha256")
    if recorded not in (None, actions_sha256(episode.actions, episode.intended_actions)):
        raise Mismatch(
            0, "from here on, an action or an intended action is not the one that was recorded"
        )


def check_sensors(episode: JointEpisode) -> None:
    """For an episode without scene state: ``agent_pos`` must follow from the joints, and every frame decode."""
    controller = Controller(1)
    for agent, observations in episode.observations.items():
        stored = observations["agent_pos"]
        parts = (
            stored[:, _GYRO],
            stored[:, _GRAVITY],
            observations["joint_pos"],
            observations["joint_vel"],
        )
        readings = np.hstack(parts).astype(float)
        found = np.concatenate([controller.proprioception(Readings(row[None])) for row in readings])
        is_wrong = np.abs(found[:, PROPRIO_PARTS["agent_pos"]] - stored) > OBSERVATION_TOLERANCE
        refuse_rows(
            is_wrong.any(axis=1), f"agent_pos of {agent} does not follow from its joint_pos"
        )
        check_frames(episode, agent)
